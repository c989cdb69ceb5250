// Asks the MPI library about itself. All that is not in the standard is found with dlsym, because the library that
// loads may be another of its family than the one that we were built with.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "worker/mpi_worker.h"

namespace stepcheck {
namespace {

template <class T>
T* symbol(const char* name) {
    return reinterpret_cast<T*>(::dlsym(RTLD_DEFAULT, name));
}

/// These are what ompi_info prints. Reading them through MPI_T would load every component.
Readings open_mpi_flags() {
    Readings readings;
    for (const char* const name :
         {"opal_built_with_rocm_support", "opal_built_with_cuda_support", "opal_cuda_support"}) {
        if (const bool* const flag = symbol<const bool>(name)) readings[name] = *flag ? "1" : "0";
    }
    return readings;
}

/// The start of Open MPI's mca_base_component_t, as of releases 2 to 5.
struct McaComponent {
    std::array<int, 3> mca_version;
    std::array<char, 16> project;
    std::array<int, 3> project_version;
    std::array<char, 32> framework;
    std::array<int, 3> framework_version;
    std::array<char, 64> name;
};

void add_selected_pml(Readings& readings) {
    const auto* const pml = symbol<const McaComponent>("mca_pml_base_selected_component");
    if (pml == nullptr || std::strncmp(pml->framework.data(), "pml", pml->framework.size()) != 0) return;
    readings["pml"] = {pml->name.data(), ::strnlen(pml->name.data(), pml->name.size())};
}

void add_mpich_queries(Readings& readings, int (*query)(int type, int* supported)) {
    const ErrorsReturned errors;  // Before MPICH 4.0, HIP's number is an invalid argument.
    for (const auto& [name, type] :
         {std::pair("MPIX_GPU_query_support(CUDA)", 0), {"MPIX_GPU_query_support(HIP)", 2}}) {
        int supported = 0;
        if (query(type, &supported) == MPI_SUCCESS) readings[name] = supported != 0 ? "1" : "0";
    }
}

}  // namespace

int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_size() {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

std::string library_description() {
    std::array<char, std::max(MPI_MAX_LIBRARY_VERSION_STRING, 8192)> text{};  // The largest limit of any library.
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    constexpr std::size_t longest = 200;
    // After its first comma, Open MPI names the user and the host that built it.
    return {text.data(), std::min(std::strcspn(text.data(), ",\n"), longest)};
}

Readings readings_without_init() {
    // Until this or MPI_Init has read the parameter files, opal_cuda_support is not set.
    if (const bool* const built = symbol<const bool>("opal_built_with_cuda_support"); built != nullptr && *built) {
        int provided = 0;
        MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    }
    return open_mpi_flags();
}

Readings readings_after_init() {
    Readings readings = open_mpi_flags();
    add_selected_pml(readings);
    if (auto* const query = symbol<int(int, int*)>("MPIX_GPU_query_support")) {
        add_mpich_queries(readings, query);
        return readings;
    }
    for (const char* const name : {"MPIX_Query_rocm_support", "MPIX_Query_cuda_support"}) {
        if (auto* const query = symbol<int()>(name)) readings[name] = query() != 0 ? "1" : "0";
    }
    return readings;
}

}  // namespace stepcheck
