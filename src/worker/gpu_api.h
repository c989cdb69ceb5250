#pragma once

#include <array>
#include <stdexcept>

#include "worker/orders.h"
#include "worker/worker.h"

namespace stepcheck {

/// A call into a vendor's library that returned an error.
struct CallFailed : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// HIP, or CUDA's driver API. It uses only calls that take scalars, which are the same from ROCm 5 to 7.
/// hipGetDeviceProperties is not among them: the symbol that dlsym finds fills the layout of ROCm 5.
/// The methods throw CallFailed.
class GpuApi {
public:
    /// The reason for a failure is empty where none of `libraries` exists.
    static Fact<GpuApi> load(const GpuChoice& choice) {
        const Fact<SharedLibrary> library = SharedLibrary::load_first(choice.libraries);
        if (!library) return tl::unexpected(library.error());
        const GpuApi gpu(*library, choice.api == Api::cuda);
        if (!gpu.count_.address || !gpu.error_name_.address) {
            return unknown("the library that was found lacks " + to_string(choice.api) + "'s functions");
        }
        return gpu;
    }

    std::string path() const { return library_of(count_.address); }

    Version version() const {
        int number = 0;
        attempt(version_, &number);
        if (is_cuda_) return {number / 1000, number % 1000 / 10, 0, false};
        return {number / 10'000'000, number / 100'000 % 100, number % 100'000};
    }

    /// It comes before all below, since it starts CUDA. HIP starts at its first call of any kind.
    int device_count() const {
        constexpr int no_device = 100;  // The same in both. Seeing none is an answer.
        if (is_cuda_) {
            const Function init = find("", "cuInit");
            const int status = attempt(init, 0U);
            if (status == no_device) return 0;
            require(init, status);
        }
        int count = 0;
        const int status = attempt(count_, &count);
        if (status == no_device) return 0;
        require(count_, status);
        return count;
    }

    std::string bus_id(int index) const {
        std::array<char, 64> text{};
        call(find("hipDeviceGetPCIBusId", "cuDeviceGetPCIBusId"), text.data(), int{text.size() - 1}, handle(index));
        return text.data();
    }

    /// Empty where the runtime has none.
    std::string name(int index) const {
        std::array<char, 256> text{};
        attempt(find("hipDeviceGetName", "cuDeviceGetName"), text.data(), int{text.size() - 1}, handle(index));
        return text.data();
    }

    void select(int index) const {
        if (!is_cuda_) return call(find("hipSetDevice", ""), index);
        void* context = nullptr;
        call(find("", "cuDevicePrimaryCtxRetain"), &context, handle(index));
        call(find("", "cuCtxSetCurrent"), context);
    }

    /// Device memory that lasts as long as the process.
    void* allocate(std::size_t bytes) const {
        void* memory = nullptr;
        call(find("hipMalloc", "cuMemAlloc_v2"), &memory, bytes);
        return memory;
    }

    /// Host memory that the GPU can copy at full speed.
    void* allocate_pinned(std::size_t bytes) const {
        void* memory = nullptr;
        call(find("hipHostMalloc", "cuMemHostAlloc"), &memory, bytes, 0U);
        return memory;
    }

    void upload(void* device, const void* host, std::size_t bytes) const {
        call(upload_, device, host, bytes);
        call(synchronize_);  // CUDA may return before the bytes have arrived.
    }

    void download(void* host, const void* device, std::size_t bytes) const { call(download_, host, device, bytes); }

private:
    struct Function {
        const char* name;
        void* address;
    };

    GpuApi(const SharedLibrary& library, bool is_cuda) : library_(library), is_cuda_(is_cuda) {}

    Function find(const char* hip_name, const char* cuda_name) const {
        const char* const name = is_cuda_ ? cuda_name : hip_name;
        return {name, library_.find<void>(name)};
    }

    template <class... Arguments>
    static int attempt(const Function& function, Arguments... arguments) {
        constexpr int not_found = 500;  // The same in both.
        if (function.address == nullptr) return not_found;
        return reinterpret_cast<int (*)(Arguments...)>(function.address)(arguments...);
    }

    template <class... Arguments>
    void call(const Function& function, Arguments... arguments) const {
        require(function, attempt(function, arguments...));
    }

    void require(const Function& function, int status) const {
        if (status == 0) return;
        const char* text = nullptr;
        if (is_cuda_) {
            attempt(error_name_, status, &text);
        } else {
            text = reinterpret_cast<const char* (*)(int)>(error_name_.address)(status);
        }
        throw CallFailed(std::string(function.name) + " gave " + (text != nullptr ? text : std::to_string(status)));
    }

    int handle(int index) const {
        int device = index;
        if (is_cuda_) call(find("", "cuDeviceGet"), &device, index);
        return device;
    }

    SharedLibrary library_;
    bool is_cuda_;
    Function version_ = find("hipRuntimeGetVersion", "cuDriverGetVersion");
    Function count_ = find("hipGetDeviceCount", "cuDeviceGetCount");
    Function error_name_ = find("hipGetErrorName", "cuGetErrorName");
    Function upload_ = find("hipMemcpyHtoD", "cuMemcpyHtoD_v2");
    Function download_ = find("hipMemcpyDtoH", "cuMemcpyDtoH_v2");
    Function synchronize_ = find("hipDeviceSynchronize", "cuCtxSynchronize");
};

}  // namespace stepcheck
