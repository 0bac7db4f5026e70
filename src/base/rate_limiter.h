#pragma once

#include <algorithm>
#include <mutex>

#include "base/time.h"

namespace cqlferry {

/// Spaces out the work of several threads so that it averages a given rate.
class RateLimiter {
public:
    explicit RateLimiter(double per_second) : per_second_(per_second) {}

    /// Books `count` items and says how long to wait before doing them.
    Duration book(size_t count, Moment now) {
        const std::scoped_lock lock(mutex_);
        free_at_ = std::max(free_at_, now - burst) + from_seconds(static_cast<double>(count) / per_second_);
        return free_at_ - now;
    }

private:
    static constexpr Duration burst = 50ms;

    const double per_second_;
    std::mutex mutex_;
    Moment free_at_;
};

}  // namespace cqlferry
