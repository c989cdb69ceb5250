#include "lint/srun_patch.h"

#include "base/lists.h"
#include "base/text.h"
#include "fix/action.h"
#include "lint/script_finding.h"
#include "lint/shell/values.h"
#include "slurm/options.h"

namespace stepcheck {
namespace {

/// With the spaces before it, and with its line if it has that to itself.
Stretch with_its_space(Stretch place, std::string_view script) {
    while (place.begin > 0 && (script[place.begin - 1] == ' ' || script[place.begin - 1] == '\t')) --place.begin;
    const std::size_t next = script.find_first_not_of(" \t", place.end);
    if (place.begin > 0 && script[place.begin - 1] == '\n' && next != std::string::npos &&
        script.substr(next, 2) == "\\\n")
        place.end = next + 2;
    return place;
}

/// Only where the word selects a GPU or is the local rank. RANK=$SLURM_PROCID is right.
std::vector<Replacement> in_device_choices(const Action& replace, std::string_view script) {
    std::vector<Replacement> patch;
    for (std::size_t at = 0; (at = script.find(replace.subject, at)) != std::string::npos;
         at += replace.subject.size()) {
        const std::string_view before = script.substr(0, script.substr(0, at).find_last_not_of("\"\\${") + 1);
        if (before.ends_with("_VISIBLE_DEVICES=") || before.ends_with("LOCAL_RANK="))
            patch.push_back({{at, at + replace.subject.size()}, replace.value});
    }
    return patch;
}

}  // namespace

std::vector<Replacement> patch_srun(const Fix& fix, const SrunLine& line, std::string_view script,
                                    std::size_t header_end) {
    const std::optional<Stretch> srun = line.words.front().place;
    if (!srun || line.program >= count_of(line.words)) return {};
    std::size_t program = line.program;
    std::vector<Replacement> patch;
    std::vector<std::string> options;
    std::vector<std::string> wrappers;
    for (const Action& action : fix) {
        const std::string name = long_option_name(option_name(action.subject), SlurmCommand::srun);
        const bool is_of_srun = action.value == "srun";
        if (action.verb == Verb::drop_option && is_of_srun) {
            if (!line.own.has(name)) continue;
            const std::optional<Stretch> place = line.own.at(name).place;
            const auto comes_again = [&](const Action& other) {
                return other.verb == Verb::add_option && option_name(other.subject) == action.subject;
            };
            if (!place && !any(fix, comes_again)) return {};
            if (place) patch.push_back({with_its_space(*place, script), ""});
        } else if (action.verb == Verb::add_option && is_of_srun) {
            options.push_back(action.subject);
            const std::optional<Stretch> old = line.own.has(name) ? line.own.at(name).place : std::nullopt;
            if (old && !has(fix, Action{Verb::drop_option, option_name(action.subject), "srun"}))
                patch.push_back({with_its_space(*old, script), ""});
        } else if (action.verb == Verb::wrap && is_of_srun) {
            patch.push_back({{srun->begin, srun->begin}, action.subject + " "});
        } else if (action.verb == Verb::wrap && action.value.empty()) {
            wrappers.push_back(action.subject);
        } else if (action.verb == Verb::unwrap && action.subject == with_gaps_named(line.words[program].text) &&
                   line.words[program].place && program + 1 < line.words.size() &&
                   !line.words[program + 1].text.starts_with('-')) {
            patch.push_back({with_its_space(line.words[program++].place.value_or(Stretch{}), script), ""});
        } else if (action.verb == Verb::replace) {
            append(patch, in_device_choices(action, script));
        } else if (action.verb == Verb::batch_option) {
            patch.push_back({{header_end, header_end}, "#SBATCH " + action.subject + "\n"});
        } else if (action.verb == Verb::set || action.verb == Verb::unset) {
            const std::size_t start = script.rfind('\n', srun->begin) + 1;
            if (start > 1 && script[start - 2] == '\\') return {};
            patch.push_back({{start, start}, shell_text({action}) + "\n"});
        } else if (action.verb != Verb::launch) {
            return {};
        }
    }
    append(options, wrappers);
    const std::optional<Stretch> place = line.words[program].place;
    if (!options.empty() && !place) return {};
    if (!options.empty() && place) patch.push_back({{place->begin, place->begin}, join(options, " ") + " "});
    return patch;
}

}  // namespace stepcheck
