#include "model/mpi_kinds.h"

#include "model/library_kinds.h"

namespace stepcheck {
namespace {

/// The first release number in `text`, of at most three parts. Cray adds a build number as a fourth.
std::string release_number_in(std::string_view text) {
    const std::size_t start = std::min(text.find_first_of("0123456789"), text.size());
    text = text.substr(start, text.find_first_not_of("0123456789.", start) - start);
    std::vector<std::string> parts = split(text, '.');
    std::erase(parts, "");
    parts.resize(std::min<std::size_t>(parts.size(), 3));
    return join(parts, ".");
}

}  // namespace

Pmi MpiIdentity::usual_pmi() const {
    if (is_cray()) return Pmi::cray_shasta;
    return kind == MpiKind::open_mpi ? Pmi::pmix : Pmi::pmi2;
}

Environment MpiIdentity::affinity_switch() const {
    if (kind == MpiKind::mvapich) return {{is_mvapich_2() ? "MV2_ENABLE_AFFINITY" : "MVP_ENABLE_AFFINITY", "0"}};
    if (kind == MpiKind::intel) return {{"I_MPI_PIN", "0"}};
    if (kind == MpiKind::open_mpi) return {{"OMPI_MCA_hwloc_base_binding_policy", "none"}};
    return {};
}

MpiIdentity identify_mpi(const std::string& description) {
    // Cray's and MVAPICH's lines may name the MPICH that they come from.
    static const std::vector<std::pair<std::string, MpiKind>> signs{
        {"CRAY MPICH", MpiKind::cray},    {"MVAPICH2", MpiKind::mvapich},  {"MVAPICH", MpiKind::mvapich},
        {"Intel(R) MPI", MpiKind::intel}, {"Open MPI", MpiKind::open_mpi}, {"MPICH", MpiKind::mpich}};
    for (const auto& [sign, kind] : signs) {
        const std::size_t at = description.find(sign);
        if (at != std::string::npos) return {kind, release_number_in(description.substr(at + sign.size()))};
    }
    return {MpiKind::other, "", shorten(trim(description), 40)};
}

MpiFile mpi_file_kind(std::string_view path) {
    if (is_named(path, {gtl_stem, "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi", "libmpi_java"})) return MpiFile::none;
    if (is_named(path, {"libmpi.so.40"})) return MpiFile::open_mpi;
    if (is_named(path, {"libmpi.so"})) return MpiFile::mpich_family;
    if (is_named(path, {"libmpich.so"})) return MpiFile::mpich;
    if (is_named(path, {"libmpi_abi"})) return MpiFile::standard_abi;
    return is_named(path, {"libmpi_"}) ? MpiFile::cray : MpiFile::none;
}

std::optional<MpiIdentity> identify_mpi_file(const std::string& path) {
    // Cray installs it under mpich/VERSION.
    const std::string from_release = path.substr(std::min(path.find("/mpich/"), path.size()));
    switch (mpi_file_kind(path)) {
        case MpiFile::open_mpi: return MpiIdentity{MpiKind::open_mpi};
        case MpiFile::mpich: return MpiIdentity{MpiKind::mpich};
        case MpiFile::cray: return MpiIdentity{MpiKind::cray, release_number_in(from_release)};
        default: return std::nullopt;
    }
}

std::optional<MpiIdentity> last_mpi_module(const std::vector<std::string>& modules) {
    static const std::map<std::string, MpiKind> kinds{
        {"openmpi", MpiKind::open_mpi},      {"ompi", MpiKind::open_mpi}, {"hpcx", MpiKind::open_mpi},
        {"cray-mpich", MpiKind::cray},       {"mpich", MpiKind::mpich},   {"impi", MpiKind::intel},
        {"intel-oneapi-mpi", MpiKind::intel}};
    std::optional<MpiIdentity> last;
    for (const std::string& module : modules) {
        const std::string name = to_lower(module.substr(0, module.find('/')));
        const std::string version = module.substr(std::min(name.size() + 1, module.size()));
        if (name.starts_with("mvapich")) last = {MpiKind::mvapich, version};
        if (kinds.contains(name)) last = {kinds.at(name), version};
    }
    return last;
}

}  // namespace stepcheck
