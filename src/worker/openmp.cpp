// stepcheck-openmp [run]: describes a default parallel region. It answers
//   team SIZE [PLACE MASK CPU]...
// and leaves the threads out where the runtime does not bind them, unless `run` asks for the CPUs that they are on.
// It is a program of its own because a runtime that binds narrows the mask before main, and children inherit that.

#include <omp.h>
#include <sched.h>

#include <algorithm>

#include "os/affinity.h"
#include "worker/worker.h"

namespace stepcheck {
namespace {

Message run_team() {
    constexpr std::size_t fields = 3;
    Message team{"team", ""};
#pragma omp parallel default(none) shared(team)
    {
#pragma omp single
        {
            team[1] = std::to_string(omp_get_num_threads());
            team.resize(2 + fields * omp_get_num_threads());
        }
        std::string* const own = &team[2 + fields * omp_get_thread_num()];
        own[0] = std::to_string(omp_get_place_num());
        own[1] = to_string(thread_affinity());
        own[2] = std::to_string(::sched_getcpu());
    }
    return team;
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** /*argv*/) {
    using namespace stepcheck;
    Channel supervisor = start_worker();
    if (argc > 1 || omp_get_proc_bind() != omp_proc_bind_false || omp_get_dynamic() != 0) {
        supervisor.send(run_team());
    } else {
        supervisor.send({"team", std::to_string(std::min(omp_get_max_threads(), omp_get_thread_limit()))});
    }
    ::_exit(0);
}
