#include "slurm/releases.h"

namespace stepcheck {
namespace {

/// "cpu:7" in 23.11, and "cpu=7" since.
bool is_cpu_entry(std::string_view entry) { return entry.starts_with("cpu=") || entry.starts_with("cpu:"); }

/// "gres:gpu:1" in 22.05, and "gres/gpu=1" or "gres/gpu:mi250=1" since.
bool is_gpu_entry(std::string_view entry) { return entry.starts_with("gres:gpu") || entry.starts_with("gres/gpu"); }

std::optional<int> tres_count(const Environment& variables, bool (*is_wanted)(std::string_view)) {
    for (const std::string& entry : split(variables.text("SLURM_TRES_PER_TASK"), ',')) {
        if (is_wanted(entry)) return to_int(entry.substr(entry.find_last_of(":=") + 1));
    }
    return std::nullopt;
}

}  // namespace

bool inherits_cpus_per_task(const Version& slurm) { return slurm < Version{22, 5} || slurm >= Version{23, 11}; }

bool has_task_sharing(const Version& slurm) { return slurm >= Version{23, 11, 4}; }

bool has_no_vni(const Version& slurm) { return slurm >= Version{23, 2}; }

std::optional<int> tres_cpus(const Environment& variables) { return tres_count(variables, is_cpu_entry); }

std::string with_tres_cpus(std::string_view list, int count) {
    const auto corrected = [&](const std::string& entry) {
        return is_cpu_entry(entry) ? entry.substr(0, 4) + std::to_string(count) : entry;
    };
    return join(mapped(split(list, ','), corrected), ",");
}

std::optional<int> gpus_per_task(const Environment& variables) {
    const std::optional<int> count = variables.number("SLURM_GPUS_PER_TASK");
    return count ? count : tres_count(variables, is_gpu_entry);
}

bool passes_on_gpu_binding(const Environment& variables) {
    return variables.has("SLURM_GPUS_PER_TASK") || variables.has("SLURM_GPU_BIND") ||
           variables.has("SLURM_NTASKS_PER_GPU") || gpus_per_task(variables) ||
           contains(variables.text("SLURM_TRES_BIND"), "gpu");
}

bool names_unbound_gpus(const Environment& variables) {
    return variables.has("SLURM_TRES_BIND") || variables.has("SLURM_TRES_PER_TASK");
}

std::vector<std::string> confining_variables(const Environment& variables) {
    std::vector<std::string> names;
    // -c is in SLURM_TRES_PER_TASK in just those releases whose srun inherits it. Under the others, sites pass it on in
    // SRUN_CPUS_PER_TASK.
    if (tres_cpus(variables)) names = {"SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"};
    for (const char* const name : {"SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_GPU"}) {
        if (variables.has(name)) names.emplace_back(name);
    }
    return names;
}

Environment variables_of_job(std::string_view record) {
    static const Environment variable_of{{"JobId", "SLURM_JOB_ID"},
                                         {"ReqB:S:C:T", "SLURM_THREADS_PER_CORE"},
                                         {"TresPerTask", "SLURM_TRES_PER_TASK"},
                                         {"TresBind", "SLURM_TRES_BIND"},
                                         {"CpusPerTres", "SLURM_CPUS_PER_GPU"},
                                         {"NtasksPerTRES", "SLURM_NTASKS_PER_GPU"}};
    Environment variables;
    for (const std::string& field : split(trim(record), ' ')) {
        const std::size_t equals = field.find('=');
        const std::optional<std::string> name = lookup(variable_of, field.substr(0, equals));
        if (!name || equals == std::string::npos) continue;
        // CpusPerTres=gres/gpu:6 is SLURM_CPUS_PER_GPU=6.
        const bool is_last_part = *name == "SLURM_CPUS_PER_GPU" || *name == "SLURM_THREADS_PER_CORE";
        const std::string value = field.substr((is_last_part ? field.find_last_of(":=") : equals) + 1);
        if (value != "*") variables[*name] = value;
    }
    return variables;
}

}  // namespace stepcheck
