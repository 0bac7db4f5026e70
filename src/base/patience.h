#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "base/time.h"

namespace cqlferry {

/// How a call that may have to wait should go about it.
struct Patience {
    std::stop_token stop;
    Duration limit = 1min;                           ///< For one obstacle
    std::function<void(const std::string&)> report;  ///< Told now and then what is being waited for. Any thread.

    void waiting(const std::string& reason) const {
        if (report) report(reason);
    }
    void check_stop() const;
};

/// The growing pauses between attempts at one thing.
class Backoff {
public:
    explicit Backoff(const Patience& patience) : patience_(patience) {}

    /// Pauses. Throws an `unfinished` error with the reason once the limit has passed, and `Cancelled` on a stop.
    void pause(const std::string& reason);
    /// Call on progress.
    void reset() { attempts_ = 0; }

private:
    const Patience& patience_;
    int attempts_ = 0;
    Moment since_;
};

}  // namespace cqlferry
