#pragma once

// Lmod and Tcl Environment Modules, read from their variables and files. No modulefile is evaluated.

#include <string>
#include <vector>

#include "model/shell.h"

namespace stepcheck {

std::vector<Module> loaded_modules(const Environment& environment);

/// Whether the file of a loaded module has this text in it.
bool modulefile_mentions(const Environment& environment, const Module& module, const std::string& text);

/// The versions of a module that are on MODULEPATH, oldest first.
std::vector<Module> available_modules(const Environment& environment, const std::string& name);

/// An amd module that declares a conflict with rocm: the one of the loaded rocm's version, or else the newest.
std::string amd_module_blocked_by(const Environment& environment, const Module& rocm);

/// The module directory under LUMI's EBU_USER_PREFIX, if a software stack is loaded that has not put it on MODULEPATH.
std::string unlisted_easybuild_modules(const Environment& environment);

/// The user's Lmod cache, if Lmod still trusts it and it lacks a newer modulefile of the user's own.
std::string stale_lmod_cache(const Environment& environment);

/// The real path of what the loader finds when asked for the MPI library of the loaded cray-mpich. Empty if unknown.
std::string default_cray_mpi(const Environment& environment);

}  // namespace stepcheck
