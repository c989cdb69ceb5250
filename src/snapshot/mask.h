#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace stepcheck {

/// What identifies the user who runs stepcheck. It is never saved.
struct Owner {
    std::vector<std::string> names;
    std::string home;
    std::string real_home;  ///< Without symbolic links. Empty if unknown.
    STEPCHECK_RECORD(Owner, names, home, real_home)
};

/// Makes text fit to be passed on. Secrets become ***, the owner's home directory "/home/USER" and the owner's name
/// "USER", wherever they stand as a whole. Where the home directory has another name than the owner, that becomes
/// "USERDIR". Without an owner only the secrets go.
class Mask {
public:
    explicit Mask(const Owner& owner = {});

    void apply(std::string& text) const;
    /// To every text in it. Equal paths stay equal, so it is judged as the original is.
    void apply(Snapshot& snapshot) const;

private:
    template <class T>
    void apply_to_members(T& value) const;

    std::vector<std::string> homes_;  // The longer first.
    std::vector<std::string> names_;
    std::string home_name_;
};

/// Shell commands that were made from masked text, with $HOME and $USER for the placeholders, so that they work when
/// their owner pastes them.
std::string with_owner_variables(const std::string& commands);

}  // namespace stepcheck
