#include "launch/batch_script.h"

#include "base/format.h"
#include "slurm/job_request.h"

namespace stepcheck {
namespace {

int gpus_in(const Plan& plan) {
    return count_of(sorted_set(flattened(mapped(plan.ranks, [](const Placement& rank) { return rank.gcds; }))));
}

}  // namespace

bool shares_nodes(const Resources& resources, const Plan& plan, int nodes, const Site& site) {
    return gpus_in(plan) < count_of(resources.gcds) && nodes <= site.most_shared_nodes.value_or(nodes) &&
           !plan.request.uses_siblings && plan.request.ranks * plan.request.threads.value_or(1) < resources.cores;
}

std::pair<Words, Launch> batch_script(const Hardware& hardware, Resources resources, const Plan& plan,
                                      LaunchContext context, const Site& site) {
    const int threads = plan.request.threads.value_or(1);
    JobRequest request{context.nodes, context.srun.gpus_per_node.value_or(0)};
    if (shares_nodes(resources, plan, context.nodes, site)) {
        request = {context.nodes, gpus_in(plan), plan.request.ranks, threads};
        // Slurm will choose the cores and the GPUs.
        resources.whole_node = false;
        resources.gcds.resize(request.gpus);
        context.srun.gpus_per_node = request.gpus;
        context.srun.for_cpus = cores_options(threads);
    }
    if (has(site.batch_setup, "export MPICH_OFI_NIC_POLICY=NUMA")) context.nic_policy = "NUMA";
    const Launch launch = make_launch(hardware, resources, plan, context);
    return {flattened<std::string>({{"#!/bin/bash"},
                                    batch_header(request, site),
                                    {"", strfmt("export OMP_NUM_THREADS={}", threads)},
                                    site.batch_setup,
                                    {"", launch.line()}}),
            launch};
}

}  // namespace stepcheck
