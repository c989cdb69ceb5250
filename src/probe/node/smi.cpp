#include "probe/node/smi.h"

namespace stepcheck {

std::optional<int> read_used_mib(const Target& target, const PciAddress& pci) {
    const auto used =
        to_unsigned(target.value("/sys/bus/pci/devices/" + to_string(pci) + "/mem_info_vram_used").value_or(""));
    return used ? std::optional(static_cast<int>(*used / mebibyte)) : std::nullopt;
}

SmiProbe::SmiProbe(const Environment& environment) {
    if (!path_exists("/dev/kfd")) return;
    // The soname went from 5 to 7 and then back to 1.
    std::vector<std::string> names{"librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7", "librocm_smi64.so.6",
                                   "librocm_smi64.so.5"};
    names.push_back(environment.get("ROCM_PATH").value_or("/opt/rocm") + "/lib/librocm_smi64.so");
    worker_.emplace(Worker::start(WorkerKind::smi, "smi", names, environment));
}

std::vector<SmiGpu> SmiProbe::finish(std::vector<WorkerFailure>& failures, const Deadline& deadline) {
    if (!worker_) return {};
    auto gpus = worker_->receive<std::vector<SmiGpu>>(deadline).value_or(std::vector<SmiGpu>{});
    worker_->add_failure_to(failures);
    return gpus;
}

}  // namespace stepcheck
