#include "probe/software/rocm_tables.h"

#include "os/toml.h"

namespace stepcheck {
namespace {

Version table_version(const TomlTable& table, const std::string& key, const std::string& text) {
    const Fact<Version> version = Version::parse(text);
    if (!version) table.refuse(key, version.error().reason);
    return *version;
}

void add_driver_row(RocmTables& tables, const TomlTable& row) {
    row.allow_only({"module", "release", "user_space"});
    const DriverWindow window{row.required_text("release"), row.texts("user_space")};
    for (const std::string& range : window.listed) {
        table_version(row, "user_space", range);
        table_version(row, "user_space", range.substr(range.find('-') + 1));
    }
    tables.drivers[table_version(row, "module", row.required_text("module"))] = window;
}

}  // namespace

RocmTables RocmTables::load(const Environment& environment) {
    RocmTables tables;
    for (const DataFile& file : data_files(environment, "rocm")) {
        const TomlTable document = TomlTable::parse(file);
        document.allow_only({"hip_builds", "first_release", "driver"});
        if (const std::optional<TomlTable> builds = document.table("hip_builds")) {
            for (const std::string& key : builds->keys()) {
                tables.release_of_hip[table_version(*builds, key, key)] =
                    table_version(*builds, key, builds->required_text(key));
            }
        }
        if (const std::optional<TomlTable> firsts = document.table("first_release")) {
            for (const std::string& key : firsts->keys()) {
                tables.first_release[key] = table_version(*firsts, key, firsts->required_text(key));
            }
        }
        for (const TomlTable& row : document.tables("driver")) add_driver_row(tables, row);
    }
    return tables;
}

}  // namespace stepcheck
