#include "reconcile/atom.h"

#include <algorithm>
#include <ranges>

namespace cqlferry {

void split_row(const Table& table, RowView row, std::vector<Atom>& atoms) {
    atoms.clear();
    if (!row) return;
    uint32_t part = 0;
    const auto add = [&](size_t column, const Element& element, const Times& times) -> Atom& {
        return atoms.emplace_back(column, part, atoms.size(), element, times);
    };
    if (row.kind() == Row::Kind::regular) add(0, {}, row.times());
    for (size_t column = 0; column < row.cells().size(); ++column, ++part) {
        const Cell cell = row.cells()[column];
        if (cell.has_value() && !table.columns[column].in_key()) add(column, {.first = cell}, row.times());
    }
    for (const auto& [column, times, value] : row.parts()) {
        ++part;
        const Type& type = table.columns[column].type;
        if (!type.is_multi_cell()) {
            add(column, {.first = value}, times);
            continue;
        }
        for (const Element& element : elements_of(type, value)) {
            Atom& atom = add(column, element, times);
            if (type.kind == Kind::user) {
                atom.field = element.index;
            } else {
                atom.name = element.first.bytes();
                if (!type.is_multi_cell_list()) atom.name_type = type.parts.data();
            }
        }
    }
    if (!std::ranges::is_sorted(atoms, precedes)) std::ranges::stable_sort(atoms, precedes);
}

std::vector<Atom> atoms_in(std::span<const Atom> atoms, uint32_t column) {
    auto found = of_column(atoms, column) | std::ranges::to<std::vector>();
    std::ranges::sort(found, {}, &Atom::position);
    return found;
}

std::string value_of(const Type& type, std::span<const Atom> atoms) {
    return value_of(type, atoms | std::views::transform(&Atom::element) | std::ranges::to<std::vector>());
}

}  // namespace cqlferry
