#include "cli/user_files.h"

#include <cerrno>
#include <cstring>

#include "base/format.h"
#include "gather/in_time.h"
#include "os/files.h"
#include "probe/process/owner.h"
#include "site/site.h"
#include "snapshot/saving.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {

void check_user_files(const Invocation& invocation, bool is_writer, const Deadline& deadline) {
    if (!named_site(invocation.environment, invocation.text("site")).empty()) chosen_site(invocation, deadline);
    const std::optional<std::string> path = invocation.text("save");
    if (!path) return;
    if (path->empty()) throw UsageError("--save needs the name of a file or a directory");
    required_in_time("--save " + *path, deadline, [&, streams = own_streams()] {
        if (!descriptor_behind(*path, streams)) check_save_path(*path, is_writer);
        return true;
    });
}

Site chosen_site(const Invocation& invocation, const Deadline& deadline, bool speaks) {
    const Environment& environment = invocation.environment;
    if (const std::string name = named_site(environment, invocation.text("site")); !name.empty()) {
        return required_in_time("site " + name, deadline, [&] { return choose_site(environment, name); });
    }
    // A profile that nobody asked for must not stop anything.
    constexpr Seconds patience{10};
    auto found = in_time(deadline.within(patience), [&] { return detect_site(environment, DataScope::all); });
    if (!found) {
        found = detect_site(environment, DataScope::built_in);
        found->skipped = {"the directories with this centre's own did not answer"};
    }
    for (const std::string& problem : found->skipped) {
        if (speaks) invocation.warn("skipped a site profile: " + problem);
    }
    return found->site;
}

Mask own_mask(const Environment& environment, const Deadline& deadline) {
    constexpr Seconds patience{5};
    return Mask(in_time(deadline.within(patience), [&] {
                    return read_owner(environment);
                }).value_or(owner_by_variables(environment)));
}

void save_snapshot(const Snapshot& snapshot, const std::string& path, bool is_one_of_many, const Deadline& deadline) {
    const std::string text = snapshot_text(snapshot);
    const Host& host = snapshot.hosts.front();
    const std::string stem =
        strfmt("{}.{}{}", host.name, host.ranks.front(), snapshot.step.id.empty() ? "" : "." + snapshot.step.id);
    // The child has other standard streams than we have, so it leaves those to us.
    const std::optional<int> descriptor =
        required_in_time("cannot write " + path, deadline, [&, streams = own_streams()] {
            const std::optional<int> open_already = descriptor_behind(path, streams);
            if (!open_already) save_text(text, path, stem, is_one_of_many);
            return open_already;
        });
    if (descriptor && !write_all(*descriptor, text))
        throw InputError(strfmt("cannot write {}: {}", path, std::strerror(errno)));
}

}  // namespace stepcheck
