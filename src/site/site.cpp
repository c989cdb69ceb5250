#include "site/site.h"

#include "base/error.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/version.h"
#include "check/check.h"
#include "site/board.h"

namespace stepcheck {
namespace {

Hardware board_of(const TomlTable& profile, const std::string& name, const Environment& environment, DataScope scope) {
    const std::vector<DataSource> boards = data_sources(environment, "boards", scope);
    for (auto board = boards.rbegin(); board != boards.rend(); ++board) {
        if (board->stem() == name) return read_board(TomlTable::parse(board->read()));
    }
    const auto names = mapped(boards, [](const DataSource& board) { return board.stem(); });
    profile.refuse("board", strfmt("there is no board '{}'; there are {}", shorten(name, 60), join(names, ", ")));
}

std::map<std::string, std::vector<std::string>> read_signs(const TomlTable& profile) {
    std::map<std::string, std::vector<std::string>> signs;
    if (const std::optional<TomlTable> detect = profile.table("detect")) {
        for (const std::string& variable : detect->keys()) signs[variable] = detect->texts(variable);
    }
    return signs;
}

BatchRules read_batch_rules(const TomlTable& table) {
    table.allow_only({"date", "release", "sockets", "one_thread_a_core", "confines_devices", "needs_gpu_request",
                      "memory_gib", "default_partition", "partitions", "script_signs"});
    BatchRules rules{table.required_text("date"),
                     std::nullopt,
                     table.number("sockets"),
                     table.flag("one_thread_a_core").value_or(false),
                     table.flag("confines_devices").value_or(false),
                     table.flag("needs_gpu_request").value_or(false),
                     table.number("memory_gib"),
                     table.text("default_partition").value_or(""),
                     {},
                     table.texts("script_signs")};
    if (rules.sockets && *rules.sockets < 1) table.refuse("sockets", "a node has at least one");
    if (const std::optional<std::string> release = table.text("release")) {
        const Fact<Version> version = Version::parse(*release);
        if (!version) table.refuse("release", "it takes a release such as \"24.05\"");
        rules.release = *version;
    }
    for (const TomlTable& partition : table.tables("partitions")) {
        partition.allow_only({"name", "whole_nodes", "most_nodes", "most_hours", "below_nodes"});
        rules.partitions.push_back({partition.required_text("name"), partition.flag("whole_nodes").value_or(false),
                                    partition.number("most_nodes"), partition.number("most_hours"),
                                    partition.number("below_nodes")});
    }
    return rules;
}

Site read_site(const std::string& name, const TomlTable& profile, const Environment& environment, DataScope scope) {
    profile.allow_only({"title", "helpdesk", "board", "reserved_cores", "launcher", "form", "trust_closest",
                        "nic_policy", "mute", "batch_options", "batch_setup", "gpu_option", "account",
                        "most_shared_nodes", "shared_options", "detect", "slurm"});
    Site site;
    site.name = name;
    site.title = profile.text("title").value_or(site.name);
    site.helpdesk = profile.text("helpdesk").value_or("");
    site.launcher = profile.choice<Launcher>("launcher", {Launcher::srun, Launcher::mpirun, Launcher::flux})
                        .value_or(site.launcher);
    site.form =
        profile.choice<SrunForm>("form", {SrunForm::exec, SrunForm::masks, SrunForm::closest}).value_or(site.form);
    site.trusts_closest = profile.flag("trust_closest").value_or(false);
    if (site.form == SrunForm::closest && !site.trusts_closest)
        profile.refuse("form", "'closest' needs trust_closest = true");
    site.nic_policy = profile.choice("nic_policy", {"BLOCK", "ROUND-ROBIN", "NUMA", "GPU"}).value_or("");
    site.muted = profile.texts("mute");
    for (const std::string& id : site.muted) {
        if (const std::optional<std::string> why = why_no_id(id)) profile.refuse("mute", *why);
    }
    site.batch_options = profile.texts("batch_options");
    if (has(profile.keys(), "shared_options")) site.shared_options = profile.texts("shared_options");
    site.most_shared_nodes = profile.number("most_shared_nodes");
    site.batch_setup = profile.texts("batch_setup");
    site.gpu_option =
        profile.choice<GpuOption>("gpu_option", {GpuOption::gpus_per_node, GpuOption::gres}).value_or(site.gpu_option);
    site.account = profile.text("account").value_or(site.account);
    site.reserved_cores = read_cpu_list(profile, "reserved_cores");
    if (const std::optional<std::string> board = profile.text("board"))
        site.node = board_of(profile, *board, environment, scope);
    if (const std::optional<TomlTable> slurm = profile.table("slurm")) site.slurm = read_batch_rules(*slurm);
    site.signs = read_signs(profile);
    return site;
}

/// LOADEDMODULES stands for the name of each loaded module.
std::vector<std::string> values_of(const Environment& environment, const std::string& variable) {
    if (!environment.has(variable)) return {};
    std::vector<std::string> values{to_lower(environment.text(variable))};
    if (variable != "LOADEDMODULES") return values;
    for (const std::string& module : environment.list(variable))
        values.push_back(to_lower(module.substr(0, module.find('/'))));
    return values;
}

bool shows_signs(const TomlTable& profile, const Environment& environment) {
    return any(read_signs(profile), [&](const auto& sign) {
        const std::vector<std::string> values = values_of(environment, sign.first);
        return !values.empty() &&
               any(sign.second, [&](const auto& wanted) { return wanted == "*" || has(values, to_lower(wanted)); });
    });
}

bool names_a_file(const std::string& name) { return contains(name, "/") || name.ends_with(".toml"); }

}  // namespace

std::vector<std::string> site_names(const Environment& environment) {
    return sorted_set(
        mapped(data_sources(environment, "sites"), [](const DataSource& source) { return source.stem(); }));
}

std::string named_site(const Environment& environment, const std::optional<std::string>& option) {
    return option.value_or(environment.text("STEPCHECK_SITE"));
}

DetectedSite detect_site(const Environment& environment, DataScope scope) {
    DetectedSite found;
    std::vector<std::string> names;
    const std::vector<DataSource> sources = data_sources(environment, "sites", scope);
    for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
        const std::string name = source->stem();
        if (has(names, name)) continue;
        try {
            const TomlTable profile = TomlTable::parse(source->read());
            const bool is_this_site = shows_signs(profile, environment);
            if (is_this_site || name == "generic") found.site = read_site(name, profile, environment, scope);
            if (is_this_site) break;
            names.push_back(name);
        } catch (const InputError& error) {
            found.skipped.emplace_back(error.what());
        }
    }
    return found;
}

Site choose_site(const Environment& environment, const std::optional<std::string>& name) {
    const std::string wanted = named_site(environment, name);
    if (wanted.empty()) return detect_site(environment, DataScope::all).site;
    const auto read = [&](const DataSource& source) {
        return read_site(source.stem(), TomlTable::parse(source.read()), environment, DataScope::all);
    };
    if (names_a_file(wanted)) return read({wanted, std::nullopt});
    const std::vector<DataSource> sources = data_sources(environment, "sites");
    for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
        if (to_lower(source->stem()) == to_lower(wanted)) return read(*source);
    }
    throw UsageError(
        strfmt("unknown site '{}'; there are {}", shorten(wanted, 60), join(site_names(environment), ", ")));
}

}  // namespace stepcheck
