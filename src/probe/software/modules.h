#pragma once

#include <string>
#include <vector>

#include "model/modules.h"
#include "model/rocm.h"
#include "probe/target.h"

namespace stepcheck {

// Lmod and Tcl Environment Modules, read from their variables and files. No modulefile is evaluated.

/// `selected` is the installation that ROCM_PATH leads to, or null.
std::vector<Module> loaded_modules(const Target& target, const RocmInstall* selected);

/// The versions of a module that are on MODULEPATH, oldest first.
std::vector<Module> available_modules(const Target& target, const std::string& name);

/// With a program, its own libraries say which Cray MPICH would run.
ModuleFiles probe_module_files(const Target& target, bool has_program);

}  // namespace stepcheck
