#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/fact.h"
#include "base/text.h"

namespace stepcheck {

/// A set of hardware threads, by the numbers that the kernel gives them.
class CpuSet {
public:
    /// Every member is below this. Linux allows 8,192 CPUs.
    static constexpr int capacity = 8192;

    CpuSet() = default;
    CpuSet(std::initializer_list<int> cpus);

    /// Reads the kernel's list form, such as "1-7,65". Empty text is the empty set.
    static Fact<CpuSet> parse(std::string_view list);

    /// Numbers outside [0, capacity) are ignored.
    void insert(int cpu);

    bool empty() const { return words_.empty(); }
    int size() const;
    /// The lowest member, or -1 in an empty set.
    int first() const;
    std::vector<int> members() const;
    bool contains(int cpu) const;
    bool contains(const CpuSet& other) const;
    bool intersects(const CpuSet& other) const;

    CpuSet& operator|=(const CpuSet& other);
    CpuSet& operator&=(const CpuSet& other);
    CpuSet& operator-=(const CpuSet& other);
    friend CpuSet operator|(CpuSet left, const CpuSet& right) { return std::move(left |= right); }
    friend CpuSet operator&(CpuSet left, const CpuSet& right) { return std::move(left &= right); }
    friend CpuSet operator-(CpuSet left, const CpuSet& right) { return std::move(left -= right); }
    bool operator==(const CpuSet&) const = default;

    /// The form that Slurm's mask_cpu takes, such as "0xfe00".
    std::string hex_mask() const;

private:
    void trim_zeros();
    std::vector<std::uint64_t> words_;  // The last is never zero, so that equal sets compare equal.
};

/// The list form that CpuSet::parse reads.
std::string to_string(const CpuSet& cpus);

}  // namespace stepcheck
