#pragma once

// Lines for a POSIX shell that change the environment in which a snapshot was taken.

#include <string>
#include <vector>

#include "model/software.h"

namespace stepcheck {

using FixLines = std::vector<std::string>;

/// The lines as a finding's fix.
std::string fix_text(const FixLines& lines);

std::string export_line(const std::string& variable, const std::string& value);
std::string prepend_line(const std::string& variable, const std::string& entry);
/// Takes entries out of a colon-separated variable.
std::string drop_line(const Software& software, const std::string& variable, const std::vector<std::string>& entries);

/// The rocm module on MODULEPATH for exactly this release, or null.
const Module* rocm_module_for(const Software& software, const Version& release);
/// Loads a rocm module, in place of the one that is loaded.
std::string load_rocm_line(const Software& software, const Module& module);

/// Points everything at one installation: by its module if it has one that is not loaded, or else by variables.
FixLines select_rocm_lines(const Software& software, const RocmInstall& install);

/// Rids the environment of the paths into a ROCm that the host lacks, and selects `replacement` unless it is null.
FixLines replace_stale_lines(const Software& software, const RocmInstall* replacement);

}  // namespace stepcheck
