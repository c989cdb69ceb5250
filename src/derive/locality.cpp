#include "derive/locality.h"

#include <cstdlib>
#include <tuple>

#include "base/lists.h"

namespace stepcheck {
namespace {

std::vector<int> groups_touching(const std::vector<CpuSet>& groups, const CpuSet& cpus) {
    return indices_where(groups, [&](const CpuSet& group) { return group.intersects(cpus); });
}

}  // namespace

CpuSet all_cpus(const Hardware& hardware) {
    CpuSet cpus;
    for (const CpuSet& core : hardware.cores) cpus |= core;
    return cpus;
}

int threads_per_core(const Hardware& hardware) {
    int most = 1;
    for (const CpuSet& core : hardware.cores) most = std::max(most, core.size());
    return most;
}

std::vector<int> cores_of(const Hardware& hardware, const CpuSet& cpus) {
    return groups_touching(hardware.cores, cpus);
}

std::vector<int> l3_groups_of(const Hardware& hardware, const CpuSet& cpus) {
    return groups_touching(hardware.l3_groups, cpus);
}

std::vector<int> numa_domains_of(const Hardware& hardware, const CpuSet& cpus) {
    std::vector<int> ids;
    for (const NumaDomain& domain : hardware.numa) {
        if (domain.cpus.intersects(cpus)) ids.push_back(domain.id);
    }
    return ids;
}

int core_count(const Hardware& hardware, const CpuSet& cpus) { return count_of(cores_of(hardware, cpus)); }

bool is_whole_node(const Hardware& hardware, const CpuSet& cpus) {
    return core_count(hardware, cpus) * 8 >= count_of(hardware.cores) * 7;
}

CpuSet whole_cores(const Hardware& hardware, const CpuSet& cpus) {
    CpuSet whole;
    for (const CpuSet& core : hardware.cores) {
        if (core.intersects(cpus)) whole |= core;
    }
    return whole;
}

CpuSet whole_domains(const Hardware& hardware, const CpuSet& cpus) {
    CpuSet whole;
    for (const NumaDomain& domain : hardware.numa) {
        if (domain.cpus.intersects(cpus)) whole |= domain.cpus;
    }
    return whole;
}

std::vector<int> in_core_order(const Hardware& hardware, std::vector<int> gcds) {
    sort_by(gcds, [&](int gcd) { return hardware.gpus[gcd].nearest_cpus.first(); });
    return gcds;
}

CpuSet wired_to(const Hardware& hardware, const std::vector<int>& gcds) {
    CpuSet cpus;
    for (const int gcd : gcds) cpus |= hardware.gpus[gcd].nearest_cpus;
    return cpus;
}

std::optional<Distance> distance(const Hardware& hardware, const CpuSet& cpus, const std::vector<int>& gcds) {
    if (gcds.empty() || any(gcds, [&](int gcd) { return hardware.gpus[gcd].nearest_cpus.empty(); }))
        return std::nullopt;
    const CpuSet nearest = wired_to(hardware, gcds);
    if (nearest.contains(cpus)) return Distance::nearest;
    return whole_domains(hardware, nearest).contains(cpus) ? Distance::other_l3 : Distance::far;
}

const Nic* nearest_nic(const Hardware& hardware, const Gpu& gpu) {
    const CpuSet domains = whole_domains(hardware, gpu.nearest_cpus);
    // Devices under one PCI switch get neighbouring bus numbers.
    const auto remoteness = [&](const Nic& nic) {
        return std::tuple(!nic.nearest_cpus.intersects(gpu.nearest_cpus), nic.pci.domain != gpu.pci.domain,
                          std::abs(static_cast<int>(nic.pci.bus) - static_cast<int>(gpu.pci.bus)));
    };
    const Nic* best = nullptr;
    for (const Nic& nic : hardware.nics) {
        if (nic.nearest_cpus.intersects(domains) && (best == nullptr || remoteness(nic) < remoteness(*best)))
            best = &nic;
    }
    return best;
}

CpuSet reserved_cpus(const Site& site, const Hardware& hardware) {
    CpuSet cpus;
    // A centre's CPU nodes and login nodes have other rules than the GPU nodes that its profile describes.
    if (site.node && (hardware.cores.size() != site.node->cores.size() || hardware.gpus.empty())) return cpus;
    for (const CpuSet& core : hardware.cores) {
        if (core.intersects(site.reserved_cores)) cpus |= core;
    }
    return cpus;
}

}  // namespace stepcheck
