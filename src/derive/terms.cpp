#include "derive/terms.h"

namespace stepcheck {

Terms terms_of(const Hardware& hardware) {
    if (!hardware.gpus.empty() && hardware.gpus.front().vendor == Vendor::nvidia)
        return {"CUDA_VISIBLE_DEVICES", Api::cuda, "GPU", "NVIDIA"};
    return {"ROCR_VISIBLE_DEVICES", Api::hip, "GCD", "amdgpu"};
}

std::string gcd_words(const Hardware& hardware, const std::vector<int>& gcds) {
    if (gcds.empty()) return "no GPU";
    return terms_of(hardware).device + (gcds.size() == 1 ? " " : "s ") + number_ranges(gcds);
}

}  // namespace stepcheck
