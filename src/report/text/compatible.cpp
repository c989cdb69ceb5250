// The line formats of two older tools, which guides and ReFrame tests read.

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "derive/locality.h"
#include "model/uuids.h"
#include "report/report.h"

namespace stepcheck {
namespace {

std::string ccd_of(const Hardware& hardware, const CpuSet& cpus) {
    const std::vector<int> groups = l3_groups_of(hardware, cpus);
    return groups.empty() ? "CCD?" : strfmt("CCD{}", groups.front());
}

std::string gpu_fields(const RankRef& ref, bool labelled) {
    const Hardware& hardware = ref.node->hardware;
    const std::vector<SeenGpu> gpus = or_empty(ref.node->gpus[ref.position]);
    if (gpus.empty()) return labelled ? " - GPU N/A" : "";
    const auto buses = mapped(gpus, [&](const SeenGpu& gpu) {
        std::string bus = strfmt("{:02x}", gpu.pci.bus);
        if (!labelled) return bus;
        if (gpu.gcd < 0) return bus + "(GCD?/CCD?)";
        return strfmt("{}(GCD{}/{})", bus, gpu.gcd, ccd_of(hardware, hardware.gpus[gpu.gcd].nearest_cpus));
    });
    const std::string selection = ref.rank().variables.get("ROCR_VISIBLE_DEVICES").value_or("N/A");
    return strfmt(" - RT_GPU_ID {} - GPU_ID {} - Bus_ID {}", join_numbers(numbers_below(count_of(gpus))),
                  restore_uuids(selection, hardware, *ref.host), join(buses, ","));
}

void write_thread_lines(Output& out, const Run& run, bool labelled) {
    if (run.snapshot.origin != Origin::probed || run.snapshot.tests_transfers)
        throw InputError("this format shows the ranks of a step, and there are none here");
    for (const RankRef& ref : ranks_in_order(run)) {
        // Without its OpenMP worker a rank still has its main thread, on some CPU of its mask.
        const bool ran = !ref.host->thread_cpus.empty() && !ref.host->thread_cpus[ref.position].empty();
        const std::vector<int> cpus =
            ran ? ref.host->thread_cpus[ref.position] : std::vector<int>{ref.rank().cpus.first()};
        const std::string tail = strfmt(" - Node {}{}", ref.host->name, gpu_fields(ref, labelled));
        for (int thread = 0; thread < count_of(cpus); ++thread) {
            const std::string ccd = labelled ? strfmt(" ({})", ccd_of(ref.node->hardware, {cpus[thread]})) : "";
            out.line(strfmt("MPI {:03} - OMP {:03} - HWT {:03}{}{}", ref.number(), thread, cpus[thread], ccd, tail));
        }
    }
}

}  // namespace

void write_hello_jobstep(Output& out, const Report& report) { write_thread_lines(out, report.run, false); }

void write_gpu_check(Output& out, const Report& report) { write_thread_lines(out, report.run, true); }

}  // namespace stepcheck
