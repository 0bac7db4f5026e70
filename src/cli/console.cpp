#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/strings.h"
#include "text/json.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

/// Whoever waits says so again within this.
constexpr Duration freshness = 1500ms;

bool can_redraw() {
    const char* terminal = secure_getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && std::string_view(terminal) == "dumb");
}

}  // namespace

Console::Console(bool json) : json_(json), terminal_(!json && can_redraw()) {
    set_log_handler([this](Level level, std::string_view message) { write(level, message); });
}

Console::~Console() { set_log_handler({}); }

Console::Size Console::size() {
    winsize size{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {24, 80};
    return {size.ws_row, size.ws_col};
}

void Console::write(Level level, std::string_view message) {
    const char* name = level == Level::note ? "note" : level == Level::warning ? "warning" : "error";
    // Messages quote servers and users' data, which must not drive the terminal.
    print(json_ ? to_line({{"event", name}, {"message", message}})
                : name + (": " + join(split(message, '\n'), "\n",
                                      [](const std::string& line) { return printable(line, 2000); })));
}

void Console::print(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    redraw(line + "\n", block_);
}

void Console::show(const std::vector<std::string>& lines) {
    const std::scoped_lock lock(mutex_);
    redraw("", join(lines, "", [](const std::string& line) { return line + "\n"; }));
}

void Console::redraw(const std::string& above, std::string block) {
    std::string text;
    if (!block_.empty()) text = fmt::format("\r\x1b[{}A\x1b[J", std::ranges::count(block_, '\n'));
    block_ = std::move(block);
    text += above;
    // Without wrapping, so that the block is as many rows high as it has lines.
    if (!block_.empty()) text += "\x1b[?7l" + block_ + "\x1b[?7h";
    std::cerr << text;
}

void Console::set_waiting(const std::string& reason) {
    const Moment now = Clock::now();
    {
        const std::scoped_lock lock(mutex_);
        waiting_ = reason;
        if (now - std::exchange(waiting_at_, now) > freshness) next_waiting_note_ = now + 2s;
        if (waiting_is_shown_ || now < next_waiting_note_) return;
        next_waiting_note_ = now + 10s;
    }
    log(Level::note, "waiting: " + reason);
}

void Console::show_waiting_elsewhere() {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
    waiting_is_shown_ = true;
}

std::string Console::waiting() const {
    const std::scoped_lock lock(mutex_);
    return Clock::now() - waiting_at_ < freshness ? printable(waiting_, 200) : "";
}

}  // namespace cqlferry::cli
