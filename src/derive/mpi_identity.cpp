#include "derive/mpi_identity.h"

namespace stepcheck {
namespace {

/// Only Cray's module is known to decide which library a program gets.
std::optional<MpiIdentity> mpi_by_name(const NodeClass& node) {
    if (node.mpi.chosen_by == MpiSource::program) return identify_mpi_file(node.mpi.library);
    const auto last = last_mpi_module(mapped(node.modules, [](const Module& module) { return module.full_name(); }));
    return node.mpi.chosen_by == MpiSource::module && last && last->is_cray() ? last : std::nullopt;
}

}  // namespace

const Rank& mpi_witness(const NodeClass& node) {
    const auto merit = [](const Rank& rank) {
        return std::tuple(rank.mpi.library.has_value(), rank.mpi.world_size.has_value(),
                          rank.devices && !rank.devices->empty());
    };
    return *std::ranges::max_element(node.ranks, {}, merit);
}

bool worker_has_jobs_mpi(const NodeClass& node) {
    const Fact<MpiLibrary>& loaded = mpi_witness(node).mpi.library;
    if (!loaded || !node.mpi.worker_loads_it) return false;
    // A build without Cray's compilers has a worker for another MPICH.
    const std::optional<MpiIdentity> named = mpi_by_name(node);
    return !named || !named->is_cray() || identify_mpi(loaded->description).is_cray();
}

Fact<MpiIdentity> mpi_of(const NodeClass& node) {
    const Fact<MpiLibrary>& loaded = mpi_witness(node).mpi.library;
    if (worker_has_jobs_mpi(node)) return identify_mpi(loaded->description);
    if (const std::optional<MpiIdentity> named = mpi_by_name(node)) return *named;
    if (mpi_file_kind(node.mpi.library) == MpiFile::standard_abi)
        return unknown("stepcheck has no worker for the MPI 5 ABI of " + node.mpi.library);
    if (!loaded) return tl::unexpected(loaded.error());
    return unknown("only the program's own search path leads to " + node.mpi.library);
}

bool uses_cray_mpich(const NodeClass& node) {
    const Fact<MpiIdentity> mpi = mpi_of(node);
    return mpi && mpi->is_cray();
}

std::string program_path(const NodeClass& node) {
    const std::optional<App>& app = node.app;
    return app && !app->is_python ? app->path : "./app";
}

}  // namespace stepcheck
