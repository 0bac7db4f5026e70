#pragma once

#include "reconcile/compare.h"

namespace cqlferry {

/// Changes with any value or write time of the gaps.
uint64_t fingerprint_of(std::span<const Gap> gaps);
uint64_t fingerprint_of(std::span<const Atom> atoms);

/// When both versions of a row were read.
struct ReadingTime {
    Moment began;
    Moment ended;
    Instant now;  ///< By the clusters' clocks
};

/// Follows the gaps of one row from reading to reading, to tell those that last from writes in flight. Each gap is
/// judged by itself, so that a busy cell does not hide a wrong one beside it.
class Evidence {
public:
    struct Rules {
        Duration pause;  ///< Between readings: a write reaches both sides within it.
        /// Counters, which are added to: a gap is not confirmed while the target moves, and any change starts afresh.
        bool for_adding = false;
    };

    /// How far the repair of a gap has gone.
    struct Effort {
        uint8_t made = 0;
        uint8_t planned = 0;  ///< It is made once the write is acknowledged.
    };

    struct Confirmed {
        const Gap* gap;
        Effort* effort;
    };

    /// Says that the gaps of the first `observe` were just the same in a reading that ended then.
    void seen_before(Moment ended) { seen_before_ = ended; }

    /// Gaps that closed are forgotten, and new ones are ignored as being in flight. The result holds until the next
    /// call.
    std::vector<Confirmed> observe(const Comparison& row, const ReadingTime& time, const Rules& rules);

    /// After a repair, which may also open other gaps.
    void note_write(bool acknowledged);

    bool has_gaps() const { return !leads_.empty(); }
    bool has_unconfirmed_gaps() const { return !std::ranges::all_of(leads_, &Lead::confirmed); }
    /// Both sides have changed so often that reading on is of no use.
    bool is_exhausted() const { return exhausted_; }
    size_t bytes() const { return leads_.capacity() * sizeof(Lead); }

private:
    struct Side {
        uint64_t state;
        Moment since;
        uint32_t readings;

        bool take(uint64_t latest, const ReadingTime& time);
        bool has_lasted(uint32_t pauses, const ReadingTime& time, const Rules& rules) const;
    };

    struct Lead {
        uint64_t item;
        Side source;
        Side target;
        Effort effort;
        bool confirmed = false;

        bool has_a_steady_side(const ReadingTime& time, const Rules& rules) const;
    };

    std::optional<Lead> follow(uint64_t item, const Gap& gap, bool may_be_new, const ReadingTime& time,
                               const Rules& rules) const;

    std::vector<Lead> leads_;  // By item
    std::optional<Moment> seen_before_;
    Moment opened_at_;
    uint32_t readings_ = 0;  // Since then
    bool exhausted_ = false;
};

}  // namespace cqlferry
