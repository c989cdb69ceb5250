#include "probe/process/process.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/format.h"
#include "os/files.h"
#include "probe/variables.h"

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
int access_error(const std::string& path) { return ::access(path.c_str(), R_OK | W_OK) == 0 ? 0 : errno; }

std::string process_file(int process, const char* name) {
    return read_file(strfmt("/proc/{}/{}", process, name), 16 * mebibyte).value_or("");
}

}  // namespace

DeviceAccess read_device_access() {
    constexpr std::string_view render_node = "renderD";
    DeviceAccess access;
    if (const int error = access_error("/dev/kfd"); error == EACCES || error == EPERM) {
        access.forbidden_files.emplace_back("/dev/kfd");
    }
    for (const std::string& name : list_directory("/dev/dri")) {
        if (!name.starts_with(render_node)) continue;
        const int error = access_error("/dev/dri/" + name);
        if (error == 0) access.render_minors.push_back(to_int(name.substr(render_node.size())).value_or(-1));
        if (error == EPERM) access.restricted = true;
        if (error == EACCES) access.forbidden_files.push_back("/dev/dri/" + name);
    }
    return access;
}

Rank read_own_rank(const Environment& environment, const CpuSet& cpus, int local_id) {
    Rank rank;
    rank.local_id = local_id;
    rank.cpus = cpus;
    rank.memory = read_memory_policy();
    rank.variables = rank_variables(environment);
    return rank;
}

int parent_of_process(int process) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string status = process_file(process, "stat");
    const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), ' ');
    return fields.size() > 2 ? to_int(fields[2]).value_or(0) : 0;
}

std::string process_name(int process) { return std::string(trim(process_file(process, "comm"))); }

std::vector<std::string> arguments_of_process(int process) { return split(process_file(process, "cmdline"), '\0'); }

Environment initial_environment_of(int process) {
    return Environment::of_assignments(split(process_file(process, "environ"), '\0'));
}

std::string host_name() {
    utsname system{};
    ::uname(&system);
    return system.nodename;
}

}  // namespace stepcheck
