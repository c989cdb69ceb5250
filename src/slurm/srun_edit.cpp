#include "slurm/srun_edit.h"

#include "base/format.h"
#include "slurm/releases.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

const std::string* option_named(const Words& options, const std::string& name) {
    return find_where(options, [&](const std::string& option) { return option_name(option) == name; });
}

/// Slurm's variables do not tell a --cpu-bind from its own choice. Nobody writes masks of one CPU, though: that is a
/// map.
bool may_have_cpu_bind(const Step& step, const Layout& layout) {
    CpuSet taken;
    for (const Rank& rank : layout.ranks) {
        if (rank.cpus.size() > 1 || taken.intersects(rank.cpus) || is_bound_by_map(rank.variables)) return true;
        if (tres_cpus(step.variables) > rank.cpus.size()) return true;
        taken |= rank.cpus;
    }
    return false;
}

/// Those in force. A name alone stands for an option that may be there, with any value.
Words present_options(const Step& step, const Layout& layout) {
    Words options = present_gpu_options(step);
    // In Slurm 22.05 no variable tells of srun's own --gpus-per-task, where --gpu-bind is given too.
    if (options.size() == 1 && option_named(options, "--gpu-bind") != nullptr && !names_unbound_gpus(step.variables))
        options.emplace_back("--gpus-per-task");
    const std::optional<int> asked = cpus_per_task(layout.ranks.front().variables);
    const auto has_them = [&](const Rank& rank) { return rank.cpus.size() >= asked; };
    if (asked && all(layout.ranks, has_them)) {
        options.push_back(strfmt("-c{}", *asked));
    } else if (asked && may_have_cpu_bind(step, layout)) {
        options.emplace_back("-c");
    }
    if (step.variables.has("SLURM_THREADS_PER_CORE")) options.push_back(threads_option(step));
    if (may_have_cpu_bind(step, layout)) options.emplace_back("--cpu-bind");
    if (binds_memory(step)) options.push_back("--mem-bind=" + step.variables.text("SLURM_MEM_BIND_TYPE"));
    if (step.variables.has("SLURM_NTASKS_PER_GPU")) options.emplace_back("--ntasks-per-gpu");
    return options;
}

}  // namespace

Words present_gpu_options(const Step& step) {
    constexpr std::string_view per_task = "per_task:";
    const std::string binding = gpu_binding(step);
    const bool is_implied = binding.starts_with(per_task);
    const std::optional<int> count =
        is_implied ? to_int(binding.substr(per_task.size())) : gpus_per_task(step.variables);
    Words options;
    if (count) options.push_back(strfmt("--gpus-per-task={}", *count));
    if (!binding.empty() && !is_implied) options.push_back("--gpu-bind=" + shell_word(binding));
    return options;
}

Fix edit_towards(const Words& options, const Step& step, const Layout& layout) {
    Words present = present_options(step, layout);
    // Where srun does not inherit the job's -c, a --cpu-bind may have given the ranks their CPUs without one.
    const bool is_count_sure =
        step.made_own_allocation || tres_cpus(step.variables) || !may_have_cpu_bind(step, layout);
    if (!is_count_sure && option_named(options, "--cpu-bind") == nullptr)
        std::ranges::replace_if(
            present, [](const std::string& option) { return option_name(option) == "-c"; }, "-c");
    // `closest` needs the tasks dealt to the sockets in turn, as they are by default.
    if (has(options, "--gpu-bind=closest") && contains(step.variables.text("SLURM_DISTRIBUTION"), ":"))
        present.emplace_back("-m");
    Fix edit;
    for (const std::string& option : without(present, options)) {
        // Alone, this one confines no mask.
        if (option_name(option) == "--threads-per-core" && option_named(options, "--threads-per-core") == nullptr)
            continue;
        edit.push_back({Verb::drop_option, option_name(option), "srun"});
    }
    const bool loses_gpus =
        any(edit, [](const Action& drop) { return contains(drop.subject, "-per-") && contains(drop.subject, "gpu"); });
    Words names{"-c", "--threads-per-core", "--cpu-bind", "--mem-bind", "--gpus-per-task", "--gpu-bind"};
    const Words counts{"--gpus-per-node", "--gres", "--gpus"};
    if (loses_gpus && any(options, [&](const std::string& option) { return has(counts, option_name(option)); })) {
        // srun refuses two of these together.
        append(edit, dropping_gpu_counts());
        append(names, counts);
    }
    for (const std::string& option : without(options, present)) {
        const bool is_default = option == "-c1" && option_named(present, "-c") == nullptr;
        if (has(names, option_name(option)) && !is_default) edit.push_back({Verb::add_option, option, "srun"});
    }
    return edit;
}

Fix dropping_gpu_counts() {
    return mapped(Words{"--gpus", "--gpus-per-node", "--gres=gpu"}, [](const std::string& name) {
        return Action{Verb::drop_option, name, "srun"};
    });
}

}  // namespace stepcheck
