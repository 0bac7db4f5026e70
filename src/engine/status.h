#pragma once

#include <string>
#include <vector>

#include "engine/checkpoint.h"

namespace cqlferry {

/// A unit that has to wait for a later run.
struct Parked {
    std::string place;  ///< For people
    std::string obstacle;
};

struct TableStatus {
    std::string name;
    Counts counts;
    double done = 0;  ///< From 0 to 1
    bool finished = false;
    bool active = false;
    std::vector<Parked> parked;
    std::string list_file;  ///< Of rejects or differences. Empty if there is none
};

inline Counts total_of(const std::vector<TableStatus>& tables) {
    Counts sum;
    for (const TableStatus& table : tables) sum += table.counts;
    return sum;
}

}  // namespace cqlferry
