#include "base/log.h"

#include <mutex>
#include <utility>

namespace cqlferry {
namespace {

std::mutex mutex;
LogHandler current;

}  // namespace

LogHandler set_log_handler(LogHandler handler) {
    const std::scoped_lock lock(mutex);
    return std::exchange(current, std::move(handler));
}

void log(Level level, std::string_view message) {
    const std::scoped_lock lock(mutex);
    if (current) current(level, message);
}

}  // namespace cqlferry
