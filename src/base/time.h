#pragma once

#include <chrono>
#include <stop_token>

namespace cqlferry {

using namespace std::chrono_literals;

/// A steady clock that also counts the time for which the machine sleeps, since cells go on expiring meanwhile.
struct Clock {
    using duration = std::chrono::nanoseconds;
    using rep = duration::rep;
    using period = duration::period;
    using time_point = std::chrono::time_point<Clock>;
    static constexpr bool is_steady = true;
    static time_point now();
};

using Duration = Clock::duration;
using Moment = Clock::time_point;
/// A time by the calendar.
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

Instant wall_clock();

inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
inline Duration from_seconds(double seconds) {
    return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

/// Throws `Cancelled` as soon as a stop is requested.
void pause_for(Duration duration, const std::stop_token& stop);

}  // namespace cqlferry
