// Keeps Cray MPICH from the aborts in MPI_Init that can be foreseen, so that the ranks can still be gathered.
// The checks judge the user's own settings, and the report names what was changed here.

#include <link.h>

#include "model/library_kinds.h"
#include "model/mpi_kinds.h"
#include "os/child.h"
#include "worker/mpi_worker.h"

namespace stepcheck {
namespace {

bool lacks_gtl() {
    const auto finds_gtl = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
        return is_gtl(library->dlpi_name) ? 1 : 0;
    };
    return cray_gpu_support_is_on(own_environment()) && ::dl_iterate_phdr(finds_gtl, nullptr) == 0;
}

}  // namespace

Environment avert_cray_aborts(bool keeps_nic_policy) {
    Environment overrides;
    const auto set = [&](const std::string& name, const char* value) {
        ::setenv(name.c_str(), value, 1);
        overrides.set(name, value);
    };
    const bool loses_gpu_support = lacks_gtl();
    if (loses_gpu_support) set(cray_gpu_switch, "0");
    // These two policies abort in a rank that spans NUMA domains or has no GPU. Nothing says that ranks may differ in
    // their policy, so the change does not depend on this rank's place.
    const std::string policy = own_environment().text(nic_policy_variable);
    if ((policy == "NUMA" || policy == "GPU") && (!keeps_nic_policy || loses_gpu_support))
        set(nic_policy_variable, "BLOCK");
    return overrides;
}

}  // namespace stepcheck
