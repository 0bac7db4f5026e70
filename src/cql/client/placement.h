#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cql/client/config.h"
#include "model/schema.h"
#include "model/token.h"

namespace cqlferry::cql {

/// A session's number for a node that it connects to.
using NodeId = int;
constexpr NodeId no_node = -1;

struct Host {
    std::string id;
    Address address;
    std::string data_centre;
    std::string rack;
    std::vector<Token> tokens;
    NodeId node = no_node;  ///< Only hosts of the local data centre have one.

    friend bool operator==(const Host&, const Host&) = default;
};

struct Replica {
    NodeId node = no_node;
    int shard = -1;  ///< Of a tablet; otherwise it follows from the token.

    friend auto operator<=>(const Replica&, const Replica&) = default;
};

/// The replicas in the local data centre, sorted.
using Replicas = std::shared_ptr<const std::vector<Replica>>;

/// Which nodes hold which tokens of a table. It only guides routing: any node serves any request.
class Placement {
public:
    static Placement of_ring(std::span<const Host> hosts, const TextMap& replication, const std::string& data_centre);

    /// Sets the replicas of a range, dropping every range that overlaps it.
    void assign(TokenRange range, std::vector<Replica> replicas);

    /// Null where nothing is known. Equal sets are the same object.
    const Replicas& replicas(Token token) const;

private:
    struct Span {
        TokenRange range;
        Replicas replicas;
    };

    std::vector<Span> spans_;  // In order
    std::map<std::vector<Replica>, Replicas> sets_;
};

/// How many full copies a keyspace keeps in each data centre. SimpleStrategy's are under the empty name.
std::map<std::string, int> replication_factors(const TextMap& replication);

}  // namespace cqlferry::cql
