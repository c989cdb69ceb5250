#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/cpu_set.h"
#include "base/environment.h"
#include "lint/shell/shell.h"
#include "lint/shell/values.h"
#include "watch/follow.h"

namespace stepcheck {

/// What a task of a step comes to run, behind its wrappers.
struct TaskProgram {
    std::string program{};         ///< Empty where it runs only small tools, such as mkdir.
    Environment variables{};       ///< Those of `task_variables` that it has. Their values can have gaps.
    std::optional<CpuSet> cpus{};  ///< Where a wrapper binds it.
    std::string image_runner{};
    std::string wrapper{};               ///< The first script that it goes through.
    std::string why_unknown{};           ///< What may move it to other cores or GPUs in a way that cannot be followed.
    std::string unread_script{};         ///< The same for a script that has no sign of doing so.
    bool starts_ranks = false;           ///< It is torchrun, or its like.
    std::vector<EarlyUse> early_uses{};  ///< In the shell code that it runs.
};

/// The variables that matter to a verdict.
const std::vector<std::string>& task_variables();

/// Takes the words of `env`, `time`, `exec` and their like from the start of a command, and sets the variables that
/// they set.
void drop_prefixes(Call& call, Shell& shell);

/// Follows the commands of one task.
class TaskFollower {
public:
    explicit TaskFollower(Shell& shell) : shell_(shell) {}

    /// The shell has to pass its commands here meanwhile.
    void follow(Call call);
    TaskProgram result() && { return std::move(result_); }

private:
    void follow_shell(const Call& call);
    void follow_script(const Call& call, std::size_t start);
    void follow_image(const Call& call);
    void follow_binder(const Call& call);
    void run_text(const std::string& text, const Call& arguments);
    void arrive(const Call& call);

    Shell& shell_;
    TaskProgram result_;
    std::optional<CpuSet> cpus_;
    int depth_ = 0;
};

/// Whether it is a small tool, and no application.
bool is_helper(const std::string& program);

}  // namespace stepcheck
