#pragma once

#include <array>
#include <optional>
#include <string>

#include "derive/run.h"
#include "fix/action.h"
#include "model/mpi_kinds.h"

namespace stepcheck {

/// One question about GPU support.
struct Signal {
    std::optional<bool> answer{};  ///< Nothing where it is unknown.
    std::string evidence{};
    Fix fix{};  ///< For a "no" that a setting can change.
};

/// From worst to best.
enum class GpuAware { broken, no, off, unknown, enabled, verified };
constexpr auto spellings(GpuAware) { return std::array{"broken", "no", "off", "unknown", "enabled", "verified"}; }

/// Whether an MPI takes device buffers. Each signal can mislead alone, so they are kept apart.
struct GpuSupport {
    Fact<MpiIdentity> mpi = not_probed();
    Signal built{};      ///< For this node's GPU vendor.
    Signal linked{};     ///< The transport that moves device memory is in the process.
    Signal requested{};  ///< It is switched on.
    Signal confirmed{};  ///< By the library's own query.
    GpuAware status = GpuAware::unknown;
    std::string reason{};  ///< The evidence that decides the status.
    Fix fix{};             ///< For `off`.

    bool is_cray() const { return mpi && mpi->is_cray(); }
};

/// By files, settings and queries alone, so never `verified`.
GpuSupport gpu_support(const NodeClass& node);
/// That of the worst kind of node that has GPUs, with what the transfers add to it.
GpuSupport gpu_support(const Run& run);

/// The variable by which the job asks for GPU-aware MPI, as NAME=VALUE, or "".
std::string gpu_support_request(const NodeClass& node);

/// The GTL that the job would load. Without a program, that is taken to be the installed one.
const Gtl* gtl_in_use(const MpiSetup& setup);
/// Why a GTL does not go with the HIP in use, or "".
std::string gtl_misfit(const Gtl& gtl, const NodeClass& node);

}  // namespace stepcheck
