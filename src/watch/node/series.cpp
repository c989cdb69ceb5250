#include "watch/node/series.h"

#include <cmath>
#include <numeric>

#include "base/lists.h"

namespace stepcheck {

void Series::add(double value, double seconds) {
    const double end = seconds_ + seconds;
    for (; end > part_seconds_ * most_parts; part_seconds_ *= 2) {
        std::vector<double> pairs((sums_.size() + 1) / 2);
        for (std::size_t i = 0; i < sums_.size(); ++i) pairs[i / 2] += sums_[i];
        sums_ = std::move(pairs);
    }
    sums_.resize(static_cast<std::size_t>(std::ceil(end / part_seconds_)));
    for (auto i = static_cast<int>(seconds_ / part_seconds_); i < count_of(sums_); ++i)
        sums_[i] += value * (std::min(end, (i + 1) * part_seconds_) - std::max(seconds_, i * part_seconds_));
    seconds_ = end;
}

std::optional<int> Series::mean() const {
    if (seconds_ <= 0) return std::nullopt;
    return std::lround(std::accumulate(sums_.begin(), sums_.end(), 0.0) / seconds_);
}

std::vector<int> Series::course() const {
    return mapped(numbers_below(count_of(sums_)), [&](int i) {
        return static_cast<int>(std::lround(sums_[i] / std::min(part_seconds_, seconds_ - i * part_seconds_)));
    });
}

}  // namespace stepcheck
