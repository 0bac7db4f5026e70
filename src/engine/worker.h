#pragma once

#include <functional>
#include <span>

#include "base/rate_limiter.h"
#include "engine/ledger.h"
#include "engine/sink.h"

namespace cqlferry {

/// One table's way from source to sink.
struct Transfer {
    Table table;  ///< As the sink gets it
    std::unique_ptr<TableSource> source;
    std::function<void(Batch&)> map;
    std::unique_ptr<TableSink> sink;
};

/// What the workers of a copy share.
struct Crew {
    std::span<Transfer> transfers;
    Ledger& ledger;
    size_t size;
    ReadContext reading;
    RateLimiter* rate;  ///< Null for no limit
};

/// Takes units from the ledger and copies them batch by batch, until there are no more or a stop is requested.
void work(const Crew& crew);

}  // namespace cqlferry
