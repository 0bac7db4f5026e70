#include "base/time.h"

#include <condition_variable>
#include <ctime>
#include <mutex>

#include "base/error.h"

namespace cqlferry {

Moment Clock::now() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return Moment(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec));
}

Instant wall_clock() { return std::chrono::floor<Instant::duration>(std::chrono::system_clock::now()); }

void pause_for(Duration duration, const std::stop_token& stop) {
    if (duration <= 0s) return;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
    if (stop.stop_requested()) throw Cancelled();
}

}  // namespace cqlferry
