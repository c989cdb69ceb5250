#include "slurm/releases.h"

#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {
namespace {

/// "cpu:7" in 23.11, and "cpu=7" since.
bool is_cpu_entry(std::string_view entry) { return entry.starts_with("cpu=") || entry.starts_with("cpu:"); }

/// "gres:gpu:1" in 22.05, and "gres/gpu=1" or "gres/gpu:mi250=1" since.
bool is_gpu_entry(std::string_view entry) { return entry.starts_with("gres:gpu") || entry.starts_with("gres/gpu"); }

std::optional<int> tres_count(const SlurmVariables& variables, bool (*is_wanted)(std::string_view)) {
    for (const std::string& entry : split(lookup(variables, "SLURM_TRES_PER_TASK").value_or(""), ',')) {
        if (is_wanted(entry)) return to_int(entry.substr(entry.find_last_of(":=") + 1));
    }
    return std::nullopt;
}

}  // namespace

bool inherits_cpus_per_task(const Version& slurm) { return slurm < Version{22, 5} || slurm >= Version{23, 11}; }

bool has_task_sharing(const Version& slurm) { return slurm >= Version{23, 11, 4}; }

std::optional<int> tres_cpus(const SlurmVariables& variables) { return tres_count(variables, is_cpu_entry); }

std::string with_tres_cpus(std::string_view list, int count) {
    const auto corrected = [&](const std::string& entry) {
        return is_cpu_entry(entry) ? entry.substr(0, 4) + std::to_string(count) : entry;
    };
    return join(mapped(split(list, ','), corrected), ",");
}

std::optional<int> gpus_per_task(const SlurmVariables& variables) {
    const std::optional<int> count = to_int(lookup(variables, "SLURM_GPUS_PER_TASK").value_or(""));
    return count ? count : tres_count(variables, is_gpu_entry);
}

bool passes_on_gpu_binding(const SlurmVariables& variables) {
    return variables.contains("SLURM_GPUS_PER_TASK") || variables.contains("SLURM_GPU_BIND") ||
           variables.contains("SLURM_NTASKS_PER_GPU") || gpus_per_task(variables) ||
           contains(lookup(variables, "SLURM_TRES_BIND").value_or(""), "gpu");
}

bool names_unbound_gpus(const SlurmVariables& variables) {
    return variables.contains("SLURM_TRES_BIND") || variables.contains("SLURM_TRES_PER_TASK");
}

std::vector<std::string> confining_variables(const SlurmVariables& variables) {
    std::vector<std::string> names;
    // -c is in SLURM_TRES_PER_TASK in just those releases whose srun inherits it. Under the others, sites pass it on in
    // SRUN_CPUS_PER_TASK.
    if (tres_cpus(variables)) names = {"SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"};
    for (const char* const name : {"SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_GPU"}) {
        if (variables.contains(name)) names.emplace_back(name);
    }
    return names;
}

const std::vector<std::string>& per_task_variables() {
    static const std::vector<std::string> names{"SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SRUN_CPUS_PER_TASK",
                                                "SLURM_CPUS_PER_GPU",  "SLURM_GPUS_PER_TASK", "SLURM_NTASKS_PER_GPU"};
    return names;
}

const std::vector<std::string>& gpu_binding_variables() {
    static const std::vector<std::string> names{"SLURM_GPU_BIND", "SLURM_TRES_BIND"};
    return names;
}

SlurmVariables variables_of_job(std::string_view record) {
    static const SlurmVariables variable_of{{"TresPerTask", "SLURM_TRES_PER_TASK"},
                                            {"TresBind", "SLURM_TRES_BIND"},
                                            {"CpusPerTres", "SLURM_CPUS_PER_GPU"},
                                            {"NtasksPerTRES", "SLURM_NTASKS_PER_GPU"}};
    SlurmVariables variables;
    for (const std::string& field : split(trim(record), ' ')) {
        const std::size_t equals = field.find('=');
        const std::optional<std::string> name = lookup(variable_of, field.substr(0, equals));
        if (!name || equals == std::string::npos) continue;
        // CpusPerTres=gres/gpu:6 is SLURM_CPUS_PER_GPU=6.
        variables[*name] = field.substr((*name == "SLURM_CPUS_PER_GPU" ? field.find_last_of(":=") : equals) + 1);
    }
    return variables;
}

}  // namespace stepcheck
