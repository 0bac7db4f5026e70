#pragma once

#include "engine/worker.h"

namespace cqlferry {

/// What a few reads across a table suggest.
struct Sample {
    std::vector<std::string> rows;  ///< The first few, as they would be written
    double estimated_rows = 0;
    double estimated_bytes = 0;  ///< Of the values, uncompressed
    bool is_whole = true;        ///< The table was read to its end, so the figures are exact.
    Duration reading_time{};     ///< What reading all of it would take one reader
};

/// Reads for about `allowance`, and writes nothing: the transfer needs no sink.
Sample sample(Transfer& transfer, Duration allowance, const Patience& patience);

}  // namespace cqlferry
