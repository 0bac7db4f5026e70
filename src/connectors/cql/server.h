#pragma once

#include <array>
#include <optional>
#include <string>

#include "cql/client/session.h"

namespace cqlferry::cql {

/// Which server a cluster runs, and how it is set up.
struct Server {
    using Version = std::array<int, 2>;

    bool is_scylla = false;
    Version version{};  ///< ScyllaDB's own, for ScyllaDB
    bool has_tablets = false;
    size_t shards = 1;
    TextMap settings;  ///< Empty where the server or the role does not show them
    std::map<std::string, int> nodes_by_data_centre;
    std::string data_centre;  ///< The local one

    static Server of(Session& session, const Patience& patience);

    bool is_cassandra_from(Version first) const { return !is_scylla && version >= first; }
    bool is_scylla_from(Version first) const { return is_scylla && version >= first; }
    /// `Cassandra 5.0`
    std::string name() const;
    /// How many readers or writers keep the local nodes busy.
    size_t parallelism() const {
        return std::clamp<size_t>(nodes_by_data_centre.at(data_centre) * (2 + shards / 2), 6, 64);
    }

    /// How often a keyspace with this replication stores each row.
    int copies(const TextMap& replication) const;
    /// If it has too few replicas for that level even with every node up, a phrase that says so.
    std::optional<std::string> shortfall(const TextMap& replication, Consistency consistency) const;

    /// The first of these settings that the server has: names differ between releases.
    std::optional<std::string> setting(std::initializer_list<const char*> names) const;
    double number_setting(const char* name, double otherwise) const;
};

/// The same for two sessions if they are with the same cluster.
std::string cluster_identity(const Session& session);

}  // namespace cqlferry::cql
