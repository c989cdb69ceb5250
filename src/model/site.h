#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/version.h"
#include "model/hardware.h"

namespace stepcheck {

/// mpirun is Open MPI's, and mpiexec is Hydra.
enum class Launcher { none, srun, mpirun, mpiexec, pals, flux, torchrun };
constexpr auto spellings(Launcher) { return std::array{"", "srun", "mpirun", "mpiexec", "pals", "flux", "torchrun"}; }

/// How an srun line binds: through `stepcheck exec`, by CPU masks and a choice of GPU, or by --gpu-bind=closest.
enum class SrunForm { exec, masks, closest };
constexpr auto spellings(SrunForm) { return std::array{"exec", "masks", "closest"}; }

/// How srun asks for GPUs. --gres is for sites where a job gets them with --exclusive alone.
enum class GpuOption { gpus_per_node, gres };
constexpr auto spellings(GpuOption) { return std::array{"gpus-per-node", "gres"}; }

/// A partition of GPU nodes, with its published limits.
struct Partition {
    std::string name;
    bool is_whole = false;  ///< A job always gets whole nodes.
    std::optional<int> most_nodes{};
    std::optional<int> most_hours{};
    std::optional<int> below_nodes{};  ///< The entry is only for jobs of fewer nodes.
    STEPCHECK_RECORD(Partition, name, is_whole, most_nodes, most_hours, below_nodes)
};

/// How a centre has set Slurm up, for reading its job scripts.
struct BatchRules {
    std::string date;  ///< When the limits were published.
    std::optional<Version> release{};
    std::optional<int> sockets{};        ///< As Slurm counts them on a GPU node. Without it no placement is predicted.
    bool has_one_thread_a_core = false;  ///< Unless the job asks for more.
    bool confines_devices = false;
    bool needs_gpu_request = false;  ///< A job that asks for no GPU gets none, even on a whole node.
    std::optional<int> memory_gib{};
    std::string default_partition{};
    std::vector<Partition> partitions{};
    std::vector<std::string> script_signs{};  ///< Words that only a script for this centre has.
    STEPCHECK_RECORD(BatchRules, date, release, sockets, has_one_thread_a_core, confines_devices, needs_gpu_request,
                     memory_gib, default_partition, partitions, script_signs)
};

/// A centre's policy, from a profile in data/sites/ or one of the centre's own. docs/sites.md lists the keys.
/// A snapshot keeps the one that judged it, so that it is judged alike where that profile is not installed.
struct Site {
    std::string name = "generic";
    std::string title;
    /// The site is this one if any of these variables has one of the values; "*" stands for any.
    std::map<std::string, std::vector<std::string>> signs;
    std::string helpdesk;
    Launcher launcher = Launcher::srun;
    SrunForm form = SrunForm::masks;  ///< The preferred one.
    bool trusts_closest = false;      ///< Whether --gpu-bind=closest gives the GPU that is wired to a rank's cores.
    std::string nic_policy;           ///< Cray MPICH's default MPICH_OFI_NIC_POLICY here.
    std::vector<std::string> muted;
    std::vector<std::string> batch_options;  ///< For the header of a job script.
    std::vector<std::string> batch_setup;    ///< Lines that come before the launch in a job script.
    CpuSet reserved_cores;                   ///< By any hardware thread of each.
    std::optional<Hardware> node;            ///< Its GPU node, for planning where there is none.
    GpuOption gpu_option = GpuOption::gpus_per_node;
    std::string account = "PROJECT";         ///< The form of an account that may use the GPU nodes.
    std::optional<int> most_shared_nodes{};  ///< Of a job that has parts of nodes. By default there is no limit.
    std::optional<std::vector<std::string>> shared_options{};  ///< For such a job, in place of `batch_options`.
    std::optional<BatchRules> slurm{};
    STEPCHECK_RECORD(Site, name, title, signs, helpdesk, launcher, form, trusts_closest, nic_policy, muted,
                     batch_options, batch_setup, reserved_cores, node, gpu_option, account, most_shared_nodes,
                     shared_options, slurm)
};

}  // namespace stepcheck
