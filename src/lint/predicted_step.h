#pragma once

#include <string>
#include <vector>

#include "lint/job.h"
#include "lint/slurm_model.h"
#include "lint/task.h"
#include "model/snapshot.h"

namespace stepcheck {

/// One task, from srun to its program.
struct PredictedTask {
    int rank = 0;
    TaskPlace place;
    std::string slurms_list{};  ///< The ROCR_VISIBLE_DEVICES that it starts with.
    TaskProgram program{};
};

struct PredictedNode {
    int index = 0;
    NodePlaces places;
    std::vector<PredictedTask> tasks{};
};

/// The snapshot that stepcheck would make in the program's place, with only these nodes in it.
Snapshot predicted_step(const ScriptJob& job, const StepShape& shape, const std::vector<PredictedNode>& nodes);

}  // namespace stepcheck
