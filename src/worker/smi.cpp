// stepcheck-smi LIBRARY...: asks the first rocm-smi library that exists about each GPU. It answers with a list of
// SmiGpu, which is empty where the library is absent or does not start.

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/json_codec.h"
#include "worker/orders.h"
#include "worker/worker.h"

// The library locks one file in /dev/shm for each GPU, shared by all users of the node, and waits 5 s for any that a
// dead process held. Only from ROCm 6.1.2 can that be switched off, so here it gets private memory instead.
extern "C" int shm_open(const char* /*name*/, int flags, mode_t /*mode*/) {  // NOLINT(readability-inconsistent-*)
    if ((flags & O_CREAT) == 0) {  // Only where it has to make the file does it set the lock up as a recursive one.
        errno = ENOENT;
        return -1;
    }
    return ::memfd_create("rocm-smi-lock", MFD_CLOEXEC);
}

namespace stepcheck {
namespace {

std::vector<SmiGpu> list_gpus(const SharedLibrary& library) {
    auto* const init = library.find<int(std::uint64_t)>("rsmi_init");
    auto* const device_count = library.find<int(std::uint32_t*)>("rsmi_num_monitor_devices");
    auto* const pci_id = library.find<int(std::uint32_t, std::uint64_t*)>("rsmi_dev_pci_id_get");
    auto* const serial_number = library.find<int(std::uint32_t, char*, std::uint32_t)>("rsmi_dev_serial_number_get");
    auto* const memory_usage = library.find<int(std::uint32_t, int, std::uint64_t*)>("rsmi_dev_memory_usage_get");
    if (!init || !device_count || !pci_id || !serial_number || !memory_usage || init(0) != 0) return {};

    constexpr int vram = 0;  // RSMI_MEM_TYPE_VRAM
    std::vector<SmiGpu> gpus;
    std::uint32_t count = 0;
    device_count(&count);
    for (std::uint32_t device = 0; device < count; ++device) {
        std::uint64_t bdf = 0;
        if (pci_id(device, &bdf) != 0) continue;
        const auto bits = [&](int shift, unsigned mask) { return static_cast<unsigned>(bdf >> shift) & mask; };
        SmiGpu gpu{{bits(32, ~0U), bits(8, 0xff), bits(3, 0x1f), 0}, static_cast<int>(bits(28, 0xf) | bits(0, 7))};
        std::array<char, 128> serial{};
        if (serial_number(device, serial.data(), serial.size() - 1) == 0) gpu.serial = trim(serial.data());
        if (std::uint64_t used = 0; memory_usage(device, vram, &used) == 0) gpu.used_mib = used / mebibyte;
        gpus.push_back(gpu);
    }
    return gpus;
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** argv) {
    using namespace stepcheck;
    Channel supervisor = start_worker();
    const Fact<SharedLibrary> library = SharedLibrary::load_first({argv + 1, argv + argc});
    supervisor.send({pack(library ? list_gpus(*library) : std::vector<SmiGpu>{})});
    ::_exit(0);
}
