#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/pci_address.h"
#include "model/activity.h"
#include "model/hardware.h"
#include "model/mpi_facts.h"

namespace stepcheck {

struct Thread {
    int place = -1;  ///< Its OpenMP place, or -1 where it has none.
    CpuSet cpus;
    STEPCHECK_RECORD(Thread, place, cpus)
};

/// A default OpenMP parallel region.
struct Team {
    int size = 1;
    std::vector<Thread> pinned;  ///< Empty where every thread has the rank's mask and no place.
    STEPCHECK_RECORD(Team, size, pinned)
};

struct RuntimeDevice {
    PciAddress pci;  ///< As the runtime gives it, perhaps with a partition in the function.
    std::string name;
    STEPCHECK_RECORD(RuntimeDevice, pci, name)
};

/// What a runtime would say of that GPU.
inline RuntimeDevice runtime_device(const Gpu& gpu) {
    RuntimeDevice device{gpu.pci, gpu.model};
    device.pci.function += gpu.partition;
    return device;
}

enum class Api { hip, cuda };
constexpr auto spellings(Api) { return std::array{"HIP", "CUDA"}; }

/// The GPU runtime that loaded.
struct GpuRuntime {
    Api api = Api::hip;
    Version version;
    std::string path;
    STEPCHECK_RECORD(GpuRuntime, api, version, path)
};

enum class WorkerKind { hip, cuda, mpi, openmp, smi, topology, software, image, nvml };
constexpr auto spellings(WorkerKind) {
    return std::array{"HIP", "CUDA", "MPI", "OpenMP", "rocm-smi", "topology", "software", "image", "NVML"};
}

/// A worker that crashed, hung or gave up.
struct WorkerFailure {
    WorkerKind worker = WorkerKind::software;
    std::string how;  ///< Fits after "the HIP worker ".
    bool timed_out = false;
    std::string output;  ///< The start of what it printed.

    bool is_of_runtime() const { return worker == WorkerKind::hip || worker == WorkerKind::cuda; }
    bool lacks_a_library() const { return contains(output, "error while loading shared libraries"); }
    /// MPI_Init waits for every rank, so this rank may only be the victim of another.
    bool is_waiting_for_others() const { return worker == WorkerKind::mpi && timed_out; }
    STEPCHECK_RECORD(WorkerFailure, worker, how, timed_out, output)
};

enum class MemoryMode { local, bind, preferred, interleave };
constexpr auto spellings(MemoryMode) { return std::array{"default", "bind", "preferred", "interleave"}; }

struct MemoryPolicy {
    MemoryMode mode = MemoryMode::local;
    std::vector<int> domains;  ///< Where memory comes from first. Empty if anywhere.
    STEPCHECK_RECORD(MemoryPolicy, mode, domains)
};

/// What gave a rank its list of GPUs, as far as the rank itself can tell.
enum class Selector { launcher, wrapper, exec };
constexpr auto spellings(Selector) { return std::array{"launcher", "wrapper", "exec"}; }

/// `stepcheck exec` copies the list that it selects into this variable.
inline constexpr const char* exec_selection_variable = "STEPCHECK_GPUS";

/// One task of a step, without its rank numbers: those are in Host.
struct Rank {
    int local_id = 0;
    CpuSet cpus;  ///< Its mask at launch.
    MemoryPolicy memory;
    Fact<Team> team = not_probed();
    Fact<GpuRuntime> runtime = not_probed();
    Fact<std::vector<RuntimeDevice>> devices = not_probed();  ///< In the runtime's order.
    std::vector<int> denied_gcds;                             ///< Those whose device file it cannot open.
    /// Device files that it lacks the Unix permission for, as opposed to those that a cgroup denies.
    std::vector<std::string> forbidden_files;
    Environment variables;  ///< Those that select GPUs and place threads.
    MpiFacts mpi;
    std::vector<WorkerFailure> failures;
    std::optional<int> local_rank;  ///< LOCAL_RANK, where it is set.
    /// LOCAL_RANK is the rank's number in the whole job. `local_rank` is then its local id, so that equal nodes fold.
    bool local_rank_is_global = false;
    Selector selector = Selector::launcher;
    std::optional<Sighting> sighting{};  ///< Only where it was watched.

    /// The index that it passes to the runtime, of `count` devices.
    int device_by_local_rank(int count) const { return local_rank.value_or(local_id) % count; }
    STEPCHECK_RECORD(Rank, local_id, cpus, memory, team, runtime, devices, denied_gcds, forbidden_files, variables, mpi,
                     failures, local_rank, local_rank_is_global, selector, sighting)
};

}  // namespace stepcheck
