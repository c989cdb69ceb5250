#include "train/exercise.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/format.h"
#include "os/files.h"
#include "os/toml.h"
#include "train/goals.h"

namespace stepcheck {
namespace {

constexpr std::string_view exercise_suffix = ".toml";

std::optional<int> bounded_number(const TomlTable& table, const char* key, int least = 1) {
    constexpr int most = 1024;
    const std::optional<int> number = table.number(key);
    if (number && (*number < least || *number > most))
        table.refuse(key, strfmt("'{}' must be from {} to {}", key, least, most));
    return number;
}

Needs read_needs(const TomlTable& table) {
    table.allow_only({"gpus", "numa_domains"});
    return {bounded_number(table, "gpus").value_or(0), bounded_number(table, "numa_domains").value_or(0)};
}

Question read_question(const TomlTable& table) {
    table.allow_only({"asks", "rank"});
    const std::optional<std::string> asks = table.choice("asks", {"nearest-gcd", "bus-id"});
    if (!asks) table.refuse("asks", "'asks' is missing");
    return {*asks == "bus-id" ? Question::Kind::bus_id : Question::Kind::nearest_gcd,
            bounded_number(table, "rank", 0).value_or(0)};
}

std::map<std::string, std::string> read_banned_findings(const TomlTable& table) {
    table.allow_only(mapped(all_checks(), [](const Check& check) { return std::string(check.id); }));
    std::map<std::string, std::string> statements;
    for (const std::string& id : table.keys()) statements[id] = table.required_text(id);
    return statements;
}

void refuse_contradictions(const TomlTable& table, const Aim& aim) {
    if (aim.ranks.has_value() + aim.ranks_per_gpu.has_value() + aim.gpus_per_rank.has_value() > 1)
        table.refuse("ranks", "give only one of 'ranks', 'ranks_per_gpu' and 'gpus_per_rank'");
    for (const char* key : {"nearest", "local_rank_device", "one_package", "gpus_in_rank_order"}) {
        if (table.flag(key).value_or(false) && !aim.shares_out_gpus())
            table.refuse(key, strfmt("'{}' needs 'ranks_per_gpu' or 'gpus_per_rank'", key));
    }
    if (goals_of(aim).empty()) table.refuse("goal", "[goal] asks for nothing, so every step would pass");
}

Aim read_aim(const TomlTable& table) {
    table.allow_only({"nodes", "ranks", "ranks_per_gpu", "gpus_per_rank", "cores", "threads", "nearest", "one_package",
                      "gpus_in_rank_order", "spares_first_cores", "consecutive_ranks", "local_rank_device", "rocm_path",
                      "gpu_aware", "in_image", "under_torchrun", "watched", "without", "question"});
    Aim aim;
    aim.nodes = bounded_number(table, "nodes").value_or(1);
    aim.ranks = bounded_number(table, "ranks");
    aim.ranks_per_gpu = bounded_number(table, "ranks_per_gpu");
    aim.gpus_per_rank = bounded_number(table, "gpus_per_rank");
    aim.cores = bounded_number(table, "cores");
    aim.threads = bounded_number(table, "threads");
    aim.nearest = table.flag("nearest").value_or(false);
    aim.local_rank_device = table.flag("local_rank_device").value_or(false);
    aim.one_package = table.flag("one_package").value_or(false);
    aim.gpus_in_rank_order = table.flag("gpus_in_rank_order").value_or(false);
    aim.spares_first_cores = table.flag("spares_first_cores").value_or(false);
    aim.consecutive_ranks = table.flag("consecutive_ranks").value_or(false);
    aim.rocm_path = table.flag("rocm_path").value_or(false);
    aim.gpu_aware = table.flag("gpu_aware").value_or(false);
    aim.in_image = table.flag("in_image").value_or(false);
    aim.watched = table.flag("watched").value_or(false);
    aim.under_torchrun = table.flag("under_torchrun").value_or(false);
    if (const auto without = table.table("without")) aim.without = read_banned_findings(*without);
    if (const auto question = table.table("question")) aim.question = read_question(*question);
    refuse_contradictions(table, aim);
    return aim;
}

/// That of a built-in exercise is in slurm/exercises/, and that of a centre's own lies beside its file.
std::string starting_script(const std::string& path_without_suffix) {
    const std::string name = base_name(path_without_suffix);
    if (path_without_suffix == "data/exercises/" + name)
        return std::string(embedded_files(strfmt("slurm/exercises/{}/start.sh", name)).at(0).content);
    const std::string path = path_without_suffix + ".sh";
    return path_exists(path) ? replace_all(read_input_file(path, mebibyte), "\r\n", "\n") : "";
}

Exercise read_exercise(const DataFile& file) {
    const std::string path_without_suffix = file.path.substr(0, file.path.size() - exercise_suffix.size());
    const std::string stem = base_name(path_without_suffix);
    const std::size_t dash = stem.find('-');
    const std::optional<int> number = to_int(stem.substr(0, dash));
    if (!number || *number < 1 || dash == std::string::npos)
        throw InputError(strfmt("{}: name the file NUMBER-NAME.toml, as in 20-my-exercise.toml", file.path));

    const TomlTable table = TomlTable::parse(file);
    table.allow_only({"title", "task", "hints", "lesson", "reading", "needs", "goal"});
    const std::optional<TomlTable> goal = table.table("goal");
    if (!goal) table.refuse("goal", "[goal] is missing");
    const std::optional<TomlTable> needs = table.table("needs");
    return {.number = *number,
            .name = stem.substr(dash + 1),
            .title = table.required_text("title"),
            .task = table.required_text("task"),
            .hints = table.texts("hints"),
            .lesson = table.text("lesson").value_or(""),
            .reading = table.texts("reading"),
            .script = starting_script(path_without_suffix),
            .needs = needs ? read_needs(*needs) : Needs{},
            .aim = read_aim(*goal)};
}

}  // namespace

std::vector<Exercise> load_exercises(const Environment& environment) {
    std::map<int, Exercise> by_number;
    for (const DataFile& file : data_files(environment, "exercises")) {
        const Exercise exercise = read_exercise(file);
        by_number[exercise.number] = exercise;
    }
    return mapped(by_number, [](const auto& entry) { return entry.second; });
}

const Exercise& find_exercise(const std::vector<Exercise>& exercises, const std::string& word) {
    for (const Exercise& exercise : exercises) {
        if (exercise.number == to_int(word) || exercise.name == word) return exercise;
    }
    const auto numbers = mapped(exercises, [](const Exercise& exercise) { return exercise.number; });
    throw UsageError(strfmt("there is no exercise '{}'; there are {}", shorten(word, 60), number_ranges(numbers)));
}

}  // namespace stepcheck
