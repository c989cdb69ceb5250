#pragma once

#include <optional>
#include <vector>

namespace stepcheck {

/// The mean of a value over time, and its course in a bounded number of equal parts.
class Series {
public:
    /// The value was `value` for the next `seconds`.
    void add(double value, double seconds);

    std::optional<int> mean() const;
    std::vector<int> course() const;

private:
    static constexpr std::size_t most_parts = 32;

    double part_seconds_ = 0.25;
    double seconds_ = 0;
    std::vector<double> sums_;
};

}  // namespace stepcheck
