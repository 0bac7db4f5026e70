#pragma once

#include "cql/client/session.h"

namespace cqlferry::cql {

/// Keeps one table's placement current: its keyspace's ring, or ScyllaDB's tablets. Any thread may call it.
class Router {
public:
    Router(Session& session, TextMap replication, std::string table_id)
        : session_(session), replication_(std::move(replication)), table_id_(std::move(table_id)) {}

    std::shared_ptr<const Placement> placement(const Patience& patience);
    /// Takes in the hint that a reply may carry.
    void learn(const Reply& reply);

private:
    void read_tablets(const Patience& patience);
    std::vector<Replica> replicas_of(Bytes encoded) const;

    Session& session_;
    const TextMap replication_;
    const std::string table_id_;
    std::mutex mutex_;
    std::shared_ptr<const Placement> tablets_;
    Moment next_reading_;
};

}  // namespace cqlferry::cql
