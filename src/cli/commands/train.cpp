#include <unistd.h>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "cli/inspect.h"
#include "cli/user_files.h"
#include "gather/in_time.h"
#include "os/files.h"
#include "snapshot/snapshot_file.h"
#include "train/lessons.h"

namespace stepcheck {
namespace {

/// The words after `train`: an action, its exercise, and for `hint` how many.
struct TrainWords {
    std::string action = "list";
    std::string exercise;
    int hints = 1;
};

TrainWords read_train_words(const Invocation& invocation) {
    const std::vector<std::string> actions{"list", "show", "script", "hint", "check"};
    std::vector<std::string> words = invocation.arguments;
    if (words.empty()) words = {"list"};
    if (to_int(words.front())) words.insert(words.begin(), "show");
    const std::string& action = words.front();
    if (!has(actions, action)) {
        throw UsageError(
            strfmt("train has no action '{}'; did you mean '{}'?", shorten(action, 60), nearest_word(action, actions)));
    }
    const std::size_t least = action == "list" ? 1 : 2;
    const std::size_t most = action == "hint" ? 3 : least;
    if (words.size() < least)
        throw UsageError(strfmt("train {} needs an exercise's number; 'stepcheck train' lists them", action));
    if (words.size() > most) throw UsageError(strfmt("train {} has no use for '{}'", action, shorten(words[most], 60)));
    if (action != "check" && !invocation.options.empty())
        throw UsageError(strfmt("--{} goes with 'train check'", invocation.options.begin()->first));
    const int hints = words.size() > 2 ? to_int(words[2]).value_or(0) : 1;
    if (hints < 1) throw UsageError(strfmt("train hint takes a count of hints, not '{}'", shorten(words[2], 60)));
    return {action, words.size() > 1 ? words[1] : "", hints};
}

int check_exercise(const Invocation& invocation, const StepOptions& options, const Exercise& exercise,
                   const Exercise* next) {
    if (invocation.has("answer") && !exercise.aim.question)
        throw UsageError(strfmt("exercise {} asks no question, so it takes no --answer", exercise.number));
    const auto report = [&](const Snapshot& snapshot, Voice voice) {
        const Grade result = grade(exercise, snapshot, invocation.text("answer"));
        Output out = output_to(STDOUT_FILENO, invocation.environment);
        if (voice == Voice::full || (voice == Voice::faults_only && !result.passed()))
            write_grade(out, exercise, result, snapshot.step, next);
        out.flush();
        return result.exit_status();
    };
    if (const std::optional<std::string> path = invocation.text("from")) {
        Snapshot snapshot = load_snapshot(*path);
        if (snapshot.origin == Origin::observed && !exercise.aim.watched)
            throw InputError(strfmt("{}: it was made by 'watch', and exercise {} takes a step of 'stepcheck --save'",
                                    *path, exercise.number));
        if (snapshot.origin != Origin::probed && snapshot.origin != Origin::observed)
            throw InputError(strfmt("{}: it was made by '{}', and is not of a step", *path,
                                    snapshot.origin == Origin::shell     ? "doctor"
                                    : snapshot.origin == Origin::planned ? "plan"
                                                                         : "lint"));
        if (invocation.has("site")) snapshot.site = chosen_site(invocation);
        return report(snapshot, Voice::full);
    }
    return run_step(invocation.environment, invocation.cpus, options, [&](Snapshot& snapshot, Voice voice) {
        snapshot.site = chosen_site(invocation, options.schedule.report_file(), voice == Voice::full);
        return report(snapshot, voice);
    });
}

void write_script(Output& out, const Exercise& exercise) {
    if (exercise.script.empty()) throw UsageError(strfmt("exercise {} has no starting script", exercise.number));
    out.raw(exercise.script);
}

int run_train(const Invocation& invocation) {
    const TrainWords words = read_train_words(invocation);
    const StepOptions options = step_options(invocation);
    if (words.action == "check") {
        // Read once where a hang can be given up on, and then for use.
        required_in_time("the exercises", options.schedule.input(),
                         [&] { return load_exercises(invocation.environment).size(); });
        if (const auto path = invocation.text("from"); path && !path->starts_with("/dev/"))
            required_in_time(*path, options.schedule.input(), [&] { return load_snapshot(*path).hosts.size(); });
    }
    const std::vector<Exercise> exercises = load_exercises(invocation.environment);
    Output out = output_to(STDOUT_FILENO, invocation.environment);
    if (words.action == "list") {
        write_exercise_list(out, exercises);
    } else {
        const Exercise& exercise = find_exercise(exercises, words.exercise);
        if (words.action == "check")
            return check_exercise(invocation, options, exercise,
                                  &exercise == &exercises.back() ? nullptr : &exercise + 1);
        if (words.action == "show") write_exercise(out, exercise);
        if (words.action == "script") write_script(out, exercise);
        if (words.action == "hint") write_hints(out, exercise, words.hints);
    }
    out.flush();
    return 0;
}

}  // namespace

Command train_command() {
    std::vector<Option> options{
        {"answer", "TEXT", "Your answer, where the exercise asks a question"},
        {"from", "FILE", "Grade the step in this snapshot, as written by 'stepcheck --save'"},
        {"site", "NAME", "Take the reserved cores from this site's profile, or from the one in this file"},
    };
    options.push_back(image_option());
    for (const Option& option : probe_options()) {
        if (option.name != "save") options.push_back(option);
    }
    return {.name = "train",
            .summary = "List, show, hint at and grade exercises",
            .options = options,
            .arguments = "[list | show N | script N | hint N [COUNT] | check N]",
            .examples = {"stepcheck train", "stepcheck train show 5", "stepcheck train script 5 > exercise-5.sh",
                         "stepcheck train hint 5",
                         "srun -n8 -c7 --threads-per-core=1 --gpus-per-task=1 stepcheck train check 5"},
            .run = run_train};
}

}  // namespace stepcheck
