#include "watch/node/processes.h"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "model/site.h"
#include "os/child.h"
#include "os/deadline.h"
#include "os/files.h"
#include "probe/process/launcher.h"
#include "probe/target.h"
#include "slurm/records.h"

namespace stepcheck {
namespace {

/// Reads what changes in a process. False if it has ended, or if its number is another's now.
bool update(Process& process) {
    static const auto tick = 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK));
    const std::string status = Target{.process = process.id}.process_file("stat");
    const std::size_t name = status.find('(');
    const std::size_t rest = status.rfind(')');
    const std::vector<std::string> fields = split(status.substr(rest + 1), ' ');
    // By their numbers in proc(5).
    const auto field = [&](std::size_t number) { return number - 2 < fields.size() ? fields[number - 2] : ""; };
    const auto seconds = [&](std::size_t number) {
        return static_cast<double>(to_unsigned(field(number)).value_or(0)) * tick;
    };
    if (rest == std::string::npos || field(3) == "Z" || (process.started != 0 && process.started != seconds(22)))
        return false;
    process.name = status.substr(name + 1, rest - name - 1);
    process.image = field(26) + " " + field(28);  // Where its code and its stack start.
    process.waits_for_disk = field(3) == "D";
    process.parent = to_int(field(4)).value_or(0);
    process.cpu_seconds = seconds(14) + seconds(15);
    process.threads = to_int(field(20)).value_or(1);
    process.started = seconds(22);
    return true;
}

bool belongs_to_this_user(int id) {
    struct stat status {};
    return ::stat(strfmt("/proc/{}", id).c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

std::string family_part(const Task& task) { return strfmt("/{} {} of {}", task.launcher, task.rank, task.size); }

}  // namespace

double uptime_seconds() {
    timespec now{};
    ::clock_gettime(CLOCK_BOOTTIME, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// A process stays in its family unless its variables are a launcher's that give it another rank. Those of a process in
/// an image, or of one that has set its title, may say nothing.
void ProcessTable::identify(Process& process) const {
    const Target target = Target::of_process(process.id);
    const std::string file = read_link(strfmt("/proc/{}/exe", process.id)).value_or(process.name);
    process.program = base_name(replace_all(file, " (deleted)", ""));
    process.local_rank = target.variables.number("LOCAL_RANK");
    if (target.variables.has(watcher_variable)) process.family.clear();
    Task task = read_task(target);
    if (process.family.empty() || task.launcher == Launcher::none) return;
    if (task.launcher == process.task.launcher &&
        (task.launcher == Launcher::srun || family_part(task) == family_part(process.task))) {
        if (process.task.size == 0) process.task = task;
        return;
    }
    // Under --cleanenv its own variables do not tell of srun.
    if (process.task.launcher == Launcher::srun) task.enclosing_tasks = process.task.local_size.value_or(1);
    process.family += family_part(task);
    process.task = std::move(task);
}

void ProcessTable::adopt_descendants(Processes& found) {
    for (std::size_t left = 0; left != found.size();) {
        left = found.size();
        std::erase_if(found, [&](const auto& entry) {
            const auto parent = followed_.find(entry.second.parent);
            if (parent == followed_.end()) return false;
            Process& process = followed_.insert(entry).first->second;
            std::tie(process.step, process.task, process.family) =
                std::tie(parent->second.step, parent->second.task, parent->second.family);
            identify(process);
            return true;
        });
    }
}

/// Takes in the processes that have no parent in the scope, and yet belong to it.
void ProcessTable::adopt_listed(Processes& found) {
    std::vector<ListedProcess> listed{{scope_.root, "", std::nullopt, 0}};
    if (!scope_.job.empty()) {
        Child scontrol = Child::spawn({"scontrol", "listpids", scope_.job}, environment_);
        const Ending ending = scontrol.finish(Deadline::after(Seconds{20}));
        listed = parse_process_list(scontrol.output(16 * mebibyte));
        if (listed.empty())
            throw InputError(strfmt("scontrol listpids {}: {}", ending.describe(), trim(scontrol.output(200))));
    }
    std::erase_if(listed, [&](const ListedProcess& one) { return !found.contains(one.id); });
    for (const ListedProcess& one : listed) {
        if (find_by(listed, &ListedProcess::id, found.at(one.id).parent) != nullptr) continue;
        Process& process = followed_[one.id] = found.at(one.id);
        process.step = one.step;
        process.family = "step " + one.step;
        if (one.rank) {
            process.task.launcher = Launcher::srun;
            process.task.rank = *one.rank;
            process.task.size = 0;
            process.task.local_id = one.local_id;
            process.family += family_part(process.task);
        }
        identify(process);
    }
    std::erase_if(found, [&](const auto& entry) { return followed_.contains(entry.first); });
}

void ProcessTable::find_new(const std::vector<int>& ids) {
    // A task is root's for a moment, and Slurm lists it a moment later. So one that is new is considered twice.
    constexpr int most_looks = 2;
    const int first_count = looks_.empty() ? most_looks - 1 : 0;
    std::unordered_map<int, int> looks;
    Processes found;
    for (const int id : ids) {
        if (followed_.contains(id)) continue;
        const auto earlier = looks_.find(id);
        const int count = earlier == looks_.end() ? first_count : earlier->second;
        looks[id] = std::min(count + 1, most_looks);
        if (count == most_looks || !belongs_to_this_user(id)) continue;
        own_.insert(id);
        if (Process process{id}; update(process)) found[id] = process;
    }
    looks_ = std::move(looks);
    std::erase_if(own_, [&](int id) { return !looks_.contains(id); });
    adopt_descendants(found);
    if (found.empty()) return;
    adopt_listed(found);
    adopt_descendants(found);
}

const Processes& ProcessTable::refresh() {
    for (auto entry = followed_.begin(); entry != followed_.end();) {
        Process& process = entry->second;
        const std::string image = process.image + process.name;
        const bool is_there = update(process);
        if (is_there && image != process.image + process.name) identify(process);
        entry = is_there ? std::next(entry) : followed_.erase(entry);
    }
    find_new(numbered_entries("/proc"));
    return followed_;
}

}  // namespace stepcheck
