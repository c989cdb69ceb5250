#include "report/json/parts.h"

#include "derive/software.h"
#include "model/mpi_kinds.h"

namespace stepcheck {
namespace {

Json shell_json(const NodeClass& node) {
    Json json{{"side", to_string(node.software.side)},
              {"blocked_module", blocked_amd_module(node)},
              {"unlisted_modules", node.module_files.unlisted_directory},
              {"stale_module_cache", node.module_files.stale_cache},
              {"iommu_translates", node.kernel.iommu_translates == true}};
    json.update(shown(node.toolchain));
    json.update(shown(node.scheduler));
    return json;
}

}  // namespace

Json finding_json(const Finding& finding) {
    const auto consequences = mapped(finding.consequences, [](const Consequence& one) {
        return Json{{"id", one.id}, {"severity", to_string(one.severity)}, {"summary", one.summary}};
    });
    const auto actions = mapped(finding.actions, [](const Action& one) {
        return Json{{"verb", to_string(one.verb)}, {"subject", one.subject}, {"value", one.value}};
    });
    return {{"id", finding.id},           {"severity", to_string(finding.severity)},
            {"ranks", finding.ranks},     {"hosts", finding.hosts},
            {"summary", finding.summary}, {"evidence", finding.evidence},
            {"fix", finding.fix},         {"edit", join(finding.edit, "; ")},
            {"actions", actions},         {"consequences", consequences}};
}

Json software_json(const Run& run, const NodeClass& node) {
    const Fact<RocmRelease>& runtime = node.rocm.runtime;
    const auto is_newer = [&](const auto& first) { return runtime && runtime->version < first.second; };
    Json json{{"is_probed", node.software.rocm.has_value()},
              {"variables", shown(node.variables)},
              {"first_rocm", shown(filtered(node.rocm.first_releases, is_newer))},
              {"modules", shown(node.modules)},
              {"rocm_modules", shown(node.rocm_modules)},
              {"cray_mpi_library", node.module_files.cray_mpi_library},
              {"bad_locales", shown(or_empty(node.software.bad_locales))},
              {"job_elsewhere", run.step.job_elsewhere},
              {"mpi", shown(node.mpi)}};
    for (const Json& section : {shown(node.kernel), shown(node.rocm), shown(node.frameworks)}) json.update(section);
    if (node.image) json["image"] = {{"path", node.image->path}, {"runner", node.image->runner}};
    if (node.app) json["app"] = shown(*node.app);
    if (node.software.toolchain) json["shell"] = shell_json(node);
    if (const std::optional<DriverWindow>& window = node.kernel.driver_window; window && runtime)
        json["driver_window"]["covers_this_rocm"] = window->covers(runtime->version);
    json["mpi"]["fitting_release"] = fitting_cray_mpich(node.mpi);
    const Environment switches =
        node.variables.only(flattened<std::string>({gpu_support_switches, gpu_transport_variables}));
    if (node.mpi.chosen_by != MpiSource::none && !switches.empty()) json["mpi"]["switches"] = shown(switches);
    for (const char* const key : {"first_rocm", "modules", "rocm_modules", "bad_locales"}) {
        if (json[key].empty()) json.erase(key);
    }
    return json;
}

}  // namespace stepcheck
