#pragma once

#include "base/environment.h"

namespace stepcheck {

/// The variables that a snapshot may hold: those that steer ROCm, MPI, the loader and the locale. It has none that
/// could be a credential, and none that differs between the ranks or the nodes of a step.
Environment allowed_variables(const Environment& environment);

}  // namespace stepcheck
