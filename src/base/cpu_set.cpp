#include "base/cpu_set.h"

#include <algorithm>
#include <bit>

#include "base/format.h"

namespace stepcheck {
namespace {
constexpr int word_bits = 64;
}

CpuSet::CpuSet(std::initializer_list<int> cpus) {
    for (const int cpu : cpus) insert(cpu);
}

Fact<CpuSet> CpuSet::parse(std::string_view list) {
    CpuSet cpus;
    int work = 0;
    for (const std::string& range : split(trim(list), ',')) {
        const std::size_t dash = range.find('-');
        const std::optional<int> first = to_int(trim(std::string_view(range).substr(0, dash)));
        const std::optional<int> last =
            dash == std::string::npos ? first : to_int(trim(std::string_view(range).substr(dash + 1)));
        if (!first || !last || *first > *last) {
            return unknown(strfmt("'{}' is not a CPU or a range of CPUs", shorten(range, 40)));
        }
        if (*last >= capacity) return unknown(strfmt("CPU {} is past the limit of {}", *last, capacity - 1));
        work += *last - *first + 1;
        if (work > 2 * capacity) return unknown("the list names the same CPUs over and over");
        for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
    }
    return cpus;
}

void CpuSet::insert(int cpu) {
    if (cpu < 0 || cpu >= capacity) return;
    const std::size_t word = cpu / word_bits;
    if (word >= words_.size()) words_.resize(word + 1);
    words_[word] |= std::uint64_t{1} << (cpu % word_bits);
}

int CpuSet::size() const {
    int count = 0;
    for (const std::uint64_t word : words_) count += std::popcount(word);
    return count;
}

int CpuSet::first() const {
    for (std::size_t i = 0; i < words_.size(); ++i) {
        if (words_[i] != 0) return static_cast<int>(i) * word_bits + std::countr_zero(words_[i]);
    }
    return -1;
}

std::vector<int> CpuSet::members() const {
    std::vector<int> cpus;
    cpus.reserve(size());
    for (std::size_t i = 0; i < words_.size(); ++i) {
        for (std::uint64_t word = words_[i]; word != 0; word &= word - 1) {
            cpus.push_back(static_cast<int>(i) * word_bits + std::countr_zero(word));
        }
    }
    return cpus;
}

bool CpuSet::contains(int cpu) const {
    const std::size_t word = cpu / word_bits;
    return cpu >= 0 && word < words_.size() && ((words_[word] >> (cpu % word_bits)) & 1U) != 0;
}

bool CpuSet::contains(const CpuSet& other) const {
    if (other.words_.size() > words_.size()) return false;
    for (std::size_t i = 0; i < other.words_.size(); ++i) {
        if ((other.words_[i] & ~words_[i]) != 0) return false;
    }
    return true;
}

bool CpuSet::intersects(const CpuSet& other) const {
    for (std::size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) {
        if ((other.words_[i] & words_[i]) != 0) return true;
    }
    return false;
}

CpuSet& CpuSet::operator|=(const CpuSet& other) {
    if (words_.size() < other.words_.size()) words_.resize(other.words_.size());
    for (std::size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
}

CpuSet& CpuSet::operator&=(const CpuSet& other) {
    words_.resize(std::min(words_.size(), other.words_.size()));
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
    trim_zeros();
    return *this;
}

CpuSet& CpuSet::operator-=(const CpuSet& other) {
    for (std::size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) words_[i] &= ~other.words_[i];
    trim_zeros();
    return *this;
}

void CpuSet::trim_zeros() {
    while (!words_.empty() && words_.back() == 0) words_.pop_back();
}

std::string CpuSet::hex_mask() const {
    if (empty()) return "0x0";
    std::string mask = strfmt("0x{:x}", words_.back());
    for (std::size_t i = words_.size() - 1; i-- > 0;) mask += strfmt("{:016x}", words_[i]);
    return mask;
}

std::string to_string(const CpuSet& cpus) { return number_ranges(cpus.members()); }

}  // namespace stepcheck
