#pragma once

#include <deque>
#include <thread>

#include "cli/console.h"
#include "job/stage.h"

namespace cqlferry::cli {

/// Shows how a stage is going, for as long as it lives: bars on a terminal, otherwise a line now and then.
class ProgressDisplay {
public:
    ProgressDisplay(Console& console, const Stage& stage, double rate_limit);
    ~ProgressDisplay();

private:
    struct Point {
        Moment at;
        double rows;
    };

    void run(const std::stop_token& stop);
    void show(const std::vector<TableStatus>& tables, bool line_is_due);

    Console& console_;
    const Stage& stage_;
    const double rate_limit_;
    std::deque<Point> recent_;
    bool was_waiting_ = false;
    std::jthread thread_;
};

}  // namespace cqlferry::cli
