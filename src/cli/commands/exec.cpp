#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/format.h"
#include "cli/exec_place.h"
#include "cli/request.h"
#include "os/affinity.h"
#include "os/child.h"
#include "slurm/releases.h"

namespace stepcheck {
namespace {

/// Programs size their thread pools by the first variable, and a later srun stops if the second disagrees with it.
void correct_cpu_count(Environment& environment, const CpuSet& cpus) {
    if (environment.has("SLURM_CPUS_PER_TASK")) environment.set("SLURM_CPUS_PER_TASK", std::to_string(cpus.size()));
    if (const auto list = environment.get("SLURM_TRES_PER_TASK"))
        environment.set("SLURM_TRES_PER_TASK", with_tres_cpus(*list, cpus.size()));
}

int become_program(const Invocation& invocation, const Place& place) {
    Environment environment = invocation.environment;
    if (place.cpus) {
        if (!set_thread_affinity(*place.cpus))
            throw InputError(strfmt("cannot bind to CPUs {}: {}", *place.cpus, std::strerror(errno)));
        correct_cpu_count(environment, *place.cpus);
    }
    if (!place.variables.empty()) {
        for (const char* const name :
             {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
            environment.unset(name);
        }
    }
    for (const auto& [name, value] : place.variables) environment.set(name, value);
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
    const Place place = find_place(invocation);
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
