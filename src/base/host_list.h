#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/fact.h"

namespace stepcheck {

inline constexpr std::size_t max_hosts = 200'000;

/// Expands Slurm's notation, such as "nid[001-003,007],login1". Refuses bad syntax and more than max_hosts names.
Fact<std::vector<std::string>> expand_host_list(std::string_view list);

/// The same notation for a set of names, sorted and without repeats.
std::string fold_host_list(std::vector<std::string> hosts);

/// The same, cut at a comma where scattered names would make it long.
std::string brief_host_list(const std::vector<std::string>& hosts);

/// Orders names with their trailing numbers by value: node2 comes before node10.
bool host_name_less(std::string_view left, std::string_view right);

/// Without its domain.
inline std::string short_host_name(const std::string& host) { return host.substr(0, host.find('.')); }

}  // namespace stepcheck
