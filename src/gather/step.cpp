#include "gather/step.h"

#include "gather/by_folder.h"
#include "gather/in_image.h"
#include "gather/in_time.h"
#include "gather/meeting.h"
#include "gather/mpi_relay.h"
#include "probe/runtime/gpu_runtime.h"
#include "probe/runtime/libraries.h"
#include "probe/runtime/openmp.h"
#include "probe/software/image.h"

namespace stepcheck {
namespace {

/// One rank's way through a step, in the order of its methods.
class Supervisor {
public:
    Supervisor(const Environment& environment, const CpuSet& cpus, const StepOptions& options)
        : target_{without_host_modules(environment)},
          options_(options),
          task_(options.task),
          schedule_(options.schedule),
          own_(start_report(target_, cpus, task_)),
          image_(find_image_in_time()),
          libraries_(image_ ? Libraries{} : choose_libraries_in_time()),
          meeting_(task_.key, task_.local_size),
          mpi_(environment, task_, libraries_.mpi, why_no_mpi_, options.exercise != nullptr),
          openmp_(environment, options.wants_instants) {
        const auto software_of = meeting_.is_leader() ? std::optional(options.origin) : std::nullopt;
        if (image_) {
            in_image_.emplace(target_, *image_, options.app, software_of, schedule_.workers());
        } else {
            gpu_.emplace(environment, libraries_.gpu);
        }
        if (meeting_.is_leader()) node_.emplace(target_, libraries_.app, image_ ? std::nullopt : software_of);
        if (meeting_.is_leader() && needs_folder()) post_.emplace(environment, task_, schedule_);
    }

    void probe() {
        own_.thread_cpus = openmp_.finish(own_.rank, schedule_.workers());
        if (gpu_) gpu_->finish(own_.rank, schedule_.workers());
        if (in_image_) images_software_ = in_image_->finish(own_.rank, schedule_.workers());
        if (node_) node_->finish(own_.rank, schedule_.workers(), images_software_);
        mpi_.finish(own_.rank, schedule_.workers());
        own_.number = mpi_.rank().value_or(task_.rank);
        if (options_.exercise) options_.exercise(mpi_, own_, libraries_.gpu);
    }

    /// The node's snapshot in its leader, and an empty one in the others.
    Snapshot gather_node() {
        constexpr int rounds = 2;
        for (int round = 0; round < rounds; ++round) {
            if (round > 0) {
                const auto rest = task_.local_size ? std::optional(*task_.local_size - 1) : std::nullopt;
                meeting_ = Meeting(task_.key + "/again", rest);
            }
            if (meeting_.is_leader()) return lead(round);
            if (meeting_.ask({pack(own_)}, schedule_.leader_reply(round))) break;
        }
        return {};
    }

    Snapshot gather_job(Snapshot part) {
        Worker* const worker = mpi_.running();
        bool gathered = false;
        if (worker != nullptr && mpi_.rank()) {
            MpiRelay relay(*worker);
            part = gather_over_tree(relay, own_.number, world_size(), std::move(part), schedule_);
            gathered = own_.number == 0 && !worker->failure();
            ends_step_ = gathered && part.rank_count() < world_size();
        }
        std::string why_apart;
        if (needs_folder() && !part.hosts.empty()) {
            if (!post_) post_.emplace(target_.variables, task_, schedule_);
            Fact<Snapshot> whole = post_->exchange(part);
            gathered = whole.has_value();
            if (whole) part = std::move(*whole);
            if (!whole) why_apart = whole.error().reason;
        }
        if (!ends_step_) mpi_.finalize();
        part.origin = options_.origin;
        part.tests_transfers = options_.exercise != nullptr;
        part.step = options_.step;
        part.step.why_apart = why_apart;
        if (part.step.size == 0 && mpi_.rank()) part.step.size = world_size();
        part.step.whole_job = gathered || part.step.nodes == 1;
        return part;
    }

    Voice voice(const Snapshot& snapshot) const {
        if (snapshot.step.whole_job || task_.node_index == 0) return Voice::full;
        if (!mpi_.attempted() && (options_.every_node_speaks || task_.node_index < most_nodes_to_speak)) {
            return Voice::full;
        }
        return task_.node_index < most_nodes_to_speak ? Voice::faults_only : Voice::silent;
    }

    void leave() {
        // The launcher would wait for ever for ranks that are frozen.
        if (ends_step_) mpi_.running()->process().channel().send({"abort"});
        mpi_.wait(schedule_.end());
        // A launcher may end the step when a rank leaves without having finalized MPI, so the report must be out.
        if (!mpi_.attempted() || mpi_.running() != nullptr) return;
        meeting_.wait_for_end(schedule_.end());
        const bool mpi_hung = any(own_.rank.failures, [](const auto& f) { return f.is_waiting_for_others(); });
        if (mpi_hung && task_.node_index != 0) wait_until_ready({}, schedule_.leader_reply(0));
    }

    /// When a rank leaves without having finalized MPI, Hydra ends the others and may forget their statuses.
    bool status_stands_for_step() {
        return task_.launcher == Launcher::mpiexec && mpi_.attempted() && mpi_.running() == nullptr;
    }

    /// mpirun follows SIGTERM with SIGKILL as soon as any rank exits, which would be before the report is out.
    void linger() const {
        if (task_.launcher == Launcher::mpirun) wait_until_ready({}, schedule_.end());
    }

private:
    bool needs_folder() const {
        return options_.uses_mpi && options_.origin == Origin::probed && !mpi_.attempted() &&
               options_.step.nodes != 1 && task_.size > 1;
    }

    std::optional<Image> find_image_in_time() const {
        if (!options_.image) return std::nullopt;
        return required_in_time("--image " + *options_.image, schedule_.input(),
                                [&] { return find_image(target_, *options_.image); });
    }

    int world_size() const { return own_.rank.mpi.world_size.value_or(1); }

    /// If the program cannot be read in time, the environment's libraries are taken. If those cannot, MPI stays off.
    Libraries choose_libraries_in_time() {
        const auto choose = [&](const std::optional<std::string>& app, int attempt) {
            return in_time(schedule_.libraries(attempt),
                           [&] { return choose_libraries(target_, app, options_.uses_mpi); });
        };
        auto libraries = choose(options_.app, 0);
        if (libraries) return *libraries;
        own_.rank.failures.push_back(libraries.error());
        if (options_.app) libraries = choose(std::nullopt, 1);
        if (!libraries) {
            why_no_mpi_ = "the search for its library " + libraries.error().how;
            libraries = Libraries{std::nullopt, choose_gpu_runtime(target_, std::nullopt), {}};
        }
        if (options_.app) libraries->app.emplace().path = *options_.app;
        return *libraries;
    }

    Snapshot lead(int round) {
        if (!node_) {
            node_.emplace(target_, libraries_.app, image_ ? std::nullopt : std::optional(options_.origin))
                .finish(own_.rank, schedule_.meeting(round), images_software_);
        }
        // Each rank joins before it starts MPI, so after MPI_Init nobody is still to come. One that comes all the same
        // leads a meeting of its own, and the parts are put together later.
        const bool all_have_come = round == 0 && mpi_.rank();
        const Seconds patience = all_have_come ? Seconds{0} : task_.local_size ? options_.timeout : Seconds{2};
        std::vector<RankReport> reports{own_};
        for (const Message& message :
             meeting_.collect(schedule_.meeting(round), [&](const auto&) { return patience; })) {
            meeting_.reply(reports.size() - 1, {"thanks"}, schedule_.leader_reply(round));
            reports.push_back(unpack<RankReport>(message.at(0)));
        }
        return node_->snapshot(std::move(reports), task_, options_.wants_instants);
    }

    const Target target_;
    const StepOptions& options_;
    const Task& task_;
    const Schedule& schedule_;
    RankReport own_;
    std::string why_no_mpi_ = options_.image ? "--image starts none" : options_.uses_mpi ? "" : "--no-mpi was given";
    std::optional<Image> image_;
    Libraries libraries_;
    Meeting meeting_;
    MpiProbe mpi_;
    std::optional<GpuProbe> gpu_;
    std::optional<ImageProbe> in_image_;
    std::optional<Fact<Software>> images_software_;
    std::optional<FolderPost> post_;
    OpenMpProbe openmp_;
    std::optional<NodeProbe> node_;
    bool ends_step_ = false;
};

}  // namespace

int run_step(const Environment& environment, const CpuSet& cpus, const StepOptions& options,
             const std::function<int(Snapshot& snapshot, Voice voice)>& report) {
    catch_interruptions();
    std::optional<Supervisor> started;
    try {
        if (options.check_input) options.check_input();
        started.emplace(environment, cpus, options).probe();
    } catch (const UsageError&) {
        throw;
    } catch (const InputError&) {
        // A file that cannot be used is the same for all ranks of a node, so one of them says so.
        if (options.task.local_id != 0) return 0;
        if (options.task.node_index >= most_nodes_to_speak) return 2;
        throw;
    }
    Supervisor& supervisor = *started;
    Snapshot snapshot = supervisor.gather_job(supervisor.gather_node());
    int status = 0;
    try {
        if (!snapshot.hosts.empty()) status = report(snapshot, supervisor.voice(snapshot));
    } catch (const std::exception&) {
        supervisor.leave();  // The other ranks are waiting for this one in MPI_Finalize.
        throw;
    }
    if (snapshot.hosts.empty() && supervisor.status_stands_for_step()) status = 1;
    supervisor.leave();
    if (interrupting_signal() != 0 && snapshot.hosts.empty()) supervisor.linger();
    constexpr int killed_by_signal = 128;
    return interrupting_signal() != 0 ? killed_by_signal + interrupting_signal() : status;
}

}  // namespace stepcheck
