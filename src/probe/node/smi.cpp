#include "probe/node/smi.h"

#include "os/files.h"

namespace stepcheck {

std::optional<int> read_used_mib(const PciAddress& pci) {
    const auto used =
        to_unsigned(read_value("/sys/bus/pci/devices/" + to_string(pci) + "/mem_info_vram_used").value_or(""));
    return used ? std::optional(static_cast<int>(*used / mebibyte)) : std::nullopt;
}

SmiProbe::SmiProbe(const Environment& environment) {
    if (!path_exists("/dev/kfd")) return;
    // The soname went from 5 to 7 and then back to 1.
    std::vector<std::string> names{"librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7", "librocm_smi64.so.6",
                                   "librocm_smi64.so.5"};
    names.push_back(environment.get("ROCM_PATH").value_or("/opt/rocm") + "/lib/librocm_smi64.so");
    worker_.emplace(Worker::start("rocm-smi", "smi", names, environment));
}

std::vector<SmiGpu> SmiProbe::finish(std::vector<WorkerFailure>& failures, const Deadline& deadline) {
    std::vector<SmiGpu> gpus;
    if (!worker_) return gpus;
    const Message message = worker_->answer(deadline).value_or(Message{});
    worker_->add_failure_to(failures);
    for (std::size_t i = 1; i + 2 < message.size(); i += 3) {
        const auto bdf = to_unsigned(message[i]).value_or(0);
        const auto bits = [&](int shift, unsigned mask) { return static_cast<unsigned>(bdf >> shift) & mask; };
        const auto used = to_unsigned(message[i + 2]);
        gpus.push_back({{bits(32, ~0U), bits(8, 0xff), bits(3, 0x1f), 0},
                        static_cast<int>(bits(28, 0xf) | bits(0, 7)),
                        std::string(trim(message[i + 1])),
                        used ? static_cast<int>(*used / mebibyte) : -1});
    }
    return gpus;
}

}  // namespace stepcheck
