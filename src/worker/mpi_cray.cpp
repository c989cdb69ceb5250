// Keeps Cray MPICH from the aborts in MPI_Init that can be foreseen, so that the ranks can still be gathered.
// The checks judge the user's own settings, and the report names what was changed here.

#include <link.h>

#include "base/path.h"
#include "os/child.h"
#include "worker/mpi_worker.h"

namespace stepcheck {
namespace {

bool lacks_gtl() {
    const auto is_gtl = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
        return base_name(library->dlpi_name).starts_with("libmpi_gtl") ? 1 : 0;
    };
    return own_environment().text("MPICH_GPU_SUPPORT_ENABLED") == "1" && ::dl_iterate_phdr(is_gtl, nullptr) == 0;
}

}  // namespace

Message avert_cray_aborts(bool keeps_nic_policy) {
    Message overrides{"overrides"};
    const auto set = [&](const char* name, const char* value) {
        ::setenv(name, value, 1);
        overrides.insert(overrides.end(), {name, value});
    };
    const bool loses_gpu_support = lacks_gtl();
    if (loses_gpu_support) set("MPICH_GPU_SUPPORT_ENABLED", "0");
    // These two policies abort in a rank that spans NUMA domains or has no GPU. Nothing says that ranks may differ in
    // their policy, so the change does not depend on this rank's place.
    const std::string policy = own_environment().text("MPICH_OFI_NIC_POLICY");
    if ((policy == "NUMA" || policy == "GPU") && (!keeps_nic_policy || loses_gpu_support))
        set("MPICH_OFI_NIC_POLICY", "BLOCK");
    return overrides;
}

}  // namespace stepcheck
