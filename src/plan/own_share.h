#pragma once

#include "plan/binding.h"

namespace stepcheck {

/// A place that a rank works out alone. The node is divided into equal shares in a way that no option changes, so ranks
/// that never hear of each other still keep apart.
struct OwnShare {
    tl::expected<Binding, Refusal> binding;
    bool suffices = false;  ///< Hearing from the others would gain this rank nothing.
};

/// How a rank was started. Slurm's counts for the step describe only the tasks of srun.
enum class Start { task_with_common_mask, task, other };

/// `layout` holds this rank alone, and its local id chooses among `request.ranks` shares.
OwnShare find_own_share(const Hardware& hardware, const Layout& layout, const Site& site, const Request& request,
                        Start start);

}  // namespace stepcheck
