#pragma once

#include "connectors/cql/plan_schema.h"
#include "cql/client/config.h"
#include "engine/sink.h"

namespace cqlferry::cql {

struct SinkConfig {
    ClusterConfig cluster;
    std::string keyspace;  ///< As typed
    SchemaChoices choices;
    Duration clock_skew;
};

/// A keyspace of a Cassandra or ScyllaDB cluster, which need not exist yet.
std::unique_ptr<Sink> connect_sink(SinkConfig config, const Patience& patience);

}  // namespace cqlferry::cql
