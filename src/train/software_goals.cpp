#include "train/software_goals.h"

#include "base/format.h"
#include "derive/gpu_aware.h"

namespace stepcheck {

Shortfall judge_rocm_path(const Aim& /*aim*/, const NodeClass& node) {
    if (!node.software.rocm) return tl::unexpected(node.software.rocm.error());
    const std::optional<std::string> path = node.variables.get("ROCM_PATH");
    if (!path) return "ROCM_PATH is unset";
    if (!node.rocm.rocm_path_prefix.empty()) return "";
    return strfmt("ROCM_PATH is {}, where {} has no ROCm", shell_word(*path), node.hosts.front()->name);
}

Shortfall judge_stale_paths(const Aim& /*aim*/, const NodeClass& node) {
    if (!node.software.rocm) return tl::unexpected(node.software.rocm.error());
    const auto variables = mapped(node.rocm.stale_paths, [](const StalePath& stale) { return stale.variable; });
    if (variables.empty()) return "";
    return strfmt("{} lacks {}, which is in {}", node.hosts.front()->name, node.rocm.stale_paths.front().root,
                  join(sorted_set(variables), ", "));
}

// The evidence of a "no" names the variable or the library, which is the answer, so these two use their own words.

Shortfall judge_gpu_switch(const Aim& /*aim*/, const NodeClass& node) {
    const GpuSupport support = gpu_support(node);
    if (!support.requested.answer) return unknown(support.requested.evidence);
    return *support.requested.answer ? "" : support.mpi->title() + " takes every buffer for host memory";
}

Shortfall judge_gpu_transport(const Aim& /*aim*/, const NodeClass& node) {
    const GpuSupport support = gpu_support(node);
    if (support.linked.answer == false) return "it is not linked, or was built for another ROCm";
    if (!support.linked.answer) return unknown(support.linked.evidence);
    // With the switch on and the transport there, the library's own query may still disagree.
    if (support.requested.answer == true && support.status < GpuAware::enabled) return unknown(support.reason);
    return "";
}

}  // namespace stepcheck
