#pragma once

#include <expected>

#include "reconcile/pairing.h"

namespace cqlferry {

/// Some rows as both sides have them now, whatever the job's filter says.
struct Lookup {
    struct Side {
        Batch rows;
        std::vector<std::optional<uint32_t>> places;  ///< For each key

        RowView operator[](size_t key) const {
            const std::optional<uint32_t> place = places[key];
            return place ? RowView{&rows, *place} : RowView();
        }
    };

    Side source;
    Side target;
    ReadingTime time;
    Instant source_time = Instant::max();  ///< By its own clock, no later than any of its reads
};

/// What lies before a row, which decides how it is best read.
struct Surroundings {
    bool starts_run;         ///< Many rows may lie between it and the key before.
    bool is_near_its_start;  ///< Few rows of its partition do.
};

/// `keys` are in the target's order. With no `transfer` only the target is read. If some part cannot be read, returns
/// the obstacle.
std::expected<Lookup, std::string> look_up(std::span<const Key> keys, std::span<const Surroundings> surroundings,
                                           const Transfer* transfer, const Pairing& pairing, const Worker& worker);

}  // namespace cqlferry
