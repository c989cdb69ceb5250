#include "derive/gpu_aware.h"

#include "base/format.h"
#include "derive/mpi_identity.h"
#include "derive/transfers.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

/// The names that the libraries have for one vendor's GPUs.
struct Platform {
    std::string title;
    std::string lower;
    std::string mpich_query;
    std::string mvapich_switch;
};

const Platform rocm_platform{"ROCm", "rocm", "MPIX_GPU_query_support(HIP)", "MV2_USE_ROCM"};
const Platform cuda_platform{"CUDA", "cuda", "MPIX_GPU_query_support(CUDA)", "MV2_USE_CUDA"};

/// The ways in which MPICH and Open MPI spell a boolean.
bool means_on(const std::string& value) {
    return has(std::vector<std::string>{"t", "true", "y", "yes", "on", "enabled"}, to_lower(value)) ||
           to_int(value).value_or(0) != 0;
}

/// Fills in the four signals for each library, from the facts of one node.
class SignalReader {
public:
    explicit SignalReader(const NodeClass& node)
        : node_(node),
          setup_(node.mpi),
          rank_(mpi_witness(node)),
          platform_(rank_.runtime && rank_.runtime->api == Api::cuda ? cuda_platform : rocm_platform),
          was_loaded_(worker_has_jobs_mpi(node)) {}

    void read(GpuSupport& support) const {
        const MpiKind kind = support.mpi->kind;
        support.confirmed =
            query(kind == MpiKind::open_mpi ? "MPIX_Query_" + platform_.lower + "_support" : platform_.mpich_query);
        if (kind == MpiKind::cray) return read_cray(support);
        if (kind == MpiKind::open_mpi) return read_open_mpi(support);
        if (kind == MpiKind::intel) return read_intel(support);
        read_runtime_links(support);
        if (kind == MpiKind::mpich) {
            support.requested = by_variable("MPIR_CVAR_ENABLE_GPU", true);
        } else if (support.mpi->is_mvapich_2()) {
            support.requested = by_variable(platform_.mvapich_switch, false);
        } else if (kind == MpiKind::mvapich) {
            support.requested = by_variable("MVP_ENABLE_GPU", std::nullopt);
        } else {
            support.requested = {std::nullopt, "this library's switch is not known"};
        }
    }

private:
    std::optional<bool> flag(const std::string& name) const {
        const std::optional<std::string> value = lookup(rank_.mpi.readings, name);
        if (!value || !was_loaded_) return std::nullopt;
        return *value == "1";
    }

    Signal by_variable(const std::string& name, std::optional<bool> when_unset) const {
        const Fix fix{{Verb::set, name, "1"}};
        const std::optional<std::string> value = node_.variables.get(name);
        if (value) return {means_on(*value), strfmt("{}={}", name, shorten(shell_word(*value), 40)), fix};
        return {when_unset, name + (when_unset == true ? " is unset, which means on" : " is unset"), fix};
    }

    Signal query(const std::string& name) const {
        if (!was_loaded_) return {std::nullopt, "stepcheck did not load this library"};
        if (!rank_.mpi.world_size) return {std::nullopt, "it can be asked only after MPI_Init, under a launcher"};
        if (rank_.mpi.overrides.has(cray_gpu_switch)) {
            return {std::nullopt, "MPI was started with GPU support off"};
        }
        const std::optional<bool> answer = flag(name);
        if (!answer) return {std::nullopt, "the library has no " + name};
        if (!*answer && (!rank_.devices || rank_.devices->empty())) {
            return {std::nullopt, name + " says no, as it always does in a rank that sees no GPU"};
        }
        return {answer, name + (*answer ? " says yes" : " says no")};
    }

    Signal cray_transport() const {
        const bool of_program = setup_.chosen_by == MpiSource::program;
        if (setup_.gtl) {
            const std::string name = base_name(setup_.gtl->path);
            if (setup_.gtl_is_preloaded) return {true, name + " is preloaded"};
            if (of_program) return {true, "the program links " + name};
            return {true, strfmt("stepcheck links {}; --app checks your program", name)};
        }
        if (of_program) return {false, "the program does not link the GTL"};
        if (!setup_.spare_gtl && was_loaded_) return {false, "no GTL is linked, and none is installed"};
        const std::string target = node_.variables.text("CRAY_ACCEL_TARGET");
        if (setup_.spare_gtl && (target.starts_with("amd") || target.starts_with("nvidia"))) {
            return {true, "the craype-accel module has the compilers link the GTL; --app checks your program"};
        }
        return {std::nullopt, "only --app can tell whether your program links the GTL"};
    }

    void read_cray(GpuSupport& support) const {
        const std::optional<Gtl>& gtl = setup_.gtl ? setup_.gtl : setup_.spare_gtl;
        support.built = gtl ? Signal{true, "it comes with " + gtl->path} : Signal{std::nullopt, "no GTL was found"};
        support.linked = cray_transport();
        if (const Gtl* const used = gtl_in_use(setup_)) {
            if (std::string misfit = gtl_misfit(*used, node_); !misfit.empty()) support.linked = {false, misfit};
        }
        support.requested = by_variable(cray_gpu_switch, false);
        support.requested.answer = cray_gpu_support_is_on(node_.variables);
    }

    /// MPICH and its offspring link the runtime that they were configured for.
    void read_runtime_links(GpuSupport& support) const {
        for (const std::string& library : setup_.gpu_libraries) {
            if (is_cuda(library) != (&platform_ == &cuda_platform)) continue;
            support.built = {true, "the library needs " + library};
            support.linked = {true, "the transport is part of the library"};
            return;
        }
        if (support.confirmed.answer == true) {
            support.built = support.linked = support.confirmed;
        } else if (setup_.library.empty()) {
            support.built = support.linked = {std::nullopt, "the library's file could not be read"};
        } else {
            support.built = {false, strfmt("it was built without {}", platform_.title)};
            support.linked = {false, strfmt("the library needs no {} runtime", platform_.title)};
        }
    }

    void read_intel(GpuSupport& support) const {
        support.built = &platform_ == &rocm_platform ? Signal{false, "it has no back end for AMD GPUs"}
                                                     : Signal{std::nullopt, "only some releases support CUDA"};
        support.linked = {std::nullopt, "it loads its back end at run time"};
        support.requested = by_variable("I_MPI_OFFLOAD", false);
    }

    /// UCX_TLS and UCX_MODULES list the transports or modules to use, or after ^ those to leave out.
    bool ucx_list_excludes_gpu(const std::string& variable) const {
        const std::string list = node_.variables.get(variable).value_or("all");
        if (list.starts_with('^')) {
            const std::vector<std::string> excluded = split(list.substr(1), ',');
            return has(excluded, platform_.lower) || has(excluded, platform_.lower + "_copy");
        }
        return !contains(list, "all") && !contains(list, platform_.lower);
    }

    /// Open MPI moves device memory either itself or through UCX. `pml` is "" where its choice is not known.
    Signal open_mpi_switch(bool has_own, bool ucx_can, const std::string& pml) const {
        if (has_own && &platform_ == &cuda_platform && flag("opal_cuda_support") == false) {
            return {false, "opal_cuda_support is false", {{Verb::set, "OMPI_MCA_opal_cuda_support", "true"}}};
        }
        if (has_own && node_.variables.get("OMPI_MCA_accelerator") == "null") {
            return {false, "OMPI_MCA_accelerator=null", {{Verb::unset, "OMPI_MCA_accelerator"}}};
        }
        std::vector<std::string> lists{"UCX_TLS", "UCX_MODULES"};
        std::erase_if(lists, [&](const std::string& name) { return !ucx_list_excludes_gpu(name); });
        if (pml == "ucx" && ucx_can && !lists.empty())
            return {false, strfmt("{} leaves out {}", lists.front(), platform_.lower), unsetting(lists)};
        if (has_own) return {true, &platform_ == &cuda_platform ? "opal_cuda_support is true" : "it is on by default"};
        if (pml == "ucx") return {true, "it uses pml ucx"};
        if (pml.empty()) return {std::nullopt, "it depends on the pml that MPI_Init chooses"};
        // Without the second line it refuses UCX on a node that lacks InfiniBand.
        return {false,
                strfmt("it uses pml {}, not ucx", pml),
                {{Verb::set, "OMPI_MCA_pml", "ucx"},
                 {Verb::set, "OMPI_MCA_pml_ucx_tls", "any"},
                 {Verb::set, "OMPI_MCA_pml_ucx_devices", "any"}}};
    }

    Signal open_mpi_transport(bool has_own, bool ucx_can, const std::string& pml) const {
        const Signal ucx{ucx_can, setup_.ucx.empty() ? "it has no UCX"
                                                     : strfmt("the UCX in {} has {} {} module", setup_.ucx,
                                                              ucx_can ? "its" : "no", platform_.title)};
        if (!has_own || (pml == "ucx" && ucx_can)) return ucx;
        if (pml == "ucx") return {false, "it uses pml ucx, and " + ucx.evidence, {{Verb::set, "OMPI_MCA_pml", "ob1"}}};
        if (pml == "ob1") return {true, "pml ob1 copies device memory itself"};
        if (pml.empty()) return {true, "pml ob1 can copy device memory itself"};
        return {std::nullopt, strfmt("with pml {} it depends on how libfabric was built", pml)};
    }

    void read_open_mpi(GpuSupport& support) const {
        const std::string built_flag = "opal_built_with_" + platform_.lower + "_support";
        const bool has_own = flag(built_flag) == true;
        const bool ucx_can = has(setup_.ucx_modules, platform_.lower);
        std::string pml = node_.variables.text("OMPI_MCA_pml");
        if (pml.find_first_of("^,") != std::string::npos) pml.clear();
        if (was_loaded_) pml = lookup(rank_.mpi.readings, "pml").value_or(pml);

        support.linked = open_mpi_transport(has_own, ucx_can, pml);
        support.requested = open_mpi_switch(has_own, ucx_can, pml);
        if (has_own) {
            support.built = {true, built_flag + " is true"};
        } else if (ucx_can) {
            support.built = {true, "its UCX was built with " + platform_.title};
            support.confirmed = {std::nullopt, "its query does not look at UCX"};
        } else if (!was_loaded_) {
            support.built = {std::nullopt, "stepcheck did not load this library"};
            support.linked.answer.reset();
        } else {
            support.built = {false, strfmt("it was built without {}{}", platform_.title,
                                           setup_.ucx.empty() ? "" : ", and so was its UCX")};
        }
        if (support.built.answer != true) support.requested = {std::nullopt, "there is no support to switch on"};
    }

    const NodeClass& node_;
    const MpiSetup& setup_;
    const Rank& rank_;
    const Platform& platform_;
    bool was_loaded_;
};

/// The status, and the signal that decides it.
std::pair<GpuAware, const Signal*> sum_up(const GpuSupport& support) {
    if (support.built.answer == false) return {GpuAware::no, &support.built};
    if (support.requested.answer == false) return {GpuAware::off, &support.requested};
    if (support.linked.answer == false) {
        return {support.linked.fix.empty() ? GpuAware::broken : GpuAware::off, &support.linked};
    }
    // A query speaks for the worker, which may have a transport that the program lacks.
    if (!support.linked.answer) return {GpuAware::unknown, &support.linked};
    if (support.confirmed.answer == true) return {GpuAware::enabled, &support.confirmed};
    if (support.confirmed.answer == false) return {GpuAware::unknown, &support.confirmed};
    if (!support.built.answer) return {GpuAware::unknown, &support.built};
    if (!support.requested.answer) return {GpuAware::unknown, &support.requested};
    return {GpuAware::enabled, &support.linked};
}

void add_transfers(GpuSupport& support, const Run& run) {
    const TransferSummary summary = summarize_transfers(run);
    const bool is_explained = support.status <= GpuAware::off;
    if (summary.fault != nullptr) {
        if (is_explained) return;
        support.status = GpuAware::broken;
        support.reason = summary.fault->detail;
    } else if (!summary.gap && (support.status == GpuAware::enabled || !summary.cpu_reads_device)) {
        support.status = GpuAware::verified;
        support.reason = strfmt("every byte arrived, in {} and in collectives", counted(summary.pairs, "pair"));
    }
}

}  // namespace

GpuSupport gpu_support(const NodeClass& node) {
    GpuSupport support{mpi_of(node)};
    if (!support.mpi) {
        support.reason = support.mpi.error().reason;
        support.built = support.linked = support.requested = support.confirmed = {std::nullopt, support.reason};
        return support;
    }
    SignalReader(node).read(support);
    const auto [status, decider] = sum_up(support);
    support.status = status;
    support.reason = decider->evidence;
    if (status == GpuAware::off) support.fix = decider->fix;
    return support;
}

GpuSupport gpu_support(const Run& run) {
    const bool any_has_gpus = any(run.classes, [](const NodeClass& node) { return !node.hardware.gpus.empty(); });
    std::optional<GpuSupport> worst;
    for (const NodeClass& node : run.classes) {
        if (any_has_gpus && node.hardware.gpus.empty()) continue;
        GpuSupport support = gpu_support(node);
        if (!worst || support.status < worst->status) worst = std::move(support);
    }
    GpuSupport support = worst.value_or(GpuSupport{});
    // The transfers went through the worker's library.
    if (worker_has_jobs_mpi(run.classes.front())) add_transfers(support, run);
    return support;
}

std::string gpu_support_request(const NodeClass& node) {
    for (const std::string& name : gpu_support_switches) {
        const std::string value = node.variables.text(name);
        if (means_on(value)) return name + "=" + value;
    }
    return "";
}

const Gtl* gtl_in_use(const MpiSetup& setup) {
    if (setup.gtl) return &*setup.gtl;
    return setup.spare_gtl && setup.chosen_by != MpiSource::program ? &*setup.spare_gtl : nullptr;
}

std::string gtl_misfit(const Gtl& gtl, const NodeClass& node) {
    const MpiSetup& setup = node.mpi;
    if (gtl.hip_major == HipAbi::none) return "";
    if (setup.hip_major != HipAbi::none && setup.hip_major != gtl.hip_major) {
        const bool of_program = setup.chosen_by == MpiSource::program;
        return strfmt("the GTL was built for ROCm {}, and {} ROCm {}", gtl.hip_major,
                      of_program ? "the program for" : "the environment selects",
                      of_program || !node.rocm.runtime ? to_string(setup.hip_major)
                                                       : std::to_string(node.rocm.runtime->version.major));
    }
    // Where the program needs the same file, its absence is no fault of the GTL's.
    if (gtl.finds_hip || setup.hip_major != HipAbi::none) return "";
    return strfmt("the GTL needs {}, which is not found", hip_soname(gtl.hip_major));
}

}  // namespace stepcheck
