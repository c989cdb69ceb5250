#pragma once

#include "plan/binding.h"

namespace stepcheck {

/// How much a rank would gain by hearing from the others on its node.
enum class Company {
    unneeded,  ///< Its share is what it would get in any case.
    useful,    ///< Its share will do, but another rank may need what it leaves over.
    needed,
};

/// A place that a rank works out alone. The node is divided into equal shares in a way that no option changes, so ranks
/// that never hear of each other still keep apart.
struct OwnShare {
    tl::expected<Binding, Refusal> binding;
    Company company = Company::needed;
};

/// How a rank was started. Slurm's counts for the step describe only the tasks of srun.
enum class Start { task_with_common_mask, task, other };

/// `layout` holds this rank alone, and its local id chooses among `request.ranks` shares.
OwnShare find_own_share(const Hardware& hardware, const Layout& layout, const Site& site, const Request& request,
                        Start start);

}  // namespace stepcheck
