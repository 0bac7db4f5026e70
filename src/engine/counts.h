#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace cqlferry {

/// What comparing came to, in rows. The first four are counted before any repair.
struct Findings {
    uint64_t matching = 0;
    uint64_t missing = 0;
    uint64_t extra = 0;
    uint64_t different = 0;
    uint64_t retimed = 0;   ///< Matching, but with other write times
    uint64_t changing = 0;  ///< Matching, but for cells that both sides overwrote between any two readings
    uint64_t repaired = 0;
    uint64_t remaining = 0;  ///< Not equal in the end
    uint64_t newer = 0;      ///< Remaining, because the target's version is newer
    uint64_t partitions = 0;
    uint64_t differing_partitions = 0;

    static constexpr auto fields() {
        using F = Findings;
        return std::to_array<std::pair<const char*, uint64_t F::*>>(
            {{"matching", &F::matching},
             {"missing", &F::missing},
             {"extra", &F::extra},
             {"different", &F::different},
             {"retimed", &F::retimed},
             {"changing", &F::changing},
             {"repaired", &F::repaired},
             {"remaining", &F::remaining},
             {"newer", &F::newer},
             {"partitions", &F::partitions},
             {"differing_partitions", &F::differing_partitions}});
    }
    uint64_t compared() const { return matching + missing + extra + different; }
};

struct Counts {
    uint64_t written = 0;
    uint64_t rejected = 0;
    uint64_t skipped = 0;
    Findings found;

    uint64_t read() const { return written + rejected + skipped + found.compared(); }
    Counts& operator+=(const Counts& more) {
        written += more.written;
        rejected += more.rejected;
        skipped += more.skipped;
        for (const auto& [name, field] : Findings::fields()) found.*field += more.found.*field;
        return *this;
    }
};

}  // namespace cqlferry
