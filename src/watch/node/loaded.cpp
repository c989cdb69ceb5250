#include "watch/node/loaded.h"

#include <utility>

#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "model/app.h"
#include "model/library_kinds.h"
#include "model/linkage.h"
#include "model/rank.h"
#include "model/snapshot.h"
#include "model/software.h"
#include "os/files.h"
#include "probe/software/app.h"
#include "probe/software/image.h"
#include "probe/software/loader/binary_file.h"
#include "probe/software/loader/elf.h"
#include "probe/software/software.h"
#include "probe/target.h"
#include "slurm/variables.h"
#include "watch/node/processes.h"

namespace stepcheck {
namespace {

Library library_at(const Target& target, const std::string& path) {
    Library library;
    library.name = base_name(path);
    library.path = library.real_path = path;
    const bool needs_matter = role_of(path) == Role::mpi || role_of(path) == Role::gtl;
    const Fact<BinaryFile> file = needs_matter ? BinaryFile::open(target.outside(path)) : not_probed();
    if (file && kind_of(*file) == FileKind::native)
        library.needed = read_dynamic_info(*file).value_or(DynamicInfo{}).needed;
    return library;
}

}  // namespace

Fact<Mappings> parse_mappings(std::string_view text) {
    if (text.empty()) return unknown("the process may not be read; it may have another primary group");
    Mappings mappings;
    std::string_view last;
    for (std::size_t start = 0; (start = text.find(" /", start)) != std::string::npos;) {
        const std::size_t end = std::min(text.find('\n', start), text.size());
        const std::string_view path = text.substr(start + 1, end - start - 1);
        start = end;
        if (path == std::exchange(last, path)) continue;
        mappings.has_gpu = mappings.has_gpu || path == "/dev/kfd" || path == "/dev/nvidia-uvm";
        if (role_of(path) != Role::none) mappings.libraries.push_back(replace_all(std::string(path), " (deleted)", ""));
    }
    mappings.libraries = sorted_set(std::move(mappings.libraries));
    return mappings;
}

Target target_of(const Processes& processes, const Process& process) {
    Target target = Target::of_process(process.id);
    if (read_link(strfmt("/proc/{}/ns/mnt", process.id)) == read_link("/proc/self/ns/mnt")) target.root.clear();
    for (auto above = processes.find(process.parent);
         above != processes.end() && slurm_job_id(target.variables).empty();
         above = processes.find(above->second.parent)) {
        target.variables.merge(filtered(Target::of_process(above->first).variables,
                                        [](const auto& entry) { return entry.first.starts_with("SLURM"); }));
    }
    target.variables = without_host_modules(std::move(target.variables));
    return target;
}

Software loaded_software(const Target& target, const std::vector<std::string>& libraries) {
    App app;
    app.is_known = true;
    app.linkage = Linkage{};
    app.linkage->libraries = mapped(libraries, [&](const std::string& path) { return library_at(target, path); });
    name_key_libraries(app);
    Software software = probe_software(target, app, Origin::observed);
    software.app.reset();
    if (app.hip_library.empty()) {
        software.rocm->runtime = unknown("no HIP runtime is loaded");
        software.rocm->hip_library.clear();
    }
    // RCCL loads its plug-in for its first communicator, so one that it would find counts too.
    std::optional<RcclNetwork>& network = software.frameworks->rccl;
    for (const std::string& plugin : libraries_for(Role::plugin, libraries)) {
        if (network) *network = {network->has_slingshot, network->interfaces, plugin, {}};
    }
    return software;
}

Fact<GpuRuntime> loaded_runtime(const std::vector<std::string>& libraries) {
    for (const std::string& path : libraries_for(Role::hip, libraries)) {
        const std::vector<std::string> parts = split(base_name(path), '.');  // libamdhip64.so.6.3.60303
        if (parts.size() < 4) continue;
        return GpuRuntime{Api::hip, {to_int(parts[2]).value_or(0), to_int(parts[3]).value_or(0), 0, false}, path};
    }
    return unknown("the name of no library that it has loaded tells a version");
}

}  // namespace stepcheck
