#include "cli/progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "text/json.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

constexpr Duration redraw_period = 200ms;
constexpr Duration line_period = 5s;
constexpr Duration rate_period = 10s;

/// How many rows all tables have, going by the share done of each. Those not begun count as the average of the others.
double expected_rows(const std::vector<TableStatus>& tables) {
    double rows = 0;
    double known = 0;
    for (const TableStatus& table : tables) {
        if (table.done <= 0) continue;
        rows += static_cast<double>(table.counts.read()) / table.done;
        ++known;
    }
    return known > 0 ? rows * static_cast<double>(tables.size()) / known : 0;
}

std::string bar(double done, size_t width) {
    std::string text;
    for (size_t i = 0; i < width; ++i)
        text += static_cast<double>(i + 1) <= done * static_cast<double>(width) ? "█" : "░";
    return text;
}

/// A line for each table; if they do not fit, the ones under way come first.
std::vector<std::string> table_lines(std::vector<TableStatus> tables, Console::Size screen) {
    const size_t room = std::max<size_t>(screen.rows, 6) - 5;
    const size_t hidden = tables.size() - std::min(room, tables.size());
    if (hidden > 0)
        std::ranges::stable_sort(tables, {}, [](const TableStatus& t) { return std::pair(!t.active, t.finished); });
    tables.resize(tables.size() - hidden);
    size_t name_width = 0;
    for (const TableStatus& table : tables) name_width = std::max(name_width, table.name.size());
    const size_t bar_width = std::clamp<size_t>(screen.columns - std::min(screen.columns, name_width + 32), 8, 40);
    std::vector<std::string> lines;
    for (const TableStatus& table : tables) {
        lines.push_back(fmt::format("{:{}}  {} {:3}% {:>15} rows", table.name, name_width, bar(table.done, bar_width),
                                    table.finished ? 100 : std::min(static_cast<int>(table.done * 100), 99),
                                    count_text(table.counts.read())));
        if (table.counts.rejected > 0) lines.back() += fmt::format(", {} rejected", count_text(table.counts.rejected));
    }
    if (hidden > 0) lines.push_back(fmt::format("and {} more tables", hidden));
    return lines;
}

}  // namespace

ProgressDisplay::ProgressDisplay(Console& console, const Stage& stage, double rate_limit)
    : console_(console),
      stage_(stage),
      rate_limit_(rate_limit),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

ProgressDisplay::~ProgressDisplay() {
    thread_ = {};
    if (console_.is_terminal()) console_.show({});
}

void ProgressDisplay::run(const std::stop_token& stop) try {
    console_.show_waiting_elsewhere();
    for (Moment next_line = Clock::now() + line_period;; pause_for(redraw_period, stop)) {
        const bool due = Clock::now() >= next_line;
        if (due) next_line = Clock::now() + line_period;
        show(stage_.progress(), due);
    }
} catch (const Cancelled&) {
    return;
}

void ProgressDisplay::show(const std::vector<TableStatus>& tables, bool line_is_due) {
    const uint64_t read = total_of(tables).read();
    const auto rows = static_cast<double>(read);
    const Moment now = Clock::now();
    // After a rewind the earlier points would give a rate below zero.
    while (!recent_.empty() && (now - recent_.front().at > rate_period || recent_.back().rows > rows))
        recent_.pop_front();
    recent_.push_back({now, rows});
    const double span = in_seconds(now - recent_.front().at);
    const double rate = span > 0 ? (rows - recent_.front().rows) / span : 0;
    const double expected = std::max(expected_rows(tables), rows);
    const double done = expected > 0 ? rows / expected : 0;
    const auto left = rate > 0 && expected > 0 ? std::optional(std::min((expected - rows) / rate, 1e9)) : std::nullopt;

    std::string reason = console_.waiting();
    const bool newly_waiting = !std::exchange(was_waiting_, !reason.empty()) && !reason.empty();
    if (reason.empty() && rate_limit_ > 0 && rate > 0.8 * rate_limit_) reason = "held to --rate";
    const std::string line =
        fmt::format("{} rows, {}%, {} rows/s{}", count_text(read), static_cast<int>(done * 100),
                    count_text(static_cast<uint64_t>(rate)), left ? ", ETA " + duration_text(from_seconds(*left)) : "");
    if (console_.is_terminal()) {
        std::vector<std::string> lines = table_lines(tables, Console::size());
        lines.push_back(line);
        if (!reason.empty()) lines.push_back("waiting: " + reason);
        console_.show(lines);
    } else if (line_is_due || newly_waiting) {
        console_.print(console_.is_json() ? to_line({{"event", "progress"},
                                                     {"read", read},
                                                     {"done", done},
                                                     {"rows_per_second", rate},
                                                     {"seconds_left", left ? Json(*left) : Json()},
                                                     {"waiting", reason.empty() ? Json() : Json(reason)}})
                                          : line + (reason.empty() ? "" : "; waiting: " + reason));
    }
}

}  // namespace cqlferry::cli
