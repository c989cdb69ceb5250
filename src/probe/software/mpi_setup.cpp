#include "probe/software/mpi_setup.h"

#include "model/library_kinds.h"
#include "probe/software/app.h"
#include "probe/software/loader/resolver.h"
#include "probe/software/mpi_choice.h"
#include "probe/worker_process.h"

namespace stepcheck {
namespace {

HipAbi hip_abi_in(const std::vector<std::string>& needed) {
    constexpr std::string_view stem = "libamdhip64.so.";
    for (const std::string& name : needed) {
        if (name.starts_with(stem)) return HipAbi{Version::parse(name.substr(stem.size())).value_or(Version{}).major};
    }
    return HipAbi::none;
}

Gtl describe_gtl(const Library& gtl, const Linkage& linkage) {
    const HipAbi abi = hip_abi_in(gtl.needed);
    const Library* const hip = linkage.find(hip_soname(abi));
    return {gtl.path, abi, hip == nullptr || hip->found()};
}

std::optional<Gtl> read_gtl(const std::string& path, const Target& target) {
    const Fact<Linkage> linkage = resolve_libraries(path, target);
    if (!linkage) return std::nullopt;
    return describe_gtl(linkage->libraries.front(), *linkage);
}

/// What a program's other files ask for, whether or not it is there.
HipAbi hip_abi_beside_gtl(const Linkage& linkage) {
    for (const Library& library : linkage.libraries) {
        const HipAbi abi = hip_abi_in(library.needed);
        if (abi != HipAbi::none && !is_gtl(library.name)) return abi;
    }
    return HipAbi::none;
}

/// The releases beside the GTL's own, in RELEASES/VERSION/gtl/lib.
std::map<std::string, HipAbi> releases_beside(const Gtl& gtl, const Target& target) {
    const std::string path = target.real_path(gtl.path).value_or("");
    const std::size_t end = path.rfind("/gtl/lib/");
    if (end == std::string::npos) return {};
    const std::string directory = directory_name(path.substr(0, end));
    std::map<std::string, HipAbi> releases;
    for (const std::string& name : target.list(directory)) {
        if (const auto other = read_gtl(directory + "/" + name + "/gtl/lib/libmpi_gtl_hsa.so.0", target))
            releases[name] = other->hip_major;
    }
    return releases;
}

void add_gtl(MpiSetup& setup, const Linkage& linkage, const Target& target, const std::optional<App>& app,
             const Rocm& rocm) {
    if (const Library* const gtl = linkage.find(gtl_stem)) {
        setup.gtl = describe_gtl(*gtl, linkage);
        setup.gtl_is_preloaded = gtl->found_by == FoundBy::preload;
        if (!gtl->found()) setup.gtl->path = gtl->name;
    } else if (const std::string path = installed_gtl(target, app); !path.empty()) {
        setup.spare_gtl = read_gtl(path, target);
    }
    if (setup.chosen_by == MpiSource::program) {
        setup.hip_major = hip_abi_beside_gtl(linkage);
        // What the program has loaded serves a preloaded GTL too.
        if (setup.spare_gtl && setup.spare_gtl->hip_major == setup.hip_major) setup.spare_gtl->finds_hip = true;
    } else if (rocm.runtime) {
        setup.hip_major = hip_abi(rocm.runtime->version);
    }
    const std::optional<Gtl>& gtl = setup.gtl ? setup.gtl : setup.spare_gtl;
    if (gtl && setup.hip_major != HipAbi::none && gtl->hip_major != setup.hip_major) {
        setup.releases = releases_beside(*gtl, target);
    }
}

/// UCX is a need of the library itself, or of its component. Debian has a directory of its own for those.
std::string ucx_library(const std::string& directory, const Linkage& linkage, const Target& target) {
    if (const Library* const ucp = linkage.find("libucp.so")) return ucp->real_path;
    for (const char* const components : {"/openmpi", "/openmpi/lib/openmpi3"}) {
        const Fact<Linkage> component = resolve_libraries(directory + components + "/mca_pml_ucx.so", target);
        if (const Library* const ucp = component ? component->find("libucp.so") : nullptr) return ucp->real_path;
    }
    return "";
}

void add_ucx(MpiSetup& setup, const Linkage& linkage, const Target& target) {
    const std::string library = ucx_library(directory_name(setup.library), linkage, target);
    if (library.empty()) return;
    setup.ucx = directory_name(library);
    for (const std::string module : {"rocm", "cuda"}) {
        if (target.exists(setup.ucx + "/ucx/libuct_" + module + ".so.0")) setup.ucx_modules.push_back(module);
    }
}

std::string own_launcher(const Target& target, const std::string& library, MpiFamily family) {
    const std::size_t end = library.rfind("/lib", library.rfind('/') - 1);
    if (end == std::string::npos) return "";
    // Where a distribution has both families, the plain name belongs to either.
    return target.find_file({library.substr(0, end) + "/bin"}, {"mpiexec." + to_string(family), "mpiexec"});
}

void add_library_facts(const Target& target, MpiSetup& setup, const Library& library, MpiFamily family) {
    setup.library = library.real_path;
    setup.is_optional = library.is_optional;
    setup.launcher = own_launcher(target, setup.library, family);
    setup.gpu_libraries = filtered(library.needed, is_gpu_runtime);
}

}  // namespace

MpiSetup probe_mpi_setup(const Target& target, const std::optional<App>& app, const Rocm& rocm) {
    const MpiChoice choice = choose_mpi(target, app);
    MpiSetup setup;
    setup.chosen_by = choice.chosen_by;
    if (choice.chosen_by == MpiSource::none) return setup;
    setup.worker_loads_it = choice.worker_loads_it;
    setup.pmi = offered_pmi(target.variables);
    const bool of_program = choice.chosen_by == MpiSource::program;
    const std::string worker = worker_path(choice.worker());
    if (!of_program && !path_exists(worker)) return setup;
    const App program = of_program ? *app : inspect_app(Target{choice.worker_environment(target.variables)}, worker);
    if (program.mpi_library.empty()) return setup;
    const Linkage& linkage = *program.linkage;
    add_library_facts(target, setup, *find_by(linkage.libraries, &Library::path, program.mpi_library), choice.family);
    if (choice.family == MpiFamily::openmpi) {
        add_ucx(setup, linkage, target);
    } else {
        add_gtl(setup, linkage, target, app, rocm);
    }
    return setup;
}

}  // namespace stepcheck
