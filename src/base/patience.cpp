#include "base/patience.h"

#include <fmt/format.h>

#include <random>

#include "base/error.h"

namespace cqlferry {

void Patience::check_stop() const {
    if (stop.stop_requested()) throw Cancelled();
}

void Backoff::pause(const std::string& reason) {
    if (attempts_ == 0) since_ = Clock::now();
    if (const Duration waited = Clock::now() - since_; waited > patience_.limit) {
        throw Error(Error::Kind::unfinished, fmt::format("gave up after waiting {} s: {}", waited / 1s, reason));
    }
    patience_.waiting(reason);
    thread_local std::minstd_rand random(std::random_device{}());
    const double longest = std::min(0.025 * (1 << std::min(attempts_++, 6)), 1.0);
    pause_for(from_seconds(std::uniform_real_distribution(longest / 2, longest)(random)), patience_.stop);
}

}  // namespace cqlferry
