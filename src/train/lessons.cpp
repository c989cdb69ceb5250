#include "train/lessons.h"

#include "base/format.h"

namespace stepcheck {
namespace {

/// Fills paragraphs anew, and leaves indented lines, which are commands, as they are.
void write_prose(Output& out, const std::string& text) {
    std::vector<std::string> lines;
    const auto end_paragraph = [&] {
        if (!lines.empty()) out.paragraph({}, join(std::exchange(lines, {}), " "), 0);
    };
    for (const std::string& line : split(trim(text), '\n')) {
        if (line.empty() || line.starts_with(' ')) {
            end_paragraph();
            out.line(line);
        } else {
            lines.push_back(line);
        }
    }
    end_paragraph();
}

void write_exercise_title(Output& out, const Exercise& exercise) {
    out.line(strfmt("Exercise {}: {}", exercise.number, exercise.title), Style::bold);
    out.line();
}

void write_result(Output& out, const GoalResult& result) {
    constexpr std::size_t indent = 11;
    const Span verdict = result.reached()   ? Span{"  reached  ", Style::good}
                         : result.shortfall ? Span{"  MISSED   ", Style::warning}
                                            : Span{"  UNKNOWN  ", Style::warning};
    out.paragraph({verdict}, result.statement, indent);
    if (result.reached()) return;
    out.paragraph({{std::string(indent, ' ') + "- "}},
                  result.shortfall ? *result.shortfall : result.shortfall.error().reason, indent + 2);
}

void write_pass(Output& out, const Exercise& exercise, const Exercise* next) {
    out.line("Passed.", Style::good);
    write_prose(out, exercise.lesson);
    if (next != nullptr) out.line(strfmt("Next: stepcheck train show {}", next->number), Style::dim);
}

void write_miss(Output& out, const Exercise& exercise, const Grade& grade) {
    const auto reached = indices_where(grade.results, [](const GoalResult& result) { return result.reached(); });
    out.line(strfmt("Not yet: {} of {} reached.", reached.size(), counted(count_of(grade.results), "goal")),
             Style::warning);
    if (!exercise.hints.empty()) out.line(strfmt("For a hint: stepcheck train hint {}", exercise.number), Style::dim);
}

}  // namespace

void write_exercise_list(Output& out, const std::vector<Exercise>& exercises) {
    out.table({">N", "NAME", "EXERCISE"}, mapped(exercises, [](const Exercise& exercise) {
                  return std::vector<Span>{{std::to_string(exercise.number)}, {exercise.name}, {exercise.title}};
              }));
    out.line();
    out.line(strfmt("Begin with: stepcheck train show {}", exercises.front().number), Style::dim);
}

void write_exercise(Output& out, const Exercise& exercise) {
    write_exercise_title(out, exercise);
    write_prose(out, exercise.task);
    out.line();
    out.line("Goals", Style::bold);
    for (const Goal& goal : goals_of(exercise.aim)) out.paragraph({{"  - "}}, goal.statement, 4);
    out.line();
    const int number = exercise.number;
    if (exercise.script.empty()) {
        out.line("Add your options to", Style::bold);
        out.line(strfmt("  srun stepcheck train check {}", number));
    } else {
        out.line("Take the starting script, run it, and change it until it passes", Style::bold);
        out.line(strfmt("  stepcheck train script {0} > exercise-{0}.sh", number));
        out.line(strfmt("  sbatch --wait --output=exercise-{0}.out exercise-{0}.sh; cat exercise-{0}.out", number));
    }
    if (exercise.hints.empty() && exercise.reading.empty()) return;
    out.line();
    out.line("Help", Style::bold);
    if (!exercise.hints.empty()) out.line(strfmt("  stepcheck train hint {}", number));
    for (const std::string& page : exercise.reading) out.line("  stepcheck explain " + page);
}

void write_hints(Output& out, const Exercise& exercise, int count) {
    const int total = count_of(exercise.hints);
    if (total == 0) out.line(strfmt("Exercise {} has no hints.", exercise.number));
    for (int i = 0; i < std::min(count, total); ++i)
        out.paragraph({{strfmt("Hint {} of {}: ", i + 1, total), Style::bold}}, exercise.hints[i], 2);
    if (count < total)
        out.line(strfmt("For another: stepcheck train hint {} {}", exercise.number, count + 1), Style::dim);
}

void write_grade(Output& out, const Exercise& exercise, const Grade& grade, const Step& step, const Exercise* next) {
    write_exercise_title(out, exercise);
    for (const GoalResult& result : grade.results) write_result(out, result);
    if (!grade.misfit.empty()) {
        out.paragraph({}, strfmt("This exercise does not fit {}.", grade.misfit), 0);
    } else {
        out.line();
        if (!step.whole_job) out.line("Without MPI the nodes cannot be gathered, so this grade is of one node.");
        grade.passed() ? write_pass(out, exercise, next) : write_miss(out, exercise, grade);
    }
    if (!grade.passed() && step.launcher == Launcher::none) {
        out.line(strfmt("No launcher started this. To reach a compute node: srun OPTIONS stepcheck train check {}",
                        exercise.number));
    }
}

}  // namespace stepcheck
