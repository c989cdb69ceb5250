#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/pci_address.h"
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

/// The GPU runtime that loaded.
struct GpuRuntime {
    std::string api = "HIP";  ///< "HIP" or "CUDA".
    Version version;
    std::string path;
    STEPCHECK_RECORD(GpuRuntime, api, version, path)
};

/// A worker that crashed, hung or gave up.
struct WorkerFailure {
    std::string worker;  ///< "HIP", "CUDA", "MPI", "OpenMP", "rocm-smi", "topology" or "software".
    std::string how;     ///< Fits after "the HIP worker ".
    bool timed_out = false;
    std::string output;  ///< The start of what it printed.

    bool is_of_runtime() const { return worker == "HIP" || worker == "CUDA"; }
    /// MPI_Init waits for every rank, so this rank may only be the victim of another.
    bool is_waiting_for_others() const { return worker == "MPI" && timed_out; }
    STEPCHECK_RECORD(WorkerFailure, worker, how, timed_out, output)
};

struct MemoryPolicy {
    std::string mode = "default";  ///< "default", "bind", "preferred" or "interleave".
    std::vector<int> domains;      ///< Where memory comes from first. Empty if anywhere.
    STEPCHECK_RECORD(MemoryPolicy, mode, domains)
};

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
    std::map<std::string, std::string> variables;  ///< Those that select GPUs and place threads.
    MpiFacts mpi;
    std::vector<WorkerFailure> failures;
    STEPCHECK_RECORD(Rank, local_id, cpus, memory, team, runtime, devices, denied_gcds, forbidden_files, variables, mpi,
                     failures)
};

}  // namespace stepcheck
