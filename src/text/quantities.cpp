#include "text/quantities.h"

#include <fmt/format.h>

#include <sstream>

#include "base/strings.h"

namespace cqlferry {

std::string count_text(uint64_t count) {
    return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string size_text(double bytes) {
    if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
    for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
        bytes /= 1024;
        if (bytes < 1024) return fmt::format("{:.1f} {}", bytes, unit);
    }
    return fmt::format("{:.1f} PiB", bytes / 1024);
}

std::string duration_text(Duration duration) {
    const auto seconds = duration / 1s;
    if (seconds < 10) return fmt::format("{:.1f}s", in_seconds(duration));
    if (seconds < 60) return fmt::format("{}s", seconds);
    if (seconds < 3600) return fmt::format("{}m {}s", seconds / 60, seconds % 60);
    if (seconds < 86400) return fmt::format("{}h {}m", seconds / 3600, seconds / 60 % 60);
    return fmt::format("{}d {}h", seconds / 86400, seconds / 3600 % 24);
}

std::optional<Instant> parse_instant(const std::string& text) {
    if (const auto micros = parse_number<int64_t>(text)) return Instant(Instant::duration(*micros));
    for (const char* format : {"%FT%TZ", "%F %TZ", "%FT%T%Ez", "%F %T%Ez", "%FT%T%z", "%F %T%z", "%F"}) {
        std::istringstream in(text);
        Instant instant;
        if (in >> std::chrono::parse(format, instant) && in.peek() == EOF) return instant;
    }
    return std::nullopt;
}

std::string printable(std::string_view text, size_t limit) {
    std::string shown;
    for (const unsigned char c : text) {
        if (shown.size() >= limit && (c & 0xC0) != 0x80) return shown + "...";
        shown += c < 0x20 || c == 0x7F ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
    }
    return shown;
}

}  // namespace cqlferry
