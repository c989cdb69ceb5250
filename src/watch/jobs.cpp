#include "watch/jobs.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "base/version.h"
#include "os/child.h"
#include "os/deadline.h"
#include "os/files.h"
#include "slurm/records.h"
#include "slurm/releases.h"
#include "slurm/srun_line.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

constexpr std::size_t most_watched_jobs = 16;

std::string only_job(const Controller& controller, const Deadline& deadline) {
    const std::vector<Controller::OwnJob> jobs = controller.own_jobs(deadline);
    const auto running = filtered(jobs, [](const auto& job) { return job.is_running; });
    if (jobs.empty())
        throw InputError("you have no job in the queue\nto watch a command here: stepcheck watch -- COMMAND");
    // Of a heterogeneous job, the leader stands for all.
    const auto names =
        without_repeats(mapped(running, [](const auto& job) { return job.name.substr(0, job.name.find('+')); }));
    if (names.size() <= 1) return names.empty() ? jobs.front().id : names.front();
    throw InputError(strfmt("you have {} running jobs: {}\nname one, as in: stepcheck watch {}", names.size(),
                            shorten_list(join(names, ","), 200, names.size()), names.front()));
}

[[noreturn]] void refuse_state(const JobRecord& job) {
    if (job.state == "PENDING")
        throw InputError(strfmt("job {} has not started; it waits in the queue (reason: {})", job.name, job.reason));
    if (job.state == "CONFIGURING")
        throw InputError(strfmt("job {} has not started; its nodes are being set up", job.name));
    if (job.state == "SUSPENDED") throw InputError(strfmt("job {} is suspended, so nothing of it runs", job.name));
    throw InputError(
        strfmt("job {} has ended ({})\nto read its output: stepcheck explain --log FILE", job.name, job.state));
}

std::string answer_of(Child& child, const std::string& name, const Deadline& deadline) {
    const Ending ending = child.finish(deadline);
    std::string answer = child.output(64 * mebibyte);
    if (ending.succeeded() || contains(answer, "Invalid job id") || contains(answer, "not found")) return answer;
    if (ending.kind == Ending::Kind::not_started)
        throw InputError(
            strfmt("{} {}, so no Slurm job can be watched from here\nto watch a command: stepcheck watch -- COMMAND",
                   name, ending.describe()));
    throw InputError(strfmt("{} {}\n{}", name, ending.describe(), shorten(trim(answer), 500)));
}

}  // namespace

std::string Controller::ask(const std::vector<std::string>& command, const Deadline& deadline) const {
    Child child = Child::spawn(command, environment_);
    return answer_of(child, command.front(), deadline);
}

std::vector<JobRecord> Controller::jobs(const std::string& id, const Deadline& deadline) const {
    return parse_jobs(ask({"scontrol", "--details", "--oneliner", "show", "job", id}, deadline));
}

std::vector<StepRecord> Controller::steps(const JobRecord& job, const Deadline& deadline) const {
    // The elements of an array have their steps under their other name.
    std::vector<StepRecord> steps = parse_steps(ask({"scontrol", "--oneliner", "show", "step", job.id}, deadline));
    std::erase_if(steps, [&](const StepRecord& step) {
        return !step.id.starts_with(job.id + ".") && !step.id.starts_with(job.name + ".");
    });
    for (StepRecord& step : steps) step.id = job.id + step.id.substr(step.id.find('.'));
    return steps;
}

std::vector<Controller::OwnJob> Controller::own_jobs(const Deadline& deadline) const {
    std::vector<OwnJob> jobs;
    const Words command{"squeue", "--me", "--all", "--noheader",
                        "--Format=JobID:|,JobArrayID:|,State:|,AllocNodes:|,AllocSID:"};
    for (const std::string& line : split(ask(command, deadline), '\n')) {
        const std::vector<std::string> cells = split(trim(line), '|');
        if (cells.size() == 5) jobs.push_back({cells[0], cells[1], cells[2] == "RUNNING", cells[3] + ":" + cells[4]});
    }
    return jobs;
}

NetworkQuestion::NetworkQuestion(const Environment& environment)
    : scontrol_(Child::spawn({"scontrol", "show", "config"}, without_slurm_options(environment))) {}

bool NetworkQuestion::answer(const Deadline& deadline) {
    const std::vector<std::string> words = split_at_any(answer_of(scontrol_, "scontrol", deadline), " =\n");
    const auto value_of = [&](const char* name) {
        const auto word = std::ranges::find(words, name);
        return words.end() - word > 1 ? word[1] : "";
    };
    return contains(value_of("SwitchType"), "hpe_slingshot") &&
           has_no_vni(Version::parse(value_of("SLURM_VERSION")).value_or(Version{}));
}

WatchTarget find_watch_target(const std::optional<std::string>& name, const Environment& environment,
                              const Deadline& deadline) {
    const Controller controller(environment);
    std::string id = name.value_or(slurm_job_id(environment));
    if (!name && id.empty()) id = only_job(controller, deadline);
    const std::size_t dot = std::min(id.find('.'), id.size());
    WatchTarget target{{}, id.substr(std::min(dot + 1, id.size()))};
    id.erase(dot);
    if (id.empty() || id.find_first_not_of("0123456789_+") != std::string::npos || !to_unsigned(id.substr(0, 1)))
        throw UsageError(strfmt("'{}' is no job number, such as 4711 or 4711_3\nto watch a command, put -- before it",
                                shorten(name.value_or(id), 60)));

    std::vector<JobRecord> jobs = controller.jobs(id, deadline);
    // The last element of an array has the array's own number.
    if (!name)
        std::erase_if(jobs, [&](const JobRecord& job) { return job.id != id && job.name != id && !job.component; });
    if (jobs.empty())
        throw InputError(
            strfmt("Slurm does not know job {}: it has ended, it is another user's, or the number is wrong", id));
    if (jobs.front().user != static_cast<int>(::getuid()))
        throw InputError(strfmt("job {} belongs to {}, and only its owner can watch it", id, jobs.front().owner));
    target.jobs = filtered(jobs, [](const JobRecord& job) { return job.state == "RUNNING"; });
    const JobRecord* const waiting = find_by(jobs, &JobRecord::state, "PENDING");
    if (target.jobs.empty()) refuse_state(waiting != nullptr ? *waiting : jobs.front());
    if (target.jobs.size() > most_watched_jobs && !target.jobs.front().component)
        throw InputError(strfmt(
            "array {} has {} running elements, and at most {} are watched at once\nname one, as in: stepcheck watch {}",
            id, target.jobs.size(), most_watched_jobs, target.jobs.front().name));
    sort_by(target.jobs, [](const JobRecord& job) { return std::pair(job.name.size(), job.name); });
    return target;
}

}  // namespace stepcheck
