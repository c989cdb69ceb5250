#include "probe/process/process.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "probe/variables.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

MemoryPolicy read_memory_policy() {
    constexpr int most_domains = 1024;
    constexpr int preferred_many = 5;  // MPOL_PREFERRED_MANY, from Linux 5.15.
    std::array<unsigned long, most_domains / 64> mask{};
    int mode = MPOL_DEFAULT;
    MemoryPolicy policy;
    if (::syscall(SYS_get_mempolicy, &mode, mask.data(), most_domains, nullptr, 0) != 0) return policy;
    switch (mode & ~MPOL_MODE_FLAGS) {
        case MPOL_BIND: policy.mode = MemoryMode::bind; break;
        case MPOL_PREFERRED:
        case preferred_many: policy.mode = MemoryMode::preferred; break;
        case MPOL_INTERLEAVE: policy.mode = MemoryMode::interleave; break;
        default: return policy;
    }
    for (int domain = 0; domain < most_domains; ++domain) {
        if (((mask[domain / 64] >> (domain % 64)) & 1U) != 0) policy.domains.push_back(domain);
    }
    return policy;
}

/// Zero, or why not. A device cgroup answers EPERM, and the file's mode EACCES.
int access_error(const Target& target, const std::string& path) {
    return ::access(target.outside(path).c_str(), R_OK | W_OK) == 0 ? 0 : errno;
}

Selector selector_in(const Environment& variables) {
    const std::string list = variables.get("ROCR_VISIBLE_DEVICES").value_or(variables.text("CUDA_VISIBLE_DEVICES"));
    if (const auto own = variables.get(exec_selection_variable))
        return own == list ? Selector::exec : Selector::wrapper;
    return list.empty() || may_be_slurms_selection(variables, list) ? Selector::launcher : Selector::wrapper;
}

/// Of "PID (NAME) STATE PARENT GROUP SESSION TERMINAL ...", counted from the name, which may hold anything.
int status_field(const Target& target, std::size_t field) {
    const std::string status = target.process_file("stat");
    const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), ' ');
    return fields.size() > field ? to_int(fields[field]).value_or(0) : 0;
}

}  // namespace

DeviceAccess read_device_access(const Target& target) {
    constexpr std::string_view render_node = "renderD";
    DeviceAccess access;
    if (const int error = access_error(target, "/dev/kfd"); error == EACCES || error == EPERM) {
        access.forbidden_files.emplace_back("/dev/kfd");
    }
    for (const std::string& name : target.list("/dev/dri")) {
        if (!name.starts_with(render_node)) continue;
        const int error = access_error(target, "/dev/dri/" + name);
        if (error == 0) access.render_minors.push_back(to_int(name.substr(render_node.size())).value_or(-1));
        if (error == EPERM) access.restricted = true;
        if (error == EACCES) access.forbidden_files.push_back("/dev/dri/" + name);
    }
    return access;
}

Rank read_rank(const Target& target, const CpuSet& cpus, const Task& task) {
    Rank rank;
    rank.local_id = task.local_id;
    rank.cpus = cpus;
    if (target.process == Target::own_process) rank.memory = read_memory_policy();
    rank.variables = rank_variables(target.variables);
    rank.selector = selector_in(target.variables);
    if (const std::optional<int> number = target.variables.number("LOCAL_RANK"); number >= 0) {
        rank.local_rank_is_global = number == task.rank && number != task.local_id;
        rank.local_rank = rank.local_rank_is_global ? task.local_id : number;
    }
    return rank;
}

int parent_of(const Target& target) { return status_field(target, 2); }

bool has_controlling_terminal(const Target& target) { return status_field(target, 5) != 0; }

std::string host_name() {
    utsname system{};
    ::uname(&system);
    return system.nodename;
}

}  // namespace stepcheck
