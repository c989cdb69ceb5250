#include "probe/software/rocm_install.h"

#include "base/format.h"
#include "model/library_kinds.h"
#include "probe/software/python.h"

namespace stepcheck {
namespace {

/// The numbers after ".so." in a file's name.
std::optional<Version> numbers_in_file_name(const std::string& path) {
    const std::string name = base_name(path);
    const std::size_t at = name.find(".so.");
    if (at == std::string::npos) return std::nullopt;
    const Fact<Version> numbers = Version::parse(name.substr(at + 4));
    return numbers ? std::optional(*numbers) : std::nullopt;
}

/// AMD's packages end a library's name in the release, as 60301 for 6.3.1. In other builds of HIP that field is a
/// build number, which can be told apart because it does not repeat the first two.
std::optional<Version> release_in_file_name(const std::string& path) {
    const std::optional<Version> numbers = numbers_in_file_name(path);
    if (!numbers || numbers->patch < 30000) return std::nullopt;
    const Version release{numbers->patch / 10000, numbers->patch / 100 % 100, numbers->patch % 100};
    if (is_named(path, {hip_stem, "libhiprtc"}) && !same_series(release, *numbers)) return std::nullopt;
    return release;
}

Version release_of_hip_build(const RocmTables& tables, const Version& build) {
    const auto row = tables.release_of_hip.find(build);
    return row == tables.release_of_hip.end() ? Version{build.major, build.minor, 0, false} : row->second;
}

/// From "/opt/rocm-6.3.1", ".../rocm/6.2.2", TheRock's "core-7.10" and Spack's "hsa-rocr-dev-6.1.2-abcdef".
Fact<Version> release_in_prefix_name(const std::string& prefix) {
    std::string name = to_lower(base_name(prefix));
    if (to_lower(base_name(directory_name(prefix))) == "rocm") name = "rocm-" + name;
    const std::vector<std::string> families{"roc", "hip", "hsa-", "comgr", "rccl", "miopen"};
    if (any(families, [&](const std::string& family) { return name.starts_with(family); })) {
        for (const std::string& word : split(name, '-')) {
            Fact<Version> version = Version::parse(word);
            if (version && contains(word, ".") && version->major >= 3) return version;
        }
    }
    return unknown("no version in the name");
}

/// From lines such as "HIP_VERSION_MAJOR=5" or "#define ROCM_VERSION_MAJOR 6".
Fact<Version> version_in_definitions(const Target& target, const std::string& path, const std::string& stem) {
    const std::vector<std::string> words = split_at_any(target.read(path).value_or(""), " \t\r\n=");
    const auto value = [&](const char* part) {
        const auto name = std::find(words.begin(), words.end(), stem + part);
        return name == words.end() || name + 1 == words.end() ? "" : *(name + 1);
    };
    return Version::parse(strfmt("{}.{}.{}", value("_MAJOR"), value("_MINOR"), value("_PATCH")));
}

Fact<Version> conda_package_version(const Target& target, const std::string& prefix) {
    const std::vector<std::string> records = target.list(prefix + "/conda-meta");
    for (const std::string_view package : {"hip-runtime-amd-", "rocr-runtime-"}) {
        for (const std::string& record : records) {
            if (record.starts_with(package)) return Version::parse(record.substr(package.size()));
        }
    }
    return unknown("no ROCm package");
}

/// A torch wheel is called 2.5.1+rocm6.2, and TheRock's wheels have the release as their version.
Fact<Version> wheel_release(const Target& target, const std::string& prefix) {
    const std::string name = base_name(prefix);
    const bool is_sdk = name.starts_with("_rocm_sdk");
    const std::string version = package_version(target, directory_name(prefix), is_sdk ? "rocm_sdk_core" : name);
    if (is_sdk) return Version::parse(version);
    const std::size_t at = version.find("+rocm");
    return Version::parse(at == std::string::npos ? "" : version.substr(at + 5));
}

RocmLayout rocm_layout_of(const Target& target, const std::string& prefix) {
    if (target.exists(prefix + "/conda-meta")) return RocmLayout::conda;
    if (base_name(prefix).starts_with("_rocm_sdk") || target.exists(prefix + "/share/therock"))
        return RocmLayout::therock;
    if (directory_name(prefix).ends_with("-packages")) return RocmLayout::wheel;
    return prefix == "/usr" ? RocmLayout::distribution : RocmLayout::classic;
}

void locate_hip(const Target& target, RocmInstall& install) {
    const std::string top = install.prefix + "/";
    std::vector<std::string> names = hip_sonames;
    append(names, {"libamdhip64.so.4", "libamdhip64.so"});
    install.hip_library = target.find_file({top + "lib", top + SystemLoader::of(target).lib, top + "lib64"}, names);
    install.library_directory = install.hip_library.empty() ? top + "lib" : directory_name(install.hip_library);
}

std::vector<VersionClaim> version_claims(const Target& target, const RocmTables& tables, const RocmInstall& install) {
    std::vector<VersionClaim> claims;
    const auto claim = [&](const std::string& source, const auto& version) {
        if (version) claims.push_back({source, *version});
    };
    const std::string& prefix = install.prefix;
    const std::string hip = target.real_path(install.hip_library).value_or("");
    claim(base_name(hip), release_in_file_name(hip));
    // In conda .info/version is a package of its own, and can be of another release than the runtime.
    if (install.layout == RocmLayout::conda) claim("conda-meta", conda_package_version(target, prefix));
    if (directory_name(prefix).ends_with("-packages")) claim("the wheel's version", wheel_release(target, prefix));
    claim(".info/version", target.value(prefix + "/.info/version").and_then(Version::parse));
    if (!claims.empty()) return claims;

    claim("rocm_version.h",
          version_in_definitions(target, prefix + "/include/rocm-core/rocm_version.h", "ROCM_VERSION"));
    claim("the directory's name", release_in_prefix_name(prefix));
    // From TheRock on, HIP's version says nothing of the release.
    if (!claims.empty() || install.layout == RocmLayout::therock || hip.empty()) return claims;
    std::optional<Version> build = numbers_in_file_name(hip);
    if (!build || build->patch == 0) {
        const Fact<Version> recorded = version_in_definitions(target, prefix + "/share/hip/version", "HIP_VERSION");
        build = recorded ? std::optional(*recorded) : std::nullopt;
    }
    if (build) claims.push_back({"HIP " + to_string(*build), release_of_hip_build(tables, *build)});
    return claims;
}

std::optional<RocmInstall> inspect_prefix(const Target& target, const RocmTables& tables, const std::string& prefix) {
    RocmInstall install;
    install.prefix = prefix;
    install.layout = rocm_layout_of(target, prefix);
    locate_hip(target, install);
    install.claims = version_claims(target, tables, install);
    if (install.claims.empty() && install.hip_library.empty()) return std::nullopt;
    return install;
}

/// The prefix above a directory of libraries or programs.
std::string prefix_above(const std::string& directory) {
    const std::string parent = directory_name(directory);
    const bool is_nested = contains(base_name(directory), "-linux-") || base_name(parent) == "libexec";
    const std::string prefix = is_nested ? directory_name(parent) : parent;
    return prefix == "/" ? "/usr" : prefix;
}

}  // namespace

const RocmInstall* RocmFinder::at(const std::string& prefix) {
    const Fact<std::string> real = target_.real_path(prefix);
    if (!real) return nullptr;
    const bool is_old_part = base_name(*real) == "hip" || base_name(*real) == "opencl";
    if (const RocmInstall* whole = is_old_part ? at(directory_name(*real)) : nullptr) return whole;

    const auto [entry, is_new] = installs_.try_emplace(*real);
    if (is_new) entry->second = inspect_prefix(target_, tables_, *real);
    if (entry->second) return &*entry->second;
    // TheRock's native packages are one level down.
    const Fact<std::string> core = target_.real_path(*real + "/core");
    return core && core->starts_with(*real + "/") ? at(*core) : nullptr;
}

const RocmInstall* RocmFinder::of_file(const std::string& path) {
    // A link in /usr/bin or in a Spack view belongs where it leads, unless it is in an installation that names itself.
    const RocmInstall* const around = at(prefix_above(target_.real_path(directory_name(path)).value_or(path)));
    const bool names_itself = around != nullptr && around->layout != RocmLayout::distribution && around->version();
    if (names_itself) return around;
    const RocmInstall* const destination = at(prefix_above(directory_name(target_.real_path(path).value_or(path))));
    return destination != nullptr ? destination : around;
}

std::optional<RocmRelease> RocmFinder::release_of(const std::string& library) {
    const RocmInstall* const install = of_file(library);
    const std::string real = target_.real_path(library).value_or(library);
    std::optional<Version> version = release_in_file_name(real);
    if (!version && install != nullptr) version = install->version();
    if (!version) return std::nullopt;
    return RocmRelease{*version, install != nullptr ? install->prefix : prefix_above(directory_name(real))};
}

std::optional<RocmRelease> RocmFinder::survey_opt() {
    std::vector<const RocmInstall*> found;
    for (const std::string& name : target_.list("/opt")) {
        const RocmInstall* const install = name.starts_with("rocm") ? at("/opt/" + name) : nullptr;
        if (install == nullptr || !install->version()) continue;
        installs_.at(install->prefix)->opt_path = "/opt/" + name;
        if (!has(found, install)) found.push_back(install);
    }
    const RocmInstall* const chosen = found.size() == 1 ? found.front() : at("/opt/rocm");
    if (chosen == nullptr || !chosen->version()) return std::nullopt;
    return RocmRelease{*chosen->version(), chosen->prefix};
}

std::vector<RocmPart> RocmFinder::parts_of(const Linkage& linkage) {
    std::vector<RocmPart> parts;
    for (const Library& library : linkage.libraries) {
        if (!library.found() || !is_release_bound(library.path)) continue;
        std::optional<RocmRelease> release = release_of(library.path);
        if (!release) continue;
        // A known build of HIP is better evidence than the label of the directory that it was copied into.
        const auto build = tables_.release_of_hip.find(numbers_in_file_name(library.real_path).value_or(Version{}));
        const RocmInstall* const install = of_file(library.path);
        if (build != tables_.release_of_hip.end() && !same_series(build->second, release->version) &&
            (install == nullptr || install->layout != RocmLayout::therock)) {
            release->version = build->second;
        }
        parts.push_back({base_name(library.name), library.path, library.found_by, *release});
    }
    return parts;
}

std::vector<RocmInstall> RocmFinder::seen() const {
    std::vector<RocmInstall> installs;
    for (const auto& [prefix, install] : installs_) {
        if (install) installs.push_back(*install);
    }
    return installs;
}

}  // namespace stepcheck
