#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "check/check.h"
#include "explain/pattern.h"
#include "os/data_files.h"

namespace stepcheck {

/// One reason for a message.
struct Cause {
    std::string text;
    std::string fix;
    /// If the line holds one of these, this cause is listed and those without `when` are not.
    std::vector<std::string> when;
    /// The checks that find this cause in a snapshot.
    std::vector<std::string> findings;
};

/// A failure that can be told from a job's output. docs/logs.md describes the members, as keys of data/signatures/.
struct Signature {
    std::string id;
    Severity severity = Severity::error;
    std::string summary;
    std::vector<Pattern> patterns;
    std::vector<std::string> unless;
    std::vector<Cause> causes;  ///< At least one has no `when`.
    std::string check;
    bool is_consequence = false;
    std::vector<std::string> follows;
    std::vector<std::string> warning_with;
    std::string example;
    std::string source;

    /// `text` with the patterns' `{name}` replaced by `kept`.
    std::string fill(const std::string& text, std::string_view kept) const;
};

/// The signatures of `files`, sorted by id. A later one replaces an earlier one with the same id, or with
/// `enabled = false` removes it. Throws InputError, naming the file and line, for one that is malformed.
std::vector<Signature> read_signatures(const std::vector<DataFile>& files);

/// Those built in and those of the site.
std::vector<Signature> known_signatures(const Environment& environment);

}  // namespace stepcheck
