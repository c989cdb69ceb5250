#pragma once

#include <new>
#include <string>

namespace stepcheck {

/// While it lives, running out of memory ends the program with status 2 and a message that starts with `subject`.
/// Throwing would not do: a tree of JSON values allocates as it is destroyed.
class MemoryGuard {
public:
    explicit MemoryGuard(const std::string& subject);
    MemoryGuard(const MemoryGuard&) = delete;
    MemoryGuard& operator=(const MemoryGuard&) = delete;
    ~MemoryGuard();

private:
    static void give_up();

    std::string message_;
    const MemoryGuard* outer_;
    std::new_handler outer_handler_;
};

}  // namespace stepcheck
