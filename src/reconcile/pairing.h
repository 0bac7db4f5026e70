#pragma once

#include "engine/sort.h"
#include "engine/worker.h"
#include "reconcile/repair.h"

namespace cqlferry {

/// What to do about a table's differences.
struct Purpose {
    enum class Kind {
        count,  ///< Only keys are read, and nothing is listed.
        report,
        repair,
        copy,  ///< Of counters: what the target alone has is left, and rows count as written or rejected.
    };

    Kind kind = Kind::report;
    RepairRules rules;
    double sample = 1;

    bool writes() const { return kind >= Kind::repair; }
    /// Between two readings of a difference.
    Duration pause() const { return std::max<Duration>(2 * rules.clock_skew, 1s); }
};

/// How to read a table back from the target, in the columns of its transfer. Both sides have regions, and the target's
/// are the units of the work.
struct Pairing {
    std::shared_ptr<TableSource> target;
    std::shared_ptr<Sort> sorted;  ///< The source's rows, mapped, if it does not have them in the target's order
    std::function<std::optional<Key>(const Key&)> source_key;  ///< Nothing if the source cannot have it
    bool is_filtered = false;

    const Regions& regions() const { return *target->regions(); }
};

}  // namespace cqlferry
