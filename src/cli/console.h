#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/time.h"

namespace cqlferry::cli {

/// Standard error: log messages, and on a terminal a block of progress that stays below them. Any thread may call it.
class Console {
public:
    /// Takes over the log.
    explicit Console(bool json);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    bool is_json() const { return json_; }
    bool is_terminal() const { return terminal_; }
    struct Size {
        size_t rows;
        size_t columns;
    };
    static Size size();

    /// Replaces the block. Only for a terminal.
    void show(const std::vector<std::string>& lines);
    void print(const std::string& line);

    /// A wait that lasts is logged, unless a progress display has taken that over.
    void set_waiting(const std::string& reason);
    void show_waiting_elsewhere();
    /// The latest reason, while it is fresh.
    std::string waiting() const;

private:
    void write(Level level, std::string_view message);
    void redraw(const std::string& above, std::string block);

    const bool json_;
    const bool terminal_;
    mutable std::mutex mutex_;
    std::string block_;
    std::string waiting_;
    Moment waiting_at_;
    Moment next_waiting_note_;
    bool waiting_is_shown_ = false;
};

}  // namespace cqlferry::cli
