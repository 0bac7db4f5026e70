#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace cqlferry {

/// `1,234,567`
std::string count_text(uint64_t count);
/// `1.2 GiB`
std::string size_text(double bytes);
/// `0.4s`, `3m 20s`, `2d 4h`
std::string duration_text(Duration duration);

/// An ISO 8601 time with its zone, a date (midnight UTC), or a number of microseconds since 1970.
std::optional<Instant> parse_instant(const std::string& text);

/// `text` made safe to show on a terminal: control characters are spelt out, and it is cut near `limit` bytes.
std::string printable(std::string_view text, size_t limit = std::string::npos);

}  // namespace cqlferry
