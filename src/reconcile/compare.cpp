#include "reconcile/compare.h"

#include <algorithm>
#include <ranges>

#include "model/encoding.h"

namespace cqlferry {
namespace {

/// Equal bytes, except that clients differ in whether they send the null fields at the end of a tuple or user type.
bool is_same_value(const Type& type, Cell a, Cell b) {
    if (a == b) return true;
    if (a.length <= 0 || b.length <= 0 || !(type.contains(Kind::tuple) || type.contains(Kind::user))) return false;
    size_t index = 0;
    const auto is_same_item = [&](Cell x, Cell y) { return is_same_value(type.item(index++), x, y); };
    if (type.kind != Kind::tuple && type.kind != Kind::user)
        return std::ranges::equal(items_of(type, a.bytes()), items_of(type, b.bytes()), is_same_item);
    const auto next = [](ByteReader& in) { return in.done() ? Cell::null() : in.cell(); };
    for (ByteReader ours(a.bytes()), theirs(b.bytes()); !ours.done() || !theirs.done();) {
        // The target's type may have more fields.
        if (index < type.parts.size() ? !is_same_item(next(ours), next(theirs)) : next(ours) != next(theirs))
            return false;
    }
    return true;
}

bool has_same_value(const Type& type, const Atom& a, const Atom& b) {
    if (!type.is_multi_cell()) return is_same_value(type, a.element.first, b.element.first);
    if (type.kind == Kind::user) return is_same_value(type.parts[a.field], a.element.first, b.element.first);
    return is_same_value(type.parts[0], a.element.first, b.element.first) &&
           is_same_value(type.parts.back(), a.element.second, b.element.second);
}

bool is_retiming(const Times& a, const Times& b) {
    return a.written != b.written && !a.written_is_guess && !b.written_is_guess;
}

/// Takes the atoms with the identity of `first` off the front.
std::span<const Atom> take(std::span<const Atom>& atoms, const Atom& first) {
    size_t count = 0;
    while (count < atoms.size() && compare_identities(atoms[count], first) == 0) ++count;
    return std::exchange(atoms, atoms.subspan(count)).first(count);
}

}  // namespace

Comparison::Comparison(const Table& table, Duration clock_skew)
    : table(table), tolerance_(2s + std::chrono::ceil<std::chrono::seconds>(clock_skew)) {}

bool Comparison::expire_together(const Times& a, const Times& b) const {
    if (a.expires == b.expires || b.expiry_is_guess) return true;
    if (a.expiry_is_guess) return !(a.surely_expires && b.expires == never);
    const auto [earlier, later] = std::minmax(a.expires, b.expires);
    return later != never && (later == untold || later - earlier <= tolerance_);
}

bool Comparison::are_plainly_alike() const {
    const auto same_times = [&](const Times& a, const Times& b) { return !is_retiming(a, b) && expire_together(a, b); };
    const auto same_part = [&](const Part& a, const Part& b) {
        return a.column == b.column && a.value == b.value && same_times(a.times, b.times);
    };
    return source && target && same_times(source.times(), target.times()) &&
           std::ranges::equal(source.cells(), target.cells()) &&
           std::ranges::equal(source.parts(), target.parts(), same_part);
}

void Comparison::compare(RowView source_row, RowView target_row, Instant now) {
    source = source_row;
    target = target_row;
    gaps.clear();
    is_retimed = false;
    if (are_plainly_alike()) return;

    split_row(table, source, source_atoms);
    split_row(table, target, target_atoms);
    std::vector<const Atom*> our_list;  // The elements that both lists have
    std::vector<const Atom*> their_list;
    for (Atoms left = source_atoms, right = target_atoms; !left.empty() || !right.empty();) {
        const Atom& first = right.empty() || (!left.empty() && precedes(left[0], right[0])) ? left[0] : right[0];
        if (!our_list.empty() && our_list[0]->column != first.column) compare_order(our_list, their_list);
        const Gap gap{take(left, first), take(right, first)};
        // A marker's times are those of the row's cells, if it has any.
        if (first.is_marker() && source && target && source_atoms.size() + target_atoms.size() > 2) continue;
        if (!are_equal(gap.source, gap.target, now)) {
            gaps.push_back(gap);
        } else if (table.columns[first.column].type.is_multi_cell_list() && gap.source.size() == gap.target.size()) {
            for (const Atom& atom : gap.source) our_list.push_back(&atom);
            for (const Atom& atom : gap.target) their_list.push_back(&atom);
        }
    }
    compare_order(our_list, their_list);
}

bool Comparison::are_equal(Atoms ours, Atoms theirs, Instant now) {
    if (ours.size() != theirs.size()) {
        const auto [fewer, more] = ours.size() < theirs.size() ? std::pair(ours, theirs) : std::pair(theirs, ours);
        const Expiry soon = std::chrono::ceil<std::chrono::seconds>(now) + tolerance_;
        const auto is_fading = [&](const Atom& atom) { return atom.times.expires <= soon; };
        return std::cmp_greater_equal(std::ranges::count_if(more, is_fading), more.size() - fewer.size());
    }
    // A server that does not tell a list's times shows how many equal elements expire, but not which.
    std::array<std::vector<Atom>, 2> sorted;
    if (ours.size() > 1 && (ours[0].times.written_is_guess || theirs[0].times.written_is_guess)) {
        sorted = {std::vector(std::from_range, ours), std::vector(std::from_range, theirs)};
        for (auto& atoms : sorted) std::ranges::sort(atoms, {}, [](const Atom& atom) { return atom.times.expires; });
        std::tie(ours, theirs) = std::tie(sorted[0], sorted[1]);
    }
    return std::ranges::equal(ours, theirs, [&](const Atom& a, const Atom& b) {
        is_retimed |= is_retiming(a.times, b.times);
        return expire_together(a.times, b.times) && has_same_value(table.columns[a.column].type, a, b);
    });
}

void Comparison::compare_order(std::vector<const Atom*>& ours, std::vector<const Atom*>& theirs) {
    std::ranges::sort(ours, {}, &Atom::position);
    std::ranges::sort(theirs, {}, &Atom::position);
    const auto [a, b] = std::ranges::mismatch(ours, theirs, {}, &Atom::name, &Atom::name);
    if (a != ours.end()) gaps.push_back({{*a, 1}, {*b, 1}, true});
    ours.clear();
    theirs.clear();
}

}  // namespace cqlferry
