#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/site.h"
#include "os/data_files.h"

namespace stepcheck {

std::vector<std::string> site_names(const Environment& environment);

/// The name or the file that --site gives, or else STEPCHECK_SITE. Empty for neither.
std::string named_site(const Environment& environment, const std::optional<std::string>& option);

struct DetectedSite {
    Site site;
    std::vector<std::string> skipped;  ///< What is wrong with each profile that could have been this site's.
    STEPCHECK_RECORD(DetectedSite, site, skipped)
};

/// The profile that the variables point to, else the generic one. One of a centre's own replaces a built-in one of the
/// same name.
DetectedSite detect_site(const Environment& environment, DataScope scope);

/// The profile of `named_site`, or else the detected one. Throws InputError for an unknown name or a bad named profile.
Site choose_site(const Environment& environment, const std::optional<std::string>& name);

}  // namespace stepcheck
