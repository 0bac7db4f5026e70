#pragma once

#include "reconcile/evidence.h"

namespace cqlferry {

struct RepairRules {
    bool overwrite_newer = false;
    bool delete_extra = false;
    Duration clock_skew = 1s;
};

/// Why nothing more can be written for a row.
enum class Hindrance { newer, extra, untold_expiry, deleted_counter };

std::string_view to_string(Hindrance hindrance);

/// Adds to `out` the next attempt at closing a row's gaps, and plans their efforts. Each gap gets the gentlest write
/// that has not been tried: at the source's time; a microsecond later, which breaks a tie; and, if the rules allow, at
/// `read_at` less the skew. The source's version must have been read no earlier than `read_at`, and must outlive `out`.
std::optional<Hindrance> add_repair(const Comparison& row, std::span<const Evidence::Confirmed> gaps,
                                    const RepairRules& rules, Instant read_at, Batch& out);

}  // namespace cqlferry
