#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fact.h"
#include "model/linkage.h"

namespace stepcheck {

struct PythonPackage {
    std::string version;
    std::string directory;  ///< The one on the module search path that holds it.
    STEPCHECK_RECORD(PythonPackage, version, directory)
};

enum class TorchBuild { none, rocm, cuda, cpu };
constexpr auto spellings(TorchBuild) { return std::array{"", "ROCm", "CUDA", "CPU"}; }

struct PythonEnvironment {
    std::string interpreter;
    /// Those of torch, ray, triton, amdsmi, mpi4py and vllm that an import would find.
    std::map<std::string, PythonPackage> packages;
    TorchBuild torch_build = TorchBuild::none;
    /// Where --app is a script: those of the packages that it names.
    std::optional<std::vector<std::string>> script_names;
    STEPCHECK_RECORD(PythonEnvironment, interpreter, packages, torch_build, script_names)
};

/// The GPU code in one of a program's files.
struct DeviceCode {
    std::string file;         ///< The library's name.
    bool is_vendors = false;  ///< It belongs to ROCm, some of whose libraries serve only certain GPUs.
    Fact<std::vector<BundleGroup>> bundles = not_probed();
    STEPCHECK_RECORD(DeviceCode, file, is_vendors, bundles)
};

/// A file that would serve for a missing library or symbol version, if its directory were searched.
struct SpareLibrary {
    std::string name;
    std::string directory;
    STEPCHECK_RECORD(SpareLibrary, name, directory)
};

/// The program named by --app.
struct App {
    std::string path;         ///< As the user gave it.
    bool is_python = false;   ///< A Python interpreter or environment.
    bool is_known = false;    ///< Its libraries could be listed, so an empty path below means "not used".
    std::string hip_library;  ///< The files that the loader would choose.
    std::string mpi_library;
    std::string gtl_library;
    std::string rccl_library;
    /// For Python: the interpreter, with torch and mpi4py's extension as if imported.
    Fact<Linkage> linkage = not_probed();
    std::optional<PythonEnvironment> python;
    std::vector<DeviceCode> device_code;  ///< These two are filled in once a node.
    std::vector<SpareLibrary> spares;
    bool is_images_own = false;  ///< It is run by the Python on the image's PATH.

    STEPCHECK_RECORD(App, path, is_python, is_known, hip_library, mpi_library, gtl_library, rccl_library, linkage,
                     python, device_code, spares, is_images_own)
};

/// The program's first library whose name starts like that, found or not. Null if there is none, or no program.
inline const Library* linked(const std::optional<App>& app, std::string_view stem) {
    return app ? or_empty(app->linkage).find(stem) : nullptr;
}

}  // namespace stepcheck
