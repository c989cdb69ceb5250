#include "report/text/doctor_view.h"

#include "base/format.h"
#include "base/host_list.h"
#include "derive/gfx.h"
#include "model/library_kinds.h"
#include "report/properties.h"

namespace stepcheck {
namespace {

using DoctorRows = std::vector<std::vector<Span>>;

void write_doctor_table(Output& out, const std::vector<std::string>& headings, const DoctorRows& rows) {
    if (rows.empty()) return;
    out.line();
    out.table(headings, rows);
}

std::string version_cell(const std::optional<Version>& version) { return version ? to_string(*version) : "?"; }

std::string version_sources(const RocmInstall& install) {
    std::vector<std::string> sources;
    for (const VersionClaim& claim : install.claims) {
        if (sources.empty()) sources.push_back(claim.source);
        if (claim.version != install.version())
            sources.push_back(strfmt("but {} says {}", claim.source, claim.version));
    }
    return join(sources, ", ");
}

std::vector<Span> install_row(const RocmInstall& install) {
    const bool is_linked = !install.opt_path.empty() && install.opt_path != install.prefix;
    return {{is_linked ? install.opt_path + " -> " + install.prefix : install.prefix},
            {version_cell(install.version())},
            {to_string(install.layout)},
            {install.hip_library.empty() ? "none" : base_name(install.hip_library)},
            {version_sources(install)}};
}

std::vector<Span> choice_row(const RocmChoice& choice) {
    return {{to_string(choice.by)},
            {version_cell(choice.version)},
            {choice.what + (choice.is_default ? " (the system's default)" : "")}};
}

std::vector<Span> tool_row(const RocmTool& tool) {
    if (!tool.path.empty()) return {{tool.name}, {tool.path}};

    return {{tool.name}, {"not on PATH, but at " + tool.off_path, Style::warning}};
}

bool is_notable_library(const Library& library) {
    const std::string name = base_name(library.name);
    return !library.found() || is_rocm_library(name) || name.starts_with("libmpi") || name.starts_with("libtorch");
}

std::vector<Span> library_row(const NodeClass& node, const Library& library) {
    if (!library.found())
        return {{library.name}, {""}, {""}, {"not found", library.is_optional ? Style::warning : Style::error}};
    std::string release;
    for (const RocmPart& part : node.rocm.parts) {
        if (part.path == library.path) release = to_string(part.release.version);
    }
    return {{base_name(library.name)}, {to_string(library.found_by)}, {release}, {library.path}};
}

std::vector<Span> device_code_row(const DeviceCode& code) {
    return {{base_name(code.file)},
            {code.bundles ? join(targets_in(*code.bundles), " ") : "unknown: it " + code.bundles.error().reason}};
}

void write_python_line(Output& out, const PythonEnvironment& python) {
    std::vector<std::string> packages;
    for (const auto& [name, package] : python.packages) {
        const std::string build =
            name == "torch" && python.torch_build != TorchBuild::none ? strfmt(" ({})", python.torch_build) : "";
        packages.push_back(std::string(trim(name + " " + package.version)) + build);
    }
    out.line(
        strfmt("Python {}: {}", python.interpreter, packages.empty() ? "no torch or mpi4py" : join(packages, ", ")));
}

/// The job inherits variables and modules, so only what the hosts make of them can differ.
bool is_worth_a_row(const PropertyPair& pair) {
    if (pair.section == Section::variable || pair.section == Section::module) return false;
    if (pair.section == Section::tool) return pair.differs() || pair.left.starts_with('/');
    return pair.section != Section::library || pair.differs() || is_rocm_library(pair.name) || pair.left_lacks;
}

/// Lines of at most `width` bytes, broken after a space or a slash where there is one.
std::vector<std::string> cell_lines(std::string_view text, std::size_t width) {
    std::vector<std::string> lines;
    while (text.size() > width) {
        std::size_t last = text.rfind(' ', width - 1);
        if (last == std::string_view::npos) last = text.rfind('/', width - 1);
        const std::size_t length = last == std::string_view::npos || last == 0 ? width : last + 1;
        lines.emplace_back(trim(text.substr(0, length)));
        text.remove_prefix(length);
    }
    lines.emplace_back(text.empty() ? "-" : text);
    return lines;
}

/// One property, on as many rows as its longest cell needs.
DoctorRows side_rows(const PropertyPair& pair, std::size_t name_width, std::size_t side_width) {
    // A login node is expected to have neither GPUs nor their driver.
    const bool is_expected = pair.section == Section::node && pair.left_lacks;
    const bool stands_out = pair.differs() && !is_expected;
    const Style style = stands_out ? Style::warning : Style::plain;
    std::vector<std::string> name = cell_lines(pair.name, name_width);
    std::vector<std::string> left = cell_lines(pair.left, side_width);
    std::vector<std::string> right =
        cell_lines(!pair.differs() && left.size() > 1 ? "the same" : pair.right, side_width);
    const std::size_t height = std::max({name.size(), left.size(), right.size()});
    for (std::vector<std::string>* cell : {&name, &left, &right}) cell->resize(height);

    DoctorRows rows;
    for (std::size_t i = 0; i < height; ++i) {
        rows.push_back({{(stands_out && i == 0 ? "* " : "  ") + name[i], style}, {left[i]}, {right[i], style}});
    }
    return rows;
}

std::string side_heading(const std::string& side, const NodeClass& node, std::size_t width) {
    const std::string heading = side + ": " + fold_host_list(node.host_names());
    return heading.size() <= width ? heading : side + ": " + counted(count_of(node.hosts), "node");
}

}  // namespace

void write_shell_tables(Output& out, const NodeClass& node) {
    if (!node.software.toolchain) return;
    if (!node.modules.empty()) {
        out.paragraph({{"Modules: "}},
                      join(mapped(node.modules, [](const Module& module) { return module.full_name(); }), " "), 2);
    }
    write_doctor_table(out, {"INSTALLED IN", "ROCM", "LAYOUT", "HIP RUNTIME", "VERSION FROM"},
                       mapped(node.rocm.installs, install_row));
    write_doctor_table(out, {"SELECTED BY", "ROCM", "THROUGH"}, mapped(node.toolchain.choices, choice_row));
    const auto is_installed = [](const RocmTool& tool) { return !tool.path.empty() || !tool.off_path.empty(); };
    write_doctor_table(out, {"TOOL", "PATH"}, mapped(filtered(node.toolchain.tools, is_installed), tool_row));
}

void write_app_tables(Output& out, const NodeClass& node, bool in_brief) {
    if (!node.app) return;
    const App& app = *node.app;
    out.line();
    if (app.python) write_python_line(out, *app.python);
    if (!app.linkage) {
        out.line("Libraries not known: " + app.linkage.error().reason);
        return;
    }
    DoctorRows rows;
    for (const Library& library : app.linkage->libraries) {
        if (library.found_by != FoundBy::program && (!in_brief || is_notable_library(library)))
            rows.push_back(library_row(node, library));
    }
    const std::size_t count = std::max<std::size_t>(app.linkage->libraries.size(), 1) - 1;
    out.line(app.linkage->is_static ? app.path + " is linked statically"
                                    : strfmt("{} needs {} {}", app.path, count, agree(count, "library", "libraries")));
    if (!rows.empty()) out.table({"LIBRARY", "FOUND BY", "ROCM", "PATH"}, rows);
    write_doctor_table(out, {"GPU CODE IN", "TARGETS"}, mapped(app.device_code, device_code_row));
}

void write_sides_table(Output& out, const NodeClass& login, const NodeClass& compute) {
    constexpr std::size_t room_for_cells = 94;  // 100 columns, less the mark and two gaps.
    constexpr std::size_t widest_name = 28;
    std::vector<PropertyPair> pairs =
        filtered(pair_properties(software_properties(login), software_properties(compute)),
                 [](const PropertyPair& pair) { return is_worth_a_row(pair); });
    std::size_t name_width = 0;
    for (const PropertyPair& pair : pairs) name_width = std::max(name_width, std::min(pair.name.size(), widest_name));
    const std::size_t side_width = (room_for_cells - name_width) / 2;

    DoctorRows rows;
    for (const PropertyPair& pair : pairs) append(rows, side_rows(pair, name_width, side_width));
    write_doctor_table(
        out, {"  (* differs)", side_heading("LOGIN", login, side_width), side_heading("COMPUTE", compute, side_width)},
        rows);
}

}  // namespace stepcheck
