#include "snapshot/snapshot_file.h"

#include <set>
#include <unordered_set>

#include "base/format.h"
#include "os/files.h"
#include "os/memory_guard.h"
#include "snapshot/fold.h"
#include "snapshot/json_limits.h"
#include "snapshot/mask.h"
#include "snapshot/migration.h"
#include "snapshot/validate.h"

namespace stepcheck {
namespace {

int format_of(const Json& document) {
    if (!document.is_object() || !document.contains("stepcheck_snapshot")) {
        throw InputError(document.is_object() && document.contains("findings")
                             ? "this is a report made by --format json; a snapshot is made by --save"
                             : "not a stepcheck snapshot");
    }
    int format = 0;
    decode_part(document["stepcheck_snapshot"], format, "stepcheck_snapshot");
    if (format > snapshot_format) {
        throw InputError(
            strfmt("its format is {}, and this stepcheck reads up to {}; use a newer one", format, snapshot_format));
    }
    if (format < 1) throw InputError(strfmt("there is no format {}", format));
    return format;
}

std::vector<std::string> snapshot_files(const std::string& path) {
    if (!is_directory(path)) return {path};
    std::vector<std::string> files;
    for (const std::string& name : list_directory(path)) {
        if (name.ends_with(".json") && !name.starts_with('.')) files.push_back(strfmt("{}/{}", path, name));
    }
    // Later runs have names such as node1.0+2.json.
    const auto run_number = [](const std::string& file) {
        const std::size_t plus = file.rfind('+');
        return plus == std::string::npos ? 1 : to_int(file.substr(plus + 1, file.rfind('.') - plus - 1)).value_or(1);
    };
    sort_by(files, run_number);
    if (files.empty()) throw InputError(path + ": this directory holds no snapshot (*.json)");
    return files;
}

/// Lists go in one element at a time, since a tree of JSON values takes ten times the memory of its text.
template <class T>
void add_member(std::string& text, const std::string& key, const T& member) {
    text += strfmt(",\n\"{}\":", key);
    if constexpr (codec::is_a<T, std::vector>) {
        text += '[';
        for (const auto& element : member)
            text += (&element == member.data() ? "\n" : ",\n") + json_text(encode(element));
        text += ']';
    } else {
        text += json_text(encode(member));
    }
}

/// The parts of one run.
struct StepParts {
    std::string run;  // Empty for a snapshot that is whole.
    std::unordered_set<int> ranks;
    Folder folder;
    bool is_collection = false;

    static std::string run_of(const Step& step) {
        return step.whole_job ? "" : strfmt("{} {} {} {}", step.launcher, step.id, step.run, step.size);
    }

    /// A step can run stepcheck twice, and then has each rank twice.
    bool lacks(const Snapshot& part) const {
        const auto is_new = [&](const Host& host) {
            return !any(host.ranks, [&](int rank) { return ranks.contains(rank); });
        };
        return !run.empty() && run == run_of(part.step) && all(part.hosts, is_new);
    }

    void add(Snapshot part) {
        run = run_of(part.step);
        for (const Host& host : part.hosts) {
            if (!run.empty()) ranks.insert(host.ranks.begin(), host.ranks.end());
        }
        folder.add(std::move(part));
    }
};

}  // namespace

std::string snapshot_text(const Snapshot& snapshot) {
    Json document{{"stepcheck_snapshot", snapshot_format}, {"written_by", STEPCHECK_VERSION}};
    constexpr std::size_t most_hosts_to_indent = 200;  // Nobody reads a larger one by eye.
    if (snapshot.hosts.size() <= most_hosts_to_indent) {
        document.update(encode(snapshot));
        return json_text(document, 1) + "\n";
    }
    std::string text = json_text(document);
    text.pop_back();
    auto key = codec::keys_of<Snapshot>().begin();
    std::apply([&](const auto&... members) { (add_member(text, *key++, members), ...); }, snapshot.members());
    return text + "}\n";
}

Snapshot parse_snapshot(const std::string& text, const std::string& name) {
    const MemoryGuard guard(name);
    try {
        check_json_limits(text);
        Json document = Json::parse(text);
        if (format_of(document) == 1) migrate_from_format_1(document);
        Snapshot snapshot;
        decode(document, snapshot);
        validate_snapshot(snapshot);
        return snapshot;
    } catch (const InputError& error) {
        throw InputError(strfmt("{}: {}", name, error.what()));
    }
}

bool is_one_json_document(const std::string& text) { return Json::accept(text); }

std::vector<Snapshot> load_snapshots(const std::vector<std::string>& paths) {
    std::vector<StepParts> steps;
    std::set<std::string> files_read;
    for (const std::string& path : paths) {
        for (const std::string& file : snapshot_files(path)) {
            if (!files_read.insert(real_path(file).value_or(file)).second) continue;
            Snapshot part = parse_snapshot(read_input_file(file, largest_snapshot), file);
            auto parts = std::find_if(steps.begin(), steps.end(), [&](const StepParts& s) { return s.lacks(part); });
            const bool is_first = parts == steps.end();
            if (is_first) parts = steps.emplace(steps.end());
            parts->is_collection = !is_first || file != path;
            parts->add(std::move(part));
        }
    }
    std::vector<Snapshot> snapshots;
    for (StepParts& parts : steps) {
        snapshots.push_back(std::move(parts.folder).finish());
        // A lone node's file is judged as that node was. A collection stands for the job, so gaps in it are faults.
        if (parts.is_collection) snapshots.back().step.whole_job = true;
        Mask().apply(snapshots.back());
    }
    return snapshots;
}

Snapshot load_snapshot(const std::string& path) {
    std::vector<Snapshot> snapshots = load_snapshots({path});
    if (snapshots.size() > 1) throw InputError(strfmt("{}: holds snapshots of {} runs", path, snapshots.size()));
    return std::move(snapshots.front());
}

}  // namespace stepcheck
