#pragma once

#include "cql/client/exchange.h"
#include "cql/client/scylla.h"
#include "model/batch.h"

namespace cqlferry::cql {

/// Rows that go to the target in one request.
struct Pack {
    std::vector<uint32_t> rows;
    Route route;
    size_t step = 0;  ///< See `RowEncoder::encode`.
    size_t next_step = 0;
};

/// Up to these a server takes a batch of several partitions without logging a warning.
struct PackLimits {
    size_t partitions = 10;
    size_t bytes = 5120;
};

/// Groups rows into the requests that cost a server least: the rows of one partition together, and small partitions
/// with others that have the same replicas and shard.
std::deque<Pack> pack_rows(const Table& table, const Batch& batch, Partitioner partitioner, const Placement& placement,
                           Sharding sharding, PackLimits limits);

}  // namespace cqlferry::cql
