#pragma once

#include <optional>
#include <vector>

#include "model/site.h"

namespace stepcheck {

CpuSet all_cpus(const Hardware& hardware);
int threads_per_core(const Hardware& hardware);

/// The cores, L3 groups and NUMA domains that have any of `cpus`, by the numbers that reports show.
std::vector<int> cores_of(const Hardware& hardware, const CpuSet& cpus);
std::vector<int> l3_groups_of(const Hardware& hardware, const CpuSet& cpus);
std::vector<int> numa_domains_of(const Hardware& hardware, const CpuSet& cpus);
int core_count(const Hardware& hardware, const CpuSet& cpus);

/// Whether `cpus` lack no more of the cores than a site reserves, which is one in eight.
bool is_whole_node(const Hardware& hardware, const CpuSet& cpus);

/// `cpus` widened to whole cores, and to whole NUMA domains.
CpuSet whole_cores(const Hardware& hardware, const CpuSet& cpus);
CpuSet whole_domains(const Hardware& hardware, const CpuSet& cpus);

/// How a rank's CPUs lie to the GPUs that it sees, from best to worst. Each CPU needs only one of the GPUs near it.
enum class Distance {
    nearest,
    other_l3,  ///< The NUMA domain is right, and the board wires the GPU to another L3 group in it.
    far,
    unbound,  ///< Only from `reach_of`: the rank has no place to measure from.
};

/// Nothing where there is no GPU, or the place of one is unknown.
std::optional<Distance> distance(const Hardware& hardware, const CpuSet& cpus, const std::vector<int>& gcds);

/// These GPUs in the order of the cores that they are wired to.
std::vector<int> in_core_order(const Hardware& hardware, std::vector<int> gcds);
/// The CPUs that are nearest to any of these GPUs.
CpuSet wired_to(const Hardware& hardware, const std::vector<int>& gcds);

/// The NIC nearest to a GPU, where one is in its NUMA domain.
const Nic* nearest_nic(const Hardware& hardware, const Gpu& gpu);

/// The reserved hardware threads of `hardware`: none unless it is the kind of node that the profile describes.
CpuSet reserved_cpus(const Site& site, const Hardware& hardware);

}  // namespace stepcheck
