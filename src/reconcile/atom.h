#pragma once

#include <algorithm>

#include "model/batch.h"
#include "model/elements.h"
#include "model/order.h"
#include "model/schema.h"

namespace cqlferry {

/// The least thing that has times of its own: a single cell, an element, a field, or a row's marker.
struct Atom {
    uint32_t column = 0;    ///< 0 for the marker
    uint32_t part = 0;      ///< Shared by the elements that came in one part
    uint32_t position = 0;  ///< In the row
    Element element;        ///< A single cell is `first`.
    Times times;
    // What it is known by within its column. Elements of a list are known by value, so several may share a name.
    uint32_t field = 0;
    Bytes name;
    const Type* name_type = nullptr;  ///< In a set or map, where names with other bytes can be the same cell

    bool is_marker() const { return column == 0; }
    /// Nothing if it is a guess.
    std::optional<WriteTime> written() const {
        return times.written_is_guess ? std::nullopt : std::optional(times.written);
    }
};

inline std::weak_ordering compare_identities(const Atom& a, const Atom& b) {
    if (a.column != b.column || a.field != b.field)
        return std::pair(a.column, a.field) <=> std::pair(b.column, b.field);
    return a.name_type ? compare(*a.name_type, a.element.first, b.element.first) : a.name <=> b.name;
}

inline bool precedes(const Atom& a, const Atom& b) { return compare_identities(a, b) < 0; }

/// Replaces `atoms` with those of a row, if there is one, in the order of their identities.
void split_row(const Table& table, RowView row, std::vector<Atom>& atoms);

inline std::span<const Atom> of_column(std::span<const Atom> atoms, uint32_t column) {
    return std::ranges::equal_range(atoms, column, {}, &Atom::column);
}

/// The atoms of one column, in the order in which the row has them.
std::vector<Atom> atoms_in(std::span<const Atom> atoms, uint32_t column);

/// The value of a multi-cell column that has just these atoms, which are in order.
std::string value_of(const Type& type, std::span<const Atom> atoms);

}  // namespace cqlferry
