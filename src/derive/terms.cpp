#include "derive/terms.h"

#include "base/format.h"
#include "derive/locality.h"

namespace stepcheck {

Terms terms_of(const Hardware& hardware) {
    if (hardware.is_nvidias()) return {"CUDA_VISIBLE_DEVICES", Api::cuda, "GPU", "NVIDIA"};
    return {"ROCR_VISIBLE_DEVICES", Api::hip, "GCD", "amdgpu"};
}

std::string gcd_words(const Hardware& hardware, const std::vector<int>& gcds) {
    return gcds.empty() ? "no GPU" : numbered(terms_of(hardware).device, gcds);
}

std::string core_words(const Hardware& hardware, const CpuSet& cpus) {
    constexpr std::size_t longest_list = 30;
    const std::vector<int> cores = cores_of(hardware, cpus);
    if (number_ranges(cores).size() <= longest_list) return numbered("core", cores);
    return strfmt("{} cores from {} to {}", cores.size(), cores.front(), cores.back());
}

std::string share_of_ranks(const NodeClass& node, const std::vector<int>& positions) {
    const std::string where = node.hosts.size() == 1 ? "on " + node.hosts.front()->name : "on each node";
    if (node.ranks.size() == 1) return "the rank " + where;
    return strfmt("{} of {} ranks {}", positions.size(), node.ranks.size(), where);
}

}  // namespace stepcheck
