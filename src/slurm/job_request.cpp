#include "slurm/job_request.h"

#include "base/format.h"
#include "slurm/releases.h"
#include "slurm/srun_edit.h"
#include "slurm/variables.h"

namespace stepcheck {

namespace {

std::string option_for_gpus(const Step& step, const Layout& layout, int gpus) {
    if (gpus_per_task(step.variables)) return strfmt("--gpus-per-task={}", std::max(gpus / count_of(layout.ranks), 1));
    if (step.variables.has("SLURM_GPUS")) return strfmt("--gpus={}", gpus * std::max(step.nodes, 1));
    // No variable tells of --gres, nor of an srun's own --gpus-per-node.
    const bool is_per_node = step.variables.has("SLURM_GPUS_PER_NODE") || step.made_own_allocation;
    return gpus_option(is_per_node ? GpuOption::gpus_per_node : GpuOption::gres, gpus);
}

}  // namespace

bool request_can_change(const Step& step, const Layout& layout) {
    // sbatch refuses --cpus-per-task beside --cpus-per-gpu.
    const bool counts_by_gpu = step.variables.has("SLURM_CPUS_PER_GPU") || step.variables.has("SLURM_NTASKS_PER_GPU");
    return step.launcher == Launcher::srun && layout.allocation.job_cpu_count && !overcommits(layout) &&
           !is_heterogeneous(step) && !counts_by_gpu;
}

Words options_for_cores(const Step& step, const Layout& layout, int cores) {
    const int asked = cpus_per_task(layout.ranks.front().variables).value_or(1);
    const bool job_has_these_tasks = asked * count_of(layout.ranks) >= layout.allocation.job_cpu_count.value_or(0) - 1;
    Words options;
    if (!job_has_these_tasks && !gpus_per_task(step.job_variables)) options.push_back(strfmt("--ntasks={}", step.size));
    if (cores != asked || !job_has_these_tasks) options.push_back(strfmt("--cpus-per-task={}", cores));
    if (counts_cores(step) != true) options.emplace_back("--threads-per-core=1");
    return options;
}

Fix asking_for_gpus(const Step& step, const Layout& layout, int gpus) {
    const std::string option = option_for_gpus(step, layout, gpus);
    // A step cannot ask for more than its job has.
    Fix fix = dropping_gpu_counts();
    fix.push_back({Verb::drop_option, "--gpus-per-task", "srun"});
    if (step.made_own_allocation) fix.push_back({Verb::add_option, option, "srun"});
    if (!step.made_own_allocation) fix.insert(fix.begin(), {Verb::batch_option, option});
    return fix;
}

Words batch_header(const JobRequest& request, const Site& site) {
    const bool is_whole = request.tasks == 0;
    Words options{strfmt("--nodes={}", request.nodes)};
    if (is_whole) options.emplace_back("--exclusive");
    // Where --gres is the form, a GPU brings its share of the cores, and --exclusive brings the GPUs.
    const bool by_gres = site.gpu_option == GpuOption::gres;
    if (!is_whole && (!by_gres || request.gpus == 0)) {
        append(options, {strfmt("--ntasks-per-node={}", request.tasks),
                         strfmt("--cpus-per-task={}", request.cores_each), "--threads-per-core=1"});
    }
    if (request.gpus > 0 && !(is_whole && by_gres)) options.push_back(gpus_option(site.gpu_option, request.gpus));
    options.emplace_back("--time=00:10:00");
    append(options, is_whole ? site.batch_options : site.shared_options.value_or(site.batch_options));
    Words lines = mapped(options, [](const std::string& option) { return "#SBATCH " + option; });
    lines.push_back(strfmt("# Submit with: sbatch --account={} THIS_FILE", site.account));
    return lines;
}

}  // namespace stepcheck
