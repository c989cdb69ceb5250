#include "report/text/software_view.h"

#include "base/format.h"
#include "derive/terms.h"
#include "report/text/doctor_view.h"

namespace stepcheck {

std::string software_summary(const Run& run) {
    const NodeClass& node = run.classes.front();
    // The two sides of `doctor --compute` must not be mixed in one line.
    const Fact<GpuRuntime> runtime =
        run.is_shell() ? node.ranks.front().runtime : first_known(run, [](const Rank& rank) { return rank.runtime; });
    std::vector<std::string> parts;
    const bool uses_cuda = (runtime ? runtime->api : terms_of(node.hardware).runtime) == Api::cuda;
    if (node.rocm.runtime && !uses_cuda) parts.push_back(to_string(*node.rocm.runtime));
    const char* const absent = uses_cuda                       ? "CUDA did not start"
                               : node.rocm.hip_library.empty() ? "no HIP runtime"
                                                               : "HIP did not start";
    parts.push_back(runtime ? strfmt("{} {}", runtime->api, runtime->version) : absent);
    if (node.kernel.driver) parts.push_back("driver " + *node.kernel.driver);
    return join(parts, ", ");
}

void write_software_section(Output& out, const Report& report) {
    const std::vector<NodeClass>& nodes = report.run.classes;
    const NodeClass* const login = report.run.login();
    if (login == nullptr || nodes.size() == 1) {
        write_shell_tables(out, nodes.front());
        write_app_tables(out, nodes.front(), !report.run.is_shell());
        return;
    }
    for (const NodeClass& node : nodes) {
        if (&node != login) write_sides_table(out, *login, node);
    }
}

}  // namespace stepcheck
