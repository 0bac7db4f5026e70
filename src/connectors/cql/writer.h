#pragma once

#include "connectors/cql/packer.h"
#include "connectors/cql/row_encoder.h"
#include "cql/client/router.h"
#include "engine/sink.h"

namespace cqlferry::cql {

/// What the writers of one table share.
struct WriteContext {
    Session& session;
    const Table& table;
    Statements statements;
    Router router;
    PackLimits limits;
    size_t largest_request;
    Duration longest_hold;                           ///< From the read of a row to its write
    Duration straggler_time;                         ///< How long after we gave up on a write it can still land
    std::atomic<Moment> cut_off_at = Moment::min();  ///< When writes were last left with no known outcome
};

/// Writes a batch, retrying until each row is acknowledged or refused.
WriteResult write_batch(WriteContext& context, const Batch& batch, const Patience& patience);

}  // namespace cqlferry::cql
