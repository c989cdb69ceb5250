#include "snapshot/migration.h"

#include "model/snapshot.h"

namespace stepcheck {
namespace {

/// Removes a member and returns it, or returns `absent`. Format 1 left empty lists out.
Json take(Json& object, const std::string& key, Json absent = Json()) {
    if (!object.is_object() || !object.contains(key)) return absent;
    Json value = std::move(object[key]);
    object.erase(key);
    return value;
}

/// Moves members into a new object. Each is named as "KEY", or as "OLD>NEW".
Json section(Json& from, const std::vector<std::string>& keys) {
    Json members = Json::object();
    for (const std::string& key : keys) {
        const std::vector<std::string> names = split(key, '>');
        if (Json value = take(from, names.front()); !value.is_null()) members[names.back()] = std::move(value);
    }
    return members;
}

std::string take_text(Json& object, const std::string& key) {
    std::string text;
    decode_part(take(object, key, ""), text, key);
    return text;
}

/// Format 1 kept the variables that switch MPI's GPU support apart, and only the one release that fitted.
Json migrated_mpi(Json mpi, Json& variables) {
    codec::expect(mpi.is_object(), "an object for /software/mpi");
    Environment switches;
    decode_part(take(mpi, "switches", Json::object()), switches, "switches");
    codec::expect(variables.is_object(), "an object for /software/variables");
    variables.update(encode(switches));
    // Without a program, release 0.1.0 saved ROCm's own major version.
    int major = 0;
    decode_part(take(mpi, "hip_major", 0), major, "hip_major");
    mpi["hip_major"] = encode(hip_abi({major}));
    if (const std::string release = take_text(mpi, "fitting_release"); !release.empty())
        mpi["releases"] = Json::object({{release, mpi["hip_major"]}});
    return mpi;
}

void add_shell_sections(Json& software, Json shell, Json& old) {
    codec::expect(shell.is_object(), "an object for /software/shell");
    software["side"] = take(shell, "side", "");
    software["kernel"].update(section(shell, {"iommu_translates"}));
    software["toolchain"] = section(shell, {"choices", "tools", "opencl", "opencl_library", "rocm_llvm>llvm"});
    software["scheduler"] = section(shell, {"job", "slurm_variables>variables"});
    Json& files = software["module_files"];
    files = section(shell, {"unlisted_modules>unlisted_directory", "stale_module_cache>stale_cache"});
    files.update(section(old, {"cray_mpi_library"}));
    if (const std::string blocked = take_text(shell, "blocked_module"); !blocked.empty())
        files["amd_modules"] = encode(std::vector{Module{"amd", base_name(blocked), std::nullopt, true}});
}

Json migrated_software(Json old) {
    codec::expect(old.is_object(), "an object in /software");
    Json software = section(old, {"app"});
    bool is_probed = false;
    decode_part(take(old, "is_probed", false), is_probed, "is_probed");
    if (!is_probed) {
        for (const char* const key : {"variables", "kernel", "rocm", "modules", "bad_locales", "frameworks", "mpi",
                                      "toolchain", "module_files", "scheduler"})
            software[key] = Json::object({{"unknown", "the software probe did not answer"}});
        return software;
    }
    Json variables = take(old, "variables", Json::object());
    software["mpi"] = migrated_mpi(take(old, "mpi", Json::object()), variables);
    software["variables"] = std::move(variables);
    software["kernel"] = section(old, {"driver", "driver_window", "gpu_sramecc", "locked_memory"});
    software["rocm"] =
        section(old, {"rocm>runtime", "hip_library", "installs", "host_rocm>host_default", "rocm_path_prefix",
                      "stale_paths", "rocm_parts>parts", "first_rocm>first_releases"});
    software["modules"] = take(old, "modules", Json::array());
    software["bad_locales"] = take(old, "bad_locales", Json::array());
    software["frameworks"] = section(old, {"rccl", "shared_caches"});
    // A step did not always look for them, so there an absent list says nothing.
    if (old.contains("shell")) software["rocm_modules"] = Json::array();
    software.update(section(old, {"rocm_modules"}));
    if (old.contains("shell")) add_shell_sections(software, take(old, "shell"), old);
    return software;
}

}  // namespace

void migrate_from_format_1(Json& document) {
    const std::string command = take_text(document, "command");
    document["origin"] = encode(command == "doctor" ? Origin::shell
                                : command == "plan" ? Origin::planned
                                                    : Origin::probed);
    document["tests_transfers"] = command == "mpi";
    if (!document.contains("software") || !document["software"].is_array()) return;
    std::string job_elsewhere;
    for (Json& software : document["software"]) {
        if (const std::string id = take_text(software, "job_elsewhere"); !id.empty()) job_elsewhere = id;
        software = migrated_software(std::move(software));
    }
    if (document.contains("step") && document["step"].is_object()) document["step"]["job_elsewhere"] = job_elsewhere;
}

}  // namespace stepcheck
