
#include "gather/mailbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace stepcheck {
namespace {

std::string place_for_mailbox(const Environment& environment) {
    if (const std::string named = environment.text("STEPCHECK_GATHER_DIR"); !named.empty()) return named;
    const auto places = filtered(std::vector{real_path(".").value_or(""), environment.text("HOME")},
                                 [](const std::string& place) { return ::access(place.c_str(), W_OK | X_OK) == 0; });
    const std::string* const shared =
        find_where(places, [](const std::string& place) { return !network_file_system(place).empty(); });
    return shared != nullptr ? *shared : places.empty() ? "" : places.front();
}

}  // namespace

Fact<Mailbox> Mailbox::open(const Environment& environment, const std::string& name, const std::string& mark) {
    Mailbox box;
    box.place_ = place_for_mailbox(environment);
    if (box.place_.empty()) return unknown("neither the working nor the home directory can be written");
    box.path_ = box.place_ + "/" + name;
    // A run that is ending may remove it between our steps.
    constexpr int attempts = 3;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        if (::mkdir(box.path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) break;
        box.directory_ = Descriptor(::open(box.path_.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        struct stat status {};
        if (::fstat(box.directory_.get(), &status) != 0) continue;
        if (status.st_uid != ::geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
            return unknown(box.path_ + " is not private");
        if (Descriptor(::open(box.path_of(mark).c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR)))
            return box;
    }
    return unknown(strfmt("cannot write in {}: {}", box.place_, std::strerror(errno)));
}

void Mailbox::refresh() const { const Descriptor again(::open(path_of(".").c_str(), O_DIRECTORY | O_CLOEXEC)); }

bool Mailbox::write(const std::string& name, std::string_view bytes) const {
    const std::string draft = path_of("draft." + name);
    const auto fill = [&] {
        const Descriptor file(::open(draft.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR));
        return file && write_all(file.get(), bytes);
    };
    if (fill() && ::rename(draft.c_str(), path_of(name).c_str()) == 0) return true;
    ::unlink(draft.c_str());
    return false;
}

bool Mailbox::remove(const std::string& name) const { return ::unlink(path_of(name).c_str()) == 0; }

void Mailbox::leave() const { ::rmdir(path_.c_str()); }

}  // namespace stepcheck
