#include "derive/mpi_identity.h"

#include <array>

#include "base/lists.h"
#include "model/mpi_names.h"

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

Fact<MpiIdentity> identify_mpi_file(const std::string& path) {
    const std::size_t release = path.find("/mpich/");  // Cray installs it under mpich/VERSION.
    switch (mpi_file_kind(path)) {
        case MpiFile::open_mpi: return MpiIdentity{"Open MPI", ""};
        case MpiFile::mpich: return MpiIdentity{"MPICH", ""};
        case MpiFile::cray:
            return MpiIdentity{"Cray MPICH",
                               release == std::string::npos ? "" : release_number_in(path.substr(release))};
        default: return unknown("");
    }
}

Fact<MpiIdentity> mpi_by_name(const NodeClass& node) {
    const Software& software = node.software;
    if (software.mpi.chosen_by == "program") return identify_mpi_file(software.mpi.library);
    const Module* const cray = software.mpi.chosen_by == "module" ? software.module("cray-mpich") : nullptr;
    const auto names = mapped(software.modules, [](const Module& module) { return module.name; });
    if (cray == nullptr || last_mpi_module(names) != cray->name) return unknown("");
    return MpiIdentity{"Cray MPICH", cray->version};
}

}  // namespace

MpiIdentity identify_mpi(const std::string& description) {
    struct Sign {
        std::string_view text;
        const char* name;
    };
    // Cray's and MVAPICH's lines may name the MPICH that they come from.
    constexpr std::array<Sign, 6> signs{{{"CRAY MPICH", "Cray MPICH"},
                                         {"MVAPICH2", "MVAPICH"},
                                         {"MVAPICH", "MVAPICH"},
                                         {"Intel(R) MPI", "Intel MPI"},
                                         {"Open MPI", "Open MPI"},
                                         {"MPICH", "MPICH"}}};
    for (const Sign& sign : signs) {
        const std::size_t at = description.find(sign.text);
        if (at != std::string::npos) return {sign.name, release_number_in(description.substr(at + sign.text.size()))};
    }
    return {shorten(trim(description), 40), ""};
}

const Rank& mpi_witness(const NodeClass& node) {
    const auto merit = [](const Rank& rank) {
        return std::tuple(rank.mpi.library.has_value(), rank.mpi.world_size.has_value(),
                          rank.devices && !rank.devices->empty());
    };
    return *std::max_element(node.ranks.begin(), node.ranks.end(),
                             [&](const Rank& left, const Rank& right) { return merit(left) < merit(right); });
}

bool worker_has_jobs_mpi(const NodeClass& node) {
    const Fact<MpiLibrary>& loaded = mpi_witness(node).mpi.library;
    if (!loaded || !node.software.mpi.worker_loads_it) return false;
    // A build without Cray's compilers has a worker for another MPICH.
    const Fact<MpiIdentity> named = mpi_by_name(node);
    return !named || named->name != "Cray MPICH" || identify_mpi(loaded->description).name == named->name;
}

Fact<MpiIdentity> mpi_of(const NodeClass& node) {
    const Fact<MpiLibrary>& loaded = mpi_witness(node).mpi.library;
    if (worker_has_jobs_mpi(node)) return identify_mpi(loaded->description);
    if (Fact<MpiIdentity> named = mpi_by_name(node)) return named;
    if (mpi_file_kind(node.software.mpi.library) == MpiFile::standard_abi)
        return unknown("stepcheck has no worker for the MPI 5 ABI of " + node.software.mpi.library);
    if (!loaded) return tl::unexpected(loaded.error());
    return unknown("only the program's own search path leads to " + node.software.mpi.library);
}

bool uses_cray_mpich(const NodeClass& node) {
    const Fact<MpiIdentity> mpi = mpi_of(node);
    return mpi && mpi->is_cray();
}

std::string program_word(const NodeClass& node) {
    const std::optional<App>& app = node.software.app;
    return app && !app->is_python ? shell_word(app->path) : "./app";
}

}  // namespace stepcheck
