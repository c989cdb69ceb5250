#pragma once

#include "slurm/srun_line.h"

namespace stepcheck {

// What a job asks for, and how to ask for something else.

inline bool overcommits(const Layout& layout) {
    return count_of(layout.ranks) > layout.allocation.job_cpu_count.value_or(CpuSet::capacity);
}

/// Whether a fix may ask for other cores than the job has.
bool request_can_change(const Step& step, const Layout& layout);
/// The options for the job that give each task so many cores.
Words options_for_cores(const Step& step, const Layout& layout, int cores);
/// Asks for so many GPUs on each node, in the form that the job has used.
Fix asking_for_gpus(const Step& step, const Layout& layout, int gpus);

/// What a job script asks for on each node.
struct JobRequest {
    int nodes = 1;
    int gpus = 0;
    int tasks = 0;  ///< With these two it has a part of the node, and without them all of it.
    int cores_each = 0;
};

/// The lines that open a job script.
Words batch_header(const JobRequest& request, const Site& site);

}  // namespace stepcheck
