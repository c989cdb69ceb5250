// stepcheck-openmp [run]: describes a default parallel region. It answers with a Team, and the CPU that each of its
// threads is on. It leaves the threads out where the runtime does not bind them, unless `run` asks for them.
// It is a program of its own because a runtime that binds narrows the mask before main, and children inherit that.

#include <omp.h>
#include <sched.h>

#include <algorithm>

#include "base/json_codec.h"
#include "model/rank.h"
#include "os/affinity.h"
#include "worker/worker.h"

namespace stepcheck {
namespace {

Message run_team() {
    Team team;
    std::vector<int> cpus;
#pragma omp parallel default(none) shared(team, cpus)
    {
#pragma omp single
        {
            team.size = omp_get_num_threads();
            team.pinned.resize(team.size);
            cpus.resize(team.size);
        }
        team.pinned[omp_get_thread_num()] = {omp_get_place_num(), thread_affinity()};
        cpus[omp_get_thread_num()] = ::sched_getcpu();
    }
    return {pack(team), pack(cpus)};
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** /*argv*/) {
    using namespace stepcheck;
    Channel supervisor = start_worker();
    if (argc > 1 || omp_get_proc_bind() != omp_proc_bind_false || omp_get_dynamic() != 0) {
        supervisor.send(run_team());
    } else {
        supervisor.send({pack(Team{std::min(omp_get_max_threads(), omp_get_thread_limit()), {}})});
    }
    ::_exit(0);
}
