#include "probe/software/mpi_choice.h"

#include "model/library_kinds.h"
#include "probe/node/nvidia.h"
#include "probe/software/app.h"
#include "probe/software/image.h"
#include "probe/software/loader/resolver.h"
#include "probe/worker_process.h"

namespace stepcheck {
namespace {

/// LD_PRELOAD has no way to quote its separators.
bool can_be_preloaded(const std::string& path) { return path.find_first_of(" :") == std::string::npos; }

bool worker_may_preload(const Target& target, const App& app, const std::string& path) {
    return can_be_preloaded(path) && may_load(target, app, path);
}

std::optional<MpiChoice> choice_of_modules(const Target& target) {
    const std::optional<MpiIdentity> last = last_mpi_module(target.variables.list("LOADEDMODULES"));
    if (!last) return std::nullopt;
    if (last->kind == MpiKind::open_mpi) return MpiChoice{MpiSource::module, MpiFamily::openmpi};
    if (last->is_cray()) return MpiChoice{MpiSource::module, MpiFamily::mpich};
    // These share a soname, which is not that of Debian's MPICH or Cray's.
    const Library library = find_library({"libmpi.so.12"}, target);
    return MpiChoice{MpiSource::module, MpiFamily::mpich,
                     library.found_by == FoundBy::library_path ? library.path : ""};
}

/// Conda's programs find its libraries through their RPATH, which our worker lacks.
std::optional<MpiChoice> choice_of_conda(const Target& target) {
    const std::optional<std::string> prefix = target.variables.get("CONDA_PREFIX");
    if (!prefix) return std::nullopt;
    for (const auto& [family, soname] :
         {std::pair(MpiFamily::openmpi, "libmpi.so.40"), {MpiFamily::mpich, "libmpi.so.12"}}) {
        const std::string library = target.find_file({*prefix + "/lib"}, {soname});
        if (!library.empty()) return MpiChoice{MpiSource::conda, family, library};
    }
    return std::nullopt;
}

MpiChoice choice_of_launcher(const Target& target) {
    const Pmi pmi = offered_pmi(target.variables);
    if (target.variables.has("OMPI_COMM_WORLD_RANK")) return {MpiSource::launcher, MpiFamily::openmpi};
    if (target.variables.has("MPI_LOCALRANKID")) return {MpiSource::launcher, MpiFamily::mpich};
    if (pmi != Pmi::none) return {MpiSource::launcher, pmi == Pmi::pmix ? MpiFamily::openmpi : MpiFamily::mpich};
    return {MpiSource::fallback, path_exists(worker_path("mpi-openmpi")) ? MpiFamily::openmpi : MpiFamily::mpich};
}

MpiChoice choice_of_environment(const Target& target) {
    if (const std::optional<MpiChoice> choice = choice_of_modules(target)) return *choice;
    if (const std::optional<MpiChoice> choice = choice_of_conda(target)) return *choice;
    return choice_of_launcher(target);
}

MpiChoice choice_of_program(const Target& target, const App& app) {
    const MpiFile kind = mpi_file_kind(app.mpi_library);
    if (kind == MpiFile::standard_abi) {
        // No worker fits it, so the environment's MPI carries the messages.
        const MpiChoice carrier = choice_of_environment(target);
        return {MpiSource::program, carrier.family, carrier.preload, false};
    }
    const bool loadable = worker_may_preload(target, app, app.mpi_library);
    return {MpiSource::program, kind == MpiFile::open_mpi ? MpiFamily::openmpi : MpiFamily::mpich,
            loadable ? app.mpi_library : "", loadable};
}

Linkage linkage_of_worker(const MpiChoice& choice, const Target& target) {
    return resolve_libraries(worker_path(choice.worker()), Target{choice.worker_environment(target.variables)})
        .value_or(Linkage{});
}

bool is_complete(const Linkage& linkage) {
    const auto loads = [](const Library& library) { return library.found() || library.is_optional; };
    return all(linkage.libraries, loads) && linkage.missing_versions.empty();
}

/// The job's GTL, after the HIP through which it may find what it needs.
std::vector<std::string> gtl_of_job(const Target& target, const std::optional<App>& app) {
    if (!app || app->mpi_library.empty()) {
        const std::string gtl = installed_gtl(target, std::nullopt);
        return gtl.empty() || !can_be_preloaded(gtl) ? std::vector<std::string>{} : std::vector{gtl};
    }
    if (!worker_may_preload(target, *app, app->gtl_library)) return {};
    if (!worker_may_preload(target, *app, app->hip_library)) return {app->gtl_library};
    return {app->hip_library, app->gtl_library};
}

}  // namespace

Environment MpiChoice::worker_environment(Environment environment) const {
    std::vector<std::string> preloads = environment.list("LD_PRELOAD");
    if (!preload.empty() && can_be_preloaded(preload)) preloads.push_back(preload);
    append(preloads, gtl);
    if (!preloads.empty()) environment.set("LD_PRELOAD", join(preloads, ":"));
    return environment;
}

MpiChoice choose_mpi(const Target& target, const std::optional<App>& app) {
    if (app && !app->mpi_library.empty()) return choice_of_program(target, *app);
    if (app && app->is_known && !app->is_python) return {};
    const MpiChoice choice = choice_of_environment(target);
    return image_of(target.variables) && !is_complete(linkage_of_worker(choice, target)) ? MpiChoice{} : choice;
}

Pmi offered_pmi(const Environment& environment) {
    if (environment.has("PMIX_RANK")) return Pmi::pmix;
    if (environment.has("PMI_CONTROL_PORT")) return Pmi::cray_shasta;
    return environment.has("PMI_FD") || environment.has("PMI_PORT") ? Pmi::pmi2 : Pmi::none;
}

std::string installed_gtl(const Target& target, const std::optional<App>& app) {
    const std::string soname = has_nvidia_driver(target) ? "libmpi_gtl_cuda.so.0" : "libmpi_gtl_hsa.so.0";
    std::vector<std::string> directories;
    if (app && !app->mpi_library.empty()) {
        // The library is in ROOT/ofi/COMPILER/VERSION/lib.
        const std::string library = target.real_path(app->mpi_library).value_or(app->mpi_library);
        if (const std::size_t end = library.rfind("/ofi/"); end != std::string::npos) {
            directories.push_back(library.substr(0, end) + "/gtl/lib");
        }
        directories.push_back(directory_name(app->mpi_library));
    }
    // Cray's modules leave the search path alone, so programs get the system's default whichever one is loaded.
    if (const Library found = find_library({soname}, target); found.found())
        directories.push_back(directory_name(found.path));
    if (const auto root = target.variables.get("CRAY_MPICH_ROOTDIR")) directories.push_back(*root + "/gtl/lib");
    directories.emplace_back("/opt/cray/pe/lib64");
    return target.find_file(directories, {soname});
}

MpiChoice with_gtl(MpiChoice choice, const Target& target, const std::optional<App>& app) {
    if (!cray_gpu_support_is_on(target.variables) || choice.family != MpiFamily::mpich) return choice;
    const Linkage plain = linkage_of_worker(choice, target);
    const auto is_cray = [](const Library& library) { return mpi_file_kind(library.name) == MpiFile::cray; };
    if (!any(plain.libraries, is_cray) || plain.find(gtl_stem) != nullptr) return choice;

    MpiChoice extended = choice;
    extended.gtl = gtl_of_job(target, app);
    // A preloaded library that lacks one of its own would stop the worker from starting.
    return is_complete(linkage_of_worker(extended, target)) ? extended : choice;
}

}  // namespace stepcheck
