#pragma once

#include <functional>
#include <string_view>

namespace cqlferry {

enum class Level { note, warning, error };

using LogHandler = std::function<void(Level, std::string_view)>;

/// Replaces the handler that every message goes to, and returns the old one. It is called by one thread at a time.
LogHandler set_log_handler(LogHandler handler);

void log(Level level, std::string_view message);

}  // namespace cqlferry
