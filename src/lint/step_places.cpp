#include <algorithm>
#include <array>
#include <deque>

#include "base/cpu_set.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "base/version.h"
#include "derive/locality.h"
#include "derive/terms.h"
#include "lint/job.h"
#include "lint/option_set.h"
#include "lint/slurm_model.h"
#include "model/hardware.h"
#include "slurm/srun_line.h"

namespace stepcheck {
namespace {

using Kind = NoPlacement::Kind;
using Numbers = std::vector<int>;

int ceiling(int dividend, int divisor) { return (dividend + divisor - 1) / divisor; }

Fact<CpuSet> mask_in(const std::string& entry, bool is_map) {
    if (is_map)
        return to_int(entry) >= 0 && to_int(entry) < CpuSet::capacity ? Fact<CpuSet>(CpuSet{to_int(entry).value_or(0)})
                                                                      : not_probed();
    const std::string digits = to_lower(entry).substr(to_lower(entry).starts_with("0x") ? 2 : 0);
    CpuSet cpus;
    for (int i = 0; i < count_of(digits); ++i) {
        const auto digit = to_unsigned(digits.substr(digits.size() - 1 - i, 1), 16);
        if (!digit) return not_probed();
        for (int bit = 0; bit < 4; ++bit) {
            if ((*digit >> bit & 1U) != 0) cpus.insert(4 * i + bit);
        }
    }
    return cpus.empty() ? not_probed() : Fact<CpuSet>(cpus);
}

/// Works a node out. Cores are counted as Slurm counts them, and thread T of core C is the slot C * threads + T.
class NodeModel {
public:
    NodeModel(const ScriptJob& job, const StepShape& step, int tasks)
        : job_(job),
          step_(step),
          options_(step.options),
          hardware_(*job.site->node),
          tasks_(tasks),
          is_modern_(job.slurm >= Version{23, 11}),
          socket_size_(ceiling(count_of(hardware_.cores), job.rules->sockets.value_or(1))),
          job_cores_(cores_of(hardware_, job.cpus)) {
        const std::vector<std::string> levels = split(options_.text("distribution"), ':');
        if (levels.size() > 1 && levels[1] != "*") style_ = levels[1];
    }

    /// Throws NoPlacement.
    NodePlaces places() const {
        const Numbers gpus = step_gpus();
        const Numbers cores = step_cores(gpus);
        NodePlaces node{cpus_of(cores), count_of(gpus),
                        mapped(masks(cores), [](const CpuSet& cpus) { return TaskPlace{cpus}; })};
        bind_gpus(node.tasks, gpus);
        return node;
    }

private:
    CpuSet cpus_of(const Numbers& cores) const {
        CpuSet cpus;
        for (const int core : cores) cpus |= hardware_.cores[core];
        return cpus;
    }

    /// Slurm ties a GPU to whole sockets.
    bool is_near(int core, int gpu) const {
        return any(cores_of(hardware_, hardware_.gpus[gpu].nearest_cpus),
                   [&](int wired) { return wired / socket_size_ == core / socket_size_; });
    }

    /// A step takes the GPUs with the lowest numbers.
    Numbers step_gpus() const {
        if (options_.text("gres") == "none") return {};
        const OptionSet& asked = options_.asks_for_gpus() ? options_ : job_.options;
        const int all_gpus = count_of(hardware_.gpus);
        const long for_tasks = long{asked.count("gpus-per-task").value_or(0)} * tasks_;
        long count = all_gpus;
        if (asked.gpus_a_node() > 0) {
            count = asked.gpus_a_node().value_or(0);
        } else if (for_tasks > 0) {
            count = for_tasks;
        } else if (asked.has("ntasks-per-gpu")) {
            count = tasks_ / asked.count("ntasks-per-gpu").value_or(1);
        } else if (asked.has("gpus")) {
            count = ceiling(asked.count("gpus").value_or(0), step_.nodes);
            if (count < all_gpus && step_.nodes > 1)
                throw NoPlacement{Kind::unknown, "--gpus does not say how many GPUs each node has"};
        }
        const long most = std::max({count, for_tasks, long{ceiling(asked.count("gpus").value_or(0), step_.nodes)}});
        if (most > all_gpus)
            throw NoPlacement{Kind::refused,
                              strfmt("the step asks for {} GPUs on a node, which has {}", most, all_gpus),
                              "ask for fewer GPUs for each task or node"};
        return numbers_below(static_cast<int>(count));
    }

    /// The items in the order in which tasks get them: `chunk` from each socket in turn. An item is a core times
    /// `scale`, and less than one more.
    Numbers dealt(const Numbers& items, int scale, const std::string& style, int chunk) const {
        if (style == "block") return items;
        std::vector<std::deque<int>> sockets(job_.rules->sockets.value_or(1));
        for (const int item : items) sockets[item / scale / socket_size_].push_back(item);
        Numbers order;
        for (std::size_t at = 0; order.size() < items.size(); at = (at + 1) % sockets.size()) {
            for (int taken = 0; taken < (style == "fcyclic" ? 1 : chunk) && order.size() < items.size(); ++taken) {
                while (sockets[at].empty()) at = (at + 1) % sockets.size();
                order.push_back(sockets[at].front());
                sockets[at].pop_front();
            }
        }
        return order;
    }

    /// Without -c a step has all cores. With it just enough, and those near its GPUs first.
    Numbers step_cores(const Numbers& gpus) const {
        const int each = options_.count("cpus-per-task").value_or(1);
        const int threads = step_.threads;
        const auto refuse = [&] {
            throw NoPlacement{Kind::refused,
                              strfmt("the step asks for {} x {} CPUs on a node, and the job has {}", tasks_, each,
                                     count_of(job_cores_) * threads),
                              tasks_ <= count_of(job_cores_) * threads
                                  ? strfmt("write -c{}", count_of(job_cores_) / tasks_ * threads)
                                  : "start fewer tasks"};
        };
        if (long{tasks_} * each > long{count_of(job_cores_)} * threads) refuse();
        if (!options_.has("cpus-per-task")) return job_cores_;
        const int count =
            !is_modern_ && each > threads ? tasks_ * ceiling(each, threads) : ceiling(tasks_ * each, threads);
        if (count > count_of(job_cores_)) refuse();
        const int chunk = is_modern_ ? ceiling(count, tasks_) : count >= tasks_ ? count / tasks_ : count;
        const Numbers near =
            filtered(job_cores_, [&](int core) { return any(gpus, [&](int gpu) { return is_near(core, gpu); }); });
        Numbers chosen =
            flattened<int>({dealt(near, 1, style_, chunk), dealt(without(job_cores_, near), 1, style_, chunk)});
        chosen.resize(count);
        return sorted_set(chosen);
    }

    std::vector<CpuSet> listed_masks(const std::string& binding, const CpuSet& allowed) const {
        std::vector<CpuSet> listed;
        CpuSet named;  // srun refuses an entry that no task would get, too.
        for (const std::string& entry : split_at_any(binding.substr(binding.find(':') + 1), ",")) {
            const std::size_t star = entry.find('*');
            const Fact<CpuSet> cpus = mask_in(entry.substr(0, star), binding.starts_with("map"));
            if (!cpus) throw NoPlacement{Kind::unknown, strfmt("--cpu-bind has the entry '{}'", shorten(entry, 40))};
            const int times =
                star == std::string::npos ? 1 : std::clamp(to_int(entry.substr(star + 1)).value_or(1), 1, tasks_);
            named |= *cpus;
            if (count_of(listed) < tasks_) listed.insert(listed.end(), times, *cpus);
        }
        if (listed.empty()) throw NoPlacement{Kind::unknown, "--cpu-bind has an empty list"};
        std::vector<CpuSet> masks =
            mapped(numbers_below(tasks_), [&](int task) { return listed[task % listed.size()]; });

        if (const CpuSet outside = named - job_.cpus; !outside.empty()) {
            const CpuSet reserved = outside & all_cpus(hardware_);
            throw NoPlacement{
                Kind::mask_outside,
                reserved.empty()
                    ? strfmt("the binding names CPU {}, which the node does not have, so srun will refuse the step",
                             outside.first())
                    : strfmt("the binding names {}, which {} reserves, so srun will refuse the step",
                             core_words(hardware_, reserved), job_.site->title),
                mended(masks)};
        }
        if (!allowed.contains(named))
            throw NoPlacement{Kind::mask_outside,
                              strfmt("with {} CPUs a task the step gets only {}, and the binding names others, so srun "
                                     "will refuse the step",
                                     options_.text("cpus-per-task"), core_words(hardware_, allowed)),
                              count_of(job_cores_) % tasks_ == 0
                                  ? strfmt("write -c{}", count_of(job_cores_) / tasks_ * step_.threads)
                                  : "remove --cpus-per-task from the header and the srun line"};
        return masks;
    }

    /// Each mask without the reserved cores, or else on the next core that no task has.
    std::string mended(std::vector<CpuSet> masks) const {
        CpuSet free = job_.cpus;
        for (const CpuSet& mask : masks) free -= whole_cores(hardware_, mask);
        for (CpuSet& mask : masks) {
            if (mask.intersects(job_.cpus) || free.contains(mask.first() + 1)) {
                mask = mask.intersects(job_.cpus) ? mask & job_.cpus : CpuSet{mask.first() + 1};
            } else {
                return "";
            }
        }
        return "write " + cpu_bind_option(masks);
    }

    /// Unasked, srun binds only where the tasks' CPUs are as many as the step's threads, cores or sockets.
    std::string automatic_binding(const Numbers& cores, int cpus) const {
        const Numbers sockets = sorted_set(mapped(cores, [&](int core) { return core / socket_size_; }));
        if (cpus == count_of(sockets) && count_of(cores) == count_of(sockets) * socket_size_) return "sockets";
        return cpus == count_of(cores) ? "cores" : cpus == cpus_of(cores).size() ? "threads" : "none";
    }

    std::vector<CpuSet> masks(const Numbers& cores) const {
        const CpuSet allowed = cpus_of(cores);
        const int each = options_.count("cpus-per-task").value_or(1);
        std::string binding =
            options_.has("cpu-bind") ? options_.text("cpu-bind") : automatic_binding(cores, tasks_ * each);
        if (binding.starts_with("map_cpu:") || binding.starts_with("mask_cpu:")) return listed_masks(binding, allowed);
        if (binding == "none" || binding == "no") return {static_cast<std::size_t>(tasks_), allowed};
        if (!binding.ends_with('s')) binding += 's';
        if (binding != "threads" && binding != "cores" && binding != "sockets")
            throw NoPlacement{Kind::unknown, "--cpu-bind is " + shorten(options_.text("cpu-bind"), 40)};
        const int threads = step_.threads;
        const Numbers slots = flattened(mapped(cores, [&](int core) {
            return mapped(numbers_below(threads), [&](int thread) { return core * threads + thread; });
        }));
        const int stride = each + (binding == "cores" && threads == 2 ? each % 2 : 0);
        if (tasks_ * stride > count_of(slots))
            throw NoPlacement{Kind::unknown, "its tasks do not fit once each has whole cores"};
        const Numbers order = dealt(slots, threads, style_ == "fcyclic" && each == 1 ? "cyclic" : style_, stride);
        return mapped(numbers_below(tasks_), [&](int task) {
            CpuSet mask;
            for (int i = 0; i < each; ++i) {
                const int slot = order[task * stride + i];
                const int core = slot / threads;
                if (binding == "threads") mask.insert(hardware_.cores[core].members().at(slot % threads));
                if (binding == "cores") mask |= hardware_.cores[core];
                if (binding == "sockets")
                    mask |= cpus_of(
                        filtered(cores, [&](int other) { return other / socket_size_ == core / socket_size_; }));
            }
            return mask;
        });
    }

    static Numbers listed_gpus(const std::string& kind, const std::string& list, int task, const Numbers& gpus) {
        const std::vector<std::string> entries = split(list, ',');
        const std::string entry = entries.empty() ? "" : entries[task % entries.size()];
        const Fact<CpuSet> named = mask_in(entry, kind == "map_gpu");
        if (!named) throw NoPlacement{Kind::unknown, strfmt("--gpu-bind has the entry '{}'", shorten(entry, 40))};
        return filtered(gpus, [&](int gpu) { return named->contains(gpu); });
    }

    void bind_gpus(std::vector<TaskPlace>& tasks, const Numbers& gpus) const {
        std::string binding = step_.gpu_binding();
        if ((tasks_ == 1 && job_.slurm < Version{25, 11}) ||
            !(options_.asks_for_gpus() || job_.options.asks_for_gpus()) || gpus.empty())
            binding = "";
        const std::string kind = binding.substr(0, binding.find(':'));
        const std::string list = binding.substr(std::min(kind.size() + 1, binding.size()));
        const int count = std::clamp(to_int(list).value_or(1), 1, 1024);
        Numbers free = flattened(std::vector<Numbers>(kind == "single" ? count : 1, gpus));
        for (int task = 0; task < tasks_; ++task) {
            const Numbers cores = cores_of(hardware_, tasks[task].cpus);
            const Numbers near = kind.empty() ? gpus : filtered(gpus, [&](int gpu) {
                return any(cores, [&](int core) { return is_near(core, gpu); });
            });
            Numbers own;
            if (kind.empty() || kind == "none") {
                // Slurm 22.05 then sets no variable, and only a cgroup hides the others.
                own = kind == "none" && !is_modern_ && !job_.rules->confines_devices
                          ? numbers_below(count_of(hardware_.gpus))
                          : gpus;
            } else if (is_modern_ && (kind == "single" || kind == "per_task")) {
                sort_by(free, [&](int gpu) { return std::pair(!has(near, gpu), gpu); });
                const auto taken = free.begin() + std::min(kind == "single" ? 1 : count, count_of(free));
                own = sorted_set(Numbers(free.begin(), taken));
                free.erase(free.begin(), taken);
                if (own.empty() && kind == "single") own = {gpus[task % gpus.size()]};
            } else if (kind == "closest" || kind == "single") {
                own = kind == "closest" || near.empty() ? near : Numbers{near[task / count % near.size()]};
            } else if (kind == "per_task") {
                own = filtered(gpus, [&](int gpu) { return gpu / count == task; });
            } else if (kind == "map_gpu" || kind == "mask_gpu") {
                own = listed_gpus(kind, list, task, gpus);
            } else {
                throw NoPlacement{Kind::unknown, "--gpu-bind is " + shorten(binding, 40)};
            }
            tasks[task].gcds = own.empty() && !gpus.empty() ? Numbers{gpus.front()} : own;
        }
    }

    const ScriptJob& job_;
    const StepShape& step_;
    const OptionSet& options_;
    const Hardware& hardware_;
    int tasks_;
    bool is_modern_;  // The releases between those that were run are placed by Slurm's change log.
    int socket_size_;
    Numbers job_cores_;
    std::string style_ = "cyclic";  // How a node's tasks are spread over its sockets.
};

}  // namespace

tl::expected<NodePlaces, NoPlacement> place_tasks(const ScriptJob& job, const StepShape& step, int tasks) {
    const OptionSet& options = step.options;
    for (const char* const name :
         {"overcommit", "cpus-per-gpu", "ntasks-per-core", "ntasks-per-socket", "gpus-per-socket", "tres-per-task",
          "tres-bind", "multi-prog", "exclusive", "extra-node-info", "cores-per-socket", "sockets-per-node",
          "accel-bind", "task-prolog"}) {
        if (options.has(name) || (job.options.has(name) && std::string_view(name) != "exclusive"))
            return tl::unexpected(NoPlacement{Kind::unknown, strfmt("the model has no --{}", name)});
    }
    if (options.has("exact") && !options.has("cpus-per-task"))
        return tl::unexpected(NoPlacement{Kind::unknown, "the model has no --exact without -c"});
    if (options.has("hint") && options.text("hint") != "nomultithread")
        return tl::unexpected(
            NoPlacement{Kind::unknown, "the model has no --hint=" + shorten(options.text("hint"), 40)});
    const auto is_modelled = [](const std::string& level) {
        return has(std::array{"block", "cyclic", "fcyclic", "*"}, level);
    };
    if (!all(split(options.text("distribution"), ':'), is_modelled))
        return tl::unexpected(
            NoPlacement{Kind::unknown, "the model has no --distribution=" + shorten(options.text("distribution"), 40)});
    try {
        return NodeModel(job, step, tasks).places();
    } catch (const NoPlacement& none) {
        return tl::unexpected(none);
    }
}

}  // namespace stepcheck
