#pragma once

// Questions that several checks ask of a node's software.

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// The value of an allow-listed variable, or "".
std::string variable_of(const Software& software, const std::string& name);

/// Under `doctor --compute`, the side on which the program will not run.
bool is_login_side(const Software& software);
/// That side, or null.
const NodeClass* login_node_of(const Run& run);

/// Whether the environment was made on another host, as that of a job is.
bool is_in_job(const Run& run, const Software& software);

const RocmInstall* install_at(const Software& software, const std::string& prefix);
/// Those with a name under /opt, oldest first.
std::vector<const RocmInstall*> installs_under_opt(const Software& software);

/// "ROCm 6.3.1 (/opt/rocm-6.3.1)".
std::string release_text(const RocmRelease& release);

/// Whether that variable has an entry in a ROCm that the host lacks.
bool has_stale(const Software& software, std::string_view variable);
/// Whether the loaded rocm module has set that path.
bool is_from_rocm_module(const Software& software, const StalePath& stale);
bool rocm_module_is_stale(const Software& software);

/// The program's libraries that cannot be loaded, without preloads.
std::vector<const Library*> missing_libraries(const Software& software);
/// Those of them that the login side, which may be null, takes from a ROCm under /opt that this host lacks.
std::vector<const Library*> libraries_left_on_login(const Software& software, const NodeClass* login);
/// Those, and the ones that are ROCm's where LD_LIBRARY_PATH leads to a ROCm that the host lacks.
std::vector<const Library*> libraries_lost_with_rocm(const Software& software, const NodeClass* login);
/// A usable copy of a library that the loader does not find, or null.
const SpareLibrary* spare_for(const App& app, const std::string& name);

}  // namespace stepcheck
