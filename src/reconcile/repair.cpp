#include "reconcile/repair.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace cqlferry {
namespace {

using Gaps = std::span<const Evidence::Confirmed>;

enum Level : uint8_t { at_own_time, past_a_tie, forced };

std::optional<WriteTime> newest_of(std::span<const Atom> atoms) {
    std::optional<WriteTime> newest;
    for (const Atom& atom : atoms) newest = std::max(newest, atom.written());
    return newest;
}

WriteTime later_by(WriteTime time, int64_t micros) {
    return WriteTime{std::min(std::to_underlying(time), INT64_MAX - micros) + micros};
}

int64_t count_in(std::span<const Atom> counter) {
    return counter.empty() ? 0 : integer_of(counter[0].element.first.bytes());
}

/// One attempt at one row.
class Repair {
public:
    Repair(const Comparison& row, const RepairRules& rules, Instant read_at, Batch& out)
        : row_(row),
          rules_(rules),
          out_(out),
          skew_(std::chrono::ceil<Instant::duration>(rules.clock_skew)),
          forced_time_(write_time_at(read_at - skew_)),
          newest_(newest_of(row.source_atoms)) {}

    std::optional<Hindrance> add(Gaps gaps) {
        if (!row_.source && !rules_.delete_extra) return Hindrance::extra;
        if (!row_.source && row_.target.kind() == Row::Kind::regular) return delete_row(gaps[0]);
        const auto same_column = [](const auto& a, const auto& b) {
            return a.gap->any().column == b.gap->any().column;
        };
        for (const Gaps in_column : gaps | std::views::chunk_by(same_column)) {
            if (type_of(in_column[0].gap->any()).is_multi_cell_list()) {
                mend_list(in_column);
                continue;
            }
            for (const auto& [gap, effort] : in_column) {
                if (gap->source.empty()) {
                    remove(*gap, *effort);
                } else if (row_.table.has_counters()) {
                    add_to_counter(*gap, *effort);
                } else {
                    overwrite(*gap, *effort);
                }
            }
        }
        if (std::ranges::any_of(writes_, [](const Atom& atom) { return atom.times.expires == untold; }))
            return Hindrance::untold_expiry;
        if (writes_.empty() && removals_.empty()) return hindrance_;
        if (!removals_.empty()) add_row(Row::Kind::removals, {}, removals_);
        if (!writes_.empty()) add_writes();
        return std::nullopt;
    }

private:
    const Type& type_of(const Atom& atom) const { return row_.table.columns[atom.column].type; }

    WriteTime time_at(Level level, WriteTime own) const {
        return level == at_own_time ? own : std::max(later_by(own, 1), level == forced ? forced_time_ : own);
    }

    /// The next level that can beat the target's version, which is from `rival` if that is known.
    std::optional<Level> next_level(uint8_t made, WriteTime own, std::optional<WriteTime> rival) const {
        if (made < forced && rival <= own) return Level{made};
        if (made <= forced && rules_.overwrite_newer && rival < time_at(forced, own)) return forced;
        return std::nullopt;
    }

    void write(Atom atom, WriteTime time, Level level) {
        atom.times.written = time;
        writes_.push_back(atom);
        level_ = std::max(level_, level);
    }

    void overwrite(const Gap& gap, Evidence::Effort& effort) {
        const Atom& atom = gap.source[0];
        const auto level = next_level(effort.made, atom.times.written, newest_of(gap.target));
        if (!level) return;
        effort.planned = *level + 1;
        write(atom, time_at(*level, atom.times.written), *level);
    }

    void add_to_counter(const Gap& gap, Evidence::Effort& effort) {
        if (gap.any().is_marker()) return;
        if (effort.made > 0) {
            hindrance_ = Hindrance::deleted_counter;
            return;
        }
        effort.planned = 1;
        const uint64_t difference = static_cast<uint64_t>(count_in(gap.source)) - count_in(gap.target);
        writes_.emplace_back(gap.source[0]).element.first = out_.keep(big_endian(difference));
    }

    /// The source does not say when it deleted something. So what is no newer than the source's row counts as old.
    bool is_old(const Atom& theirs) const {
        // The application's two writes of a list's element make two cells, which may be that far apart.
        if (type_of(theirs).is_multi_cell_list())
            return newest_ && theirs.written() && theirs.times.written <= later_by(*newest_, skew_.count());
        return newest_ && theirs.written() <= newest_;
    }

    void remove(const Gap& gap, Evidence::Effort& effort, bool may_be_gentle = true) {
        const bool gently =
            may_be_gentle && effort.made == 0 && std::ranges::all_of(gap.target, [&](auto& a) { return is_old(a); });
        if (!gently && (effort.made > forced || !(rules_.overwrite_newer || rules_.delete_extra) ||
                        newest_of(gap.target) > forced_time_)) {
            if (row_.table.has_counters()) hindrance_ = Hindrance::extra;
            return;
        }
        effort.planned = gently ? 1 : forced + 1;
        for (const Atom& atom : gap.target) {
            const WriteTime time = gently ? atom.written().value_or(newest_.value_or(WriteTime())) : forced_time_;
            removals_.emplace_back(atom).times = {time};
        }
    }

    /// No tombstone stops a list's element from being added anew. But if the target has some elements of one write, and
    /// lacks others, it has removed those since.
    static bool shows_removal(Gaps gaps, std::span<const Atom> theirs) {
        const auto times = theirs | std::views::transform(&Atom::written) | std::ranges::to<std::set>();
        return std::ranges::any_of(gaps, [&](const Evidence::Confirmed& confirmed) {
            const Gap& gap = *confirmed.gap;
            const auto count = [](std::span<const Atom> atoms, const Atom& like) {
                return std::ranges::count(atoms, like.written(), &Atom::written);
            };
            return gap.source.size() > gap.target.size() && std::ranges::any_of(gap.source, [&](const Atom& ours) {
                       return times.contains(ours.written()) && count(gap.source, ours) > count(gap.target, ours);
                   });
        });
    }

    /// A list is written whole, and that first removes the target's copies of its elements. Each element is therefore
    /// made at least as new as those, or it would end up there twice.
    void mend_list(Gaps gaps) {
        const uint32_t column = gaps[0].gap->any().column;
        const std::vector<Atom> theirs = atoms_in(row_.target_atoms, column);
        const bool all_old =
            std::ranges::all_of(theirs, [&](const Atom& atom) { return is_old(atom); }) && !shows_removal(gaps, theirs);
        std::optional<uint8_t> made;
        for (const auto& [gap, effort] : gaps) {
            if (gap->source.empty()) {
                remove(*gap, *effort, all_old);
            } else {
                made = std::max(made.value_or(all_old ? at_own_time : forced), effort->made);
            }
        }
        if (!made || *made > (rules_.overwrite_newer ? forced : past_a_tie)) return;
        if (*made == forced && !all_old && newest_of(theirs) > forced_time_) return;
        for (const auto& [gap, effort] : gaps) {
            if (!gap->source.empty()) effort->planned = *made + 1;
        }
        for (const Atom& atom : atoms_in(row_.source_atoms, column)) {
            // A list's guessed time is that of the read, which would beat a deletion on the target.
            const WriteTime own = atom.written().value_or(newest_.value_or(WriteTime{1}));
            const auto copies = std::ranges::equal_range(row_.target_atoms, atom, precedes);
            write(atom, std::max(time_at(Level{*made}, own), newest_of(copies).value_or(own)), Level{*made});
        }
    }

    std::optional<Hindrance> delete_row(const Evidence::Confirmed& first) {
        if (first.effort->made > 0 || newest_of(row_.target_atoms) > forced_time_) return Hindrance::newer;
        first.effort->planned = 1;
        add_row(Row::Kind::deleted, {forced_time_}, {});
        return std::nullopt;
    }

    /// The marker goes with the cells, or a wrong one would keep the row's key after they have expired.
    void add_writes() {
        std::erase_if(writes_, [](const Atom& atom) { return atom.is_marker(); });
        Times marker = row_.source.times();
        marker.written = time_at(level_, marker.written);
        const bool has_marker = row_.source.kind() == Row::Kind::regular && marker.expires != untold;
        add_row(has_marker ? Row::Kind::regular : Row::Kind::statics, marker, writes_);
    }

    void add_row(Row::Kind kind, const Times& times, std::vector<Atom> atoms) {
        const std::span<Cell> cells = out_.add_row(kind, times);
        std::ranges::copy((row_.source ? row_.source : row_.target).cells().first(row_.table.key_size()),
                          cells.begin());
        std::ranges::sort(atoms, {}, [](const Atom& atom) { return std::pair(atom.column, atom.position); });
        const auto go_together = [](const Atom& a, const Atom& b) { return a.part == b.part && a.times == b.times; };
        for (const std::span<const Atom> group : atoms | std::views::chunk_by(go_together)) {
            static const Type keys{.kind = Kind::set};
            const Atom& first = group[0];
            const Type& type = type_of(first);
            if (type.is_multi_cell()) {
                const Type& as = kind == Row::Kind::removals && type.kind == Kind::map ? keys : type;
                out_.add_part({first.column, first.times, out_.keep(value_of(as, group))});
            } else if (kind == Row::Kind::regular && first.times == times) {
                cells[first.column] = first.element.first;
            } else {
                out_.add_part({first.column, first.times, first.element.first});
            }
        }
    }

    const Comparison& row_;
    const RepairRules& rules_;
    Batch& out_;
    const Instant::duration skew_;
    const WriteTime forced_time_;
    const std::optional<WriteTime> newest_;  // Of the source's row
    std::vector<Atom> writes_;
    std::vector<Atom> removals_;
    Level level_ = at_own_time;  // The highest of the writes
    Hindrance hindrance_ = Hindrance::newer;
};

}  // namespace

std::string_view to_string(Hindrance hindrance) {
    switch (hindrance) {
        case Hindrance::newer: return "the target's version, or its deletion, is newer";
        case Hindrance::extra: return "it takes --delete-extra";
        case Hindrance::untold_expiry: return "the source will not say when it expires; choose with --unreadable-ttl";
        case Hindrance::deleted_counter:
            return "adding has no effect, because the counter was deleted on the target; only truncating the table "
                   "brings it back";
    }
    std::unreachable();
}

std::optional<Hindrance> add_repair(const Comparison& row, std::span<const Evidence::Confirmed> gaps,
                                    const RepairRules& rules, Instant read_at, Batch& out) {
    return Repair(row, rules, read_at, out).add(gaps);
}

}  // namespace cqlferry
