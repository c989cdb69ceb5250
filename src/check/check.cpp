#include "check/check.h"

#include "base/format.h"

namespace stepcheck {

// Each is defined by the file of its name, in a directory below this one.
std::vector<Check> cpus_checks();
std::vector<Check> frameworks_checks();
std::vector<Check> gpu_access_checks();
std::vector<Check> gpu_aware_checks();
std::vector<Check> gpu_sharing_checks();
std::vector<Check> image_checks();
std::vector<Check> launcher_checks();
std::vector<Check> libraries_checks();
std::vector<Check> locality_checks();
std::vector<Check> modules_checks();
std::vector<Check> nics_checks();
std::vector<Check> nodes_checks();
std::vector<Check> probes_checks();
std::vector<Check> rocm_gpu_checks();
std::vector<Check> rocm_hosts_checks();
std::vector<Check> rocm_selection_checks();
std::vector<Check> shell_checks();
std::vector<Check> tasks_checks();
std::vector<Check> threads_checks();
std::vector<Check> transfers_checks();
std::vector<Check> visibility_checks();

namespace {

/// These are mistakes in the text of a job script, which lint/ finds without a snapshot.
std::vector<Check> script_checks() {
    return mapped(
        Ids{"directive-ignored", "directive-has-variable", "expanded-too-early", "export-none", "mask-outside-job",
            "option-invalid", "script-malformed", "site-limit", "spooled-path", "step-refused"},
        [](std::string_view id) { return Check{id}; });
}

}  // namespace

const std::vector<Check>& all_checks() {
    static const auto checks = flattened<Check>(
        {cpus_checks(),           frameworks_checks(), gpu_access_checks(), gpu_aware_checks(), gpu_sharing_checks(),
         image_checks(),          launcher_checks(),   libraries_checks(),  locality_checks(),  modules_checks(),
         nics_checks(),           nodes_checks(),      probes_checks(),     rocm_gpu_checks(),  rocm_hosts_checks(),
         rocm_selection_checks(), shell_checks(),      tasks_checks(),      threads_checks(),   transfers_checks(),
         visibility_checks(),     script_checks()});
    return checks;
}

std::string to_string(const Consequence& consequence) {
    return strfmt("leads to {}[{}]: {}", consequence.severity, consequence.id, consequence.summary);
}

std::optional<std::string> why_no_id(const std::string& text) {
    const auto ids = mapped(all_checks(), [](const Check& check) { return std::string(check.id); });
    if (has(ids, text)) return std::nullopt;
    return strfmt("there is no finding '{}'; did you mean '{}'?", shorten(text, 60), nearest_word(text, ids));
}

}  // namespace stepcheck
