#pragma once

#include "connectors/cql/row_decoder.h"
#include "cql/client/config.h"
#include "engine/source.h"

namespace cqlferry::cql {

struct SourceConfig {
    ClusterConfig cluster;
    std::string keyspace;
    std::optional<TokenRange> tokens;
    UnreadableTimes unreadable;
    std::optional<Partitioner> tokens_for;  ///< If given, a cluster with another partitioner is read whole.
};

/// A keyspace of a Cassandra or ScyllaDB cluster, read by token range.
std::unique_ptr<Source> connect_source(SourceConfig config, const Patience& patience);

}  // namespace cqlferry::cql
