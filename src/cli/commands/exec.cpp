#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/format.h"
#include "cli/inspect.h"
#include "cli/request.h"
#include "cli/user_files.h"
#include "gather/exec_place.h"
#include "os/affinity.h"
#include "probe/software/image.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

int become_program(const Invocation& invocation, const Place& place) {
    Environment environment = invocation.environment;
    if (place.cpus) {
        if (!set_thread_affinity(*place.cpus))
            throw InputError(strfmt("cannot bind to CPUs {}: {}", *place.cpus, std::strerror(errno)));
        correct_cpus_per_task(environment, place.cpus->size());
    }
    for (const std::string& name : visibility_variables) {
        if (!place.variables.empty()) {
            environment.unset(name);
            set_for_images(environment, name, std::nullopt);
        } else if (place.cpus && !is_set_for_images(environment, name)) {
            set_for_images(environment, name, environment.get(name));  // The cores were chosen for these GPUs.
        }
    }
    for (const auto& [name, value] : place.variables) {
        environment.set(name, value);
        set_for_images(environment, name, value);
        if (has(visibility_variables, name)) environment.set(exec_selection_variable, value);
    }
    const std::vector<std::string>& command = invocation.passed_on;
    ::execvpe(command.front().c_str(), exec_arguments(command).data(),
              exec_arguments(environment.assignments()).data());
    const int error = errno;
    invocation.warn(strfmt("{}: {}", command.front(), std::strerror(error)));
    return error == ENOENT ? 127 : 126;  // As a shell does.
}

int run_exec(const Invocation& invocation) {
    if (invocation.passed_on.empty()) throw UsageError("exec needs a program: stepcheck exec -- PROGRAM [ARGUMENT...]");
    // Our children need the default, and the program inherits what we were given.
    const auto on_child = std::signal(SIGCHLD, SIG_DFL);
    const Target self{invocation.environment};
    const Task task = read_task(self);
    const Seconds timeout = invocation.seconds("timeout").value_or(Seconds{20});
    const PlaceRequest wanted{read_request(invocation), task,
                              chosen_site(invocation, Deadline::after(timeout), task.rank == 0), timeout,
                              [&](const std::string& text) { invocation.warn(text); }};
    const Place place = find_place(self, invocation.cpus, wanted);
    std::signal(SIGCHLD, on_child);
    return become_program(invocation, place);
}

}  // namespace

Command exec_command() {
    std::vector<Option> options = request_flags();
    options.push_back({"site", "NAME", "Keep off the reserved cores of this site's profile"});
    options.push_back(
        {"timeout", "SECONDS", "How long to wait for the node's other ranks, where it needs them (default 20)"});
    return {.name = "exec",
            .summary = "Give each rank its nearest GPUs, and cores if it has none, then run a program",
            .options = options,
            .passes_on = "PROGRAM [ARGUMENT...]",
            .examples =
                {"srun -n8 --gpus-per-node=8 --cpu-bind=none stepcheck exec -- stepcheck",
                 "srun -n8 -c7 --threads-per-core=1 --gpus-per-node=8 stepcheck exec -- printenv ROCR_VISIBLE_DEVICES"},
            .run = run_exec};
}

}  // namespace stepcheck
