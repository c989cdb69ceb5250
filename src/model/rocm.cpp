#include "model/rocm.h"

#include "base/format.h"

namespace stepcheck {

std::string to_string(const RocmRelease& release) { return strfmt("ROCm {} ({})", release.version, release.prefix); }

bool DriverWindow::covers(const Version& rocm) const {
    const Version series{rocm.major, rocm.minor};
    return any(listed, [&](const std::string& range) {
        return Version::parse(range).value_or(Version{}) <= series &&
               series <= Version::parse(range.substr(range.find('-') + 1)).value_or(Version{});
    });
}

std::vector<RocmInstall> Rocm::under_opt() const {
    auto named = filtered(installs, [](const RocmInstall& one) { return !one.opt_path.empty() && one.version(); });
    sort_by(named, &RocmInstall::version);
    return named;
}

bool Rocm::follows_host(const Environment& variables) const {
    if (!host_default) return false;
    const std::string rocm_path = variables.text("ROCM_PATH");
    if (!rocm_path_prefix.empty()) return rocm_path == "/opt/rocm" || rocm_path == "/opt/rocm/";
    const RocmInstall* const home = runtime ? install_at(runtime->prefix) : nullptr;
    if (home == nullptr || home->layout == RocmLayout::distribution) return true;
    const bool is_asked_for =
        home->opt_path != "/opt/rocm" && contains(variables.text("LD_LIBRARY_PATH"), home->opt_path + "/");
    return home->prefix == host_default->prefix && !is_asked_for;
}

std::optional<RocmRelease> Rocm::in_use(const Environment& variables) const {
    if (follows_host(variables)) return host_default;
    const RocmInstall* const named = install_at(rocm_path_prefix);
    if (named != nullptr && named->version()) return RocmRelease{*named->version(), named->prefix};
    return runtime ? std::optional(*runtime) : std::nullopt;
}

}  // namespace stepcheck
