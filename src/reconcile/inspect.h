#pragma once

#include "reconcile/pairing.h"
#include "text/json.h"

namespace cqlferry {

/// All that both sides have of a small selection, read once.
struct Inspection {
    Findings found;
    Json rows = Json::array();  ///< Each has its `key`, `difference` and differing `columns`, and both sides' cells.
};

/// Refuses a selection that is too large to show.
Inspection inspect(const Transfer& transfer, TableSource& target, Duration clock_skew, const Patience& patience);

}  // namespace cqlferry
