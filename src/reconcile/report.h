#pragma once

// The format is described in docs/state.md.

#include "engine/counts.h"
#include "reconcile/evidence.h"
#include "text/json.h"

namespace cqlferry {

enum class Difference : uint8_t { missing, extra, different };

std::string_view to_string(Difference difference);

/// Of a row that has gaps.
inline Difference difference_of(const Comparison& row) {
    return !row.target ? Difference::missing : !row.source ? Difference::extra : Difference::different;
}

inline uint64_t& count_of(Findings& found, Difference difference) {
    return *std::array{&found.missing, &found.extra, &found.different}[std::to_underlying(difference)];
}

/// A line for each column of these gaps; for a missing or extra row, one in all. They lack `close_lines`.
std::string open_lines(const Comparison& row, Difference difference, std::span<const Evidence::Confirmed> gaps);

/// Adds the finished lines to `out`. `repair` is what became of one, or empty.
void close_lines(std::string_view lines, std::string_view repair, std::string& out);

/// Every cell and element of a row, with its times.
Json describe_cells(const Table& table, RowView row);

}  // namespace cqlferry
