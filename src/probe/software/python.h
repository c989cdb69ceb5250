#pragma once

// What a Python environment holds, learned from its files. The interpreter is never started.

#include <optional>
#include <string>

#include "probe/software/loader/resolver.h"

namespace stepcheck {

/// Whether a file's name is that of an interpreter, such as "python3.11".
bool is_python_name(const std::string& path);

/// The interpreter of the virtual or conda environment in `directory`, if it is one.
std::optional<std::string> python_in(const Target& target, const std::string& directory);

/// `interpreter` must be the path that is run, since a virtual environment is known by the place of its link.
PythonEnvironment inspect_python(const Target& target, const std::string& interpreter);

/// Those of the environment's packages that are a word in `script`.
std::vector<std::string> packages_named_in(const std::string& script, const PythonEnvironment& python);

/// The native code that importing torch and mpi4py would load.
LoadOptions python_extensions(const Target& target, const PythonEnvironment& python);

/// The version of an installed package, from the name of its metadata directory. Empty if it has none.
std::string package_version(const Target& target, const std::string& site_directory, const std::string& package);

}  // namespace stepcheck
