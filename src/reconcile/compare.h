#pragma once

#include "reconcile/atom.h"

namespace cqlferry {

/// An atom in which two rows differ. Each side has it or not; a list may have it several times.
struct Gap {
    std::span<const Atom> source;
    std::span<const Atom> target;
    bool of_order = false;  ///< Both lists have these two elements, but in each other's place.

    const Atom& any() const { return source.empty() ? target[0] : source[0]; }
};

/// Two versions of a row, of which either may be absent, and how they differ. One object serves row after row.
class Comparison {
public:
    /// The table must outlive this.
    Comparison(const Table& table, Duration clock_skew);

    /// What is on one side alone and expires about `now` makes no gap.
    void compare(RowView source_row, RowView target_row, Instant now);

    const Table& table;
    RowView source;
    RowView target;
    std::vector<Gap> gaps;  ///< By column
    bool is_retimed = false;
    // Only if there are gaps
    std::vector<Atom> source_atoms;
    std::vector<Atom> target_atoms;

private:
    using Atoms = std::span<const Atom>;

    bool are_plainly_alike() const;
    bool expire_together(const Times& a, const Times& b) const;  // The source's first
    bool are_equal(Atoms ours, Atoms theirs, Instant now);
    void compare_order(std::vector<const Atom*>& ours, std::vector<const Atom*>& theirs);

    const std::chrono::seconds tolerance_;
};

}  // namespace cqlferry
