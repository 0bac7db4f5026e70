#include "reconcile/evidence.h"

#include <algorithm>
#include <ranges>

namespace cqlferry {
namespace {

constexpr int most_pauses = 5;

uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9E3779B97F4A7C15 + 1;
    return hash ^ hash >> 29;
}

uint64_t mix(uint64_t hash, Bytes bytes) { return mix(hash, std::hash<Bytes>()(bytes)); }

uint64_t item_of(const Gap& gap) {
    const Atom& atom = gap.any();
    return gap.of_order ? mix(0, ~uint64_t{atom.column}) : mix(mix(mix(0, atom.column), atom.field), atom.name);
}

/// Whether it shows a write time, and none so recent that the write may be on its way to the other side. A gap with no
/// time could also have closed and opened again between two readings.
bool is_old(const Gap& gap, Instant now, Duration age) {
    const auto micros = std::chrono::ceil<Instant::duration>(age);
    bool has_time = false;
    for (const std::span<const Atom> side : {gap.source, gap.target}) {
        for (const Atom& atom : side) {
            if (atom.times.written_is_guess) continue;
            const Instant written = instant_of(atom.times.written);
            if (written > now - micros && written < now + micros) return false;
            has_time = true;
        }
    }
    return has_time;
}

}  // namespace

uint64_t fingerprint_of(std::span<const Atom> atoms) {
    uint64_t hash = 0;
    for (const Atom& atom : atoms) {
        hash = mix(mix(mix(hash, atom.column), atom.element.first.bytes()), atom.element.second.bytes());
        hash = mix(mix(hash, std::to_underlying(atom.written().value_or(WriteTime()))), atom.times.expires == never);
    }
    return hash;
}

uint64_t fingerprint_of(std::span<const Gap> gaps) {
    uint64_t hash = 0;
    for (const Gap& gap : gaps)
        hash = mix(mix(mix(hash, item_of(gap)), fingerprint_of(gap.source)), fingerprint_of(gap.target));
    return hash;
}

/// Returns whether it is unchanged.
bool Evidence::Side::take(uint64_t latest, const ReadingTime& time) {
    const bool same = state == latest;
    *this = same ? Side{state, since, readings + 1} : Side{latest, time.ended, 1};
    return same;
}

bool Evidence::Side::has_lasted(uint32_t pauses, const ReadingTime& time, const Rules& rules) const {
    return readings > pauses && time.began - since >= pauses * rules.pause;
}

bool Evidence::Lead::has_a_steady_side(const ReadingTime& time, const Rules& rules) const {
    return target.has_lasted(2, time, rules) || (!rules.for_adding && source.has_lasted(2, time, rules));
}

/// The lead for an item, after this reading.
std::optional<Evidence::Lead> Evidence::follow(uint64_t item, const Gap& gap, bool may_be_new, const ReadingTime& time,
                                               const Rules& rules) const {
    const auto known = std::ranges::lower_bound(leads_, item, {}, &Lead::item);
    const bool is_known = known != leads_.end() && known->item == item;
    if (!is_known && !may_be_new) return std::nullopt;
    const uint64_t ours = fingerprint_of(gap.source);
    const uint64_t theirs = fingerprint_of(gap.target);
    const auto first = [&](uint64_t state) {
        return Side{state, seen_before_.value_or(time.ended), seen_before_ ? 1U : 0U};
    };
    Lead lead = is_known ? *known : Lead{item, first(ours), first(theirs)};
    const bool source_stays = lead.source.take(ours, time);
    const bool target_stays = lead.target.take(theirs, time);
    if (rules.for_adding ? !target_stays : !source_stays) lead.effort = {};
    lead.confirmed = (lead.confirmed && source_stays && target_stays) || lead.has_a_steady_side(time, rules) ||
                     (lead.source.has_lasted(1, time, rules) && lead.target.has_lasted(1, time, rules) &&
                      is_old(gap, time.now, 2 * rules.pause));
    return lead;
}

std::vector<Evidence::Confirmed> Evidence::observe(const Comparison& row, const ReadingTime& time, const Rules& rules) {
    const bool takes_new = readings_++ == 0;
    if (takes_new) opened_at_ = time.ended;
    exhausted_ = readings_ > most_pauses && time.began - opened_at_ >= most_pauses * rules.pause;

    std::vector<Lead> next;
    next.reserve(row.gaps.size());
    std::vector<Confirmed> confirmed;
    const auto same_column = [](const Gap& a, const Gap& b) { return a.any().column == b.any().column; };
    for (const auto gaps : row.gaps | std::views::chunk_by(same_column)) {
        // Elements come and go, so a collection is also followed as a whole.
        const uint32_t column = gaps[0].any().column;
        std::optional<Lead> whole;
        if (row.table.columns[column].type.is_multi_cell()) {
            whole = follow(mix(UINT64_MAX / 3, column),
                           {of_column(row.source_atoms, column), of_column(row.target_atoms, column)}, takes_new, time,
                           rules);
        }
        const bool is_left_behind = whole && whole->has_a_steady_side(time, rules);
        bool all_confirmed = true;
        for (const Gap& gap : gaps) {
            const std::optional<Lead> lead = follow(item_of(gap), gap, takes_new || is_left_behind, time, rules);
            const bool is_confirmed = lead && (lead->confirmed || is_left_behind);
            if (lead) next.emplace_back(*lead).confirmed = is_confirmed;
            if (is_confirmed) confirmed.push_back({&gap, nullptr});
            all_confirmed &= is_confirmed;
        }
        if (whole) next.emplace_back(*whole).confirmed = all_confirmed;
    }
    seen_before_.reset();
    std::ranges::sort(next, {}, &Lead::item);
    leads_ = std::move(next);
    for (auto& [gap, effort] : confirmed)
        effort = &std::ranges::lower_bound(leads_, item_of(*gap), {}, &Lead::item)->effort;
    return confirmed;
}

void Evidence::note_write(bool acknowledged) {
    for (Lead& lead : leads_) {
        auto& [made, planned] = lead.effort;
        made = planned = acknowledged ? planned : made;
    }
    readings_ = 0;
}

}  // namespace cqlferry
