#pragma once

#include <optional>

#include "cql/wire/responses.h"
#include "model/token.h"

// ScyllaDB's extensions to the protocol.

namespace cqlferry::cql {

struct Sharding {
    uint32_t shards = 1;
    uint32_t ignored_bits = 0;

    /// For keyspaces without tablets.
    uint32_t shard_of(Token token) const {
        const uint64_t biased = (static_cast<uint64_t>(token.value) + (uint64_t{1} << 63)) << ignored_bits;
        return static_cast<uint32_t>(static_cast<unsigned __int128>(biased) * shards >> 64);
    }
};

/// What a connection's SUPPORTED says. For Cassandra it is one shard and nothing else.
struct Extensions {
    bool is_scylla = false;
    bool tablets = false;
    Sharding sharding;
    uint32_t shard = 0;
    uint16_t shard_port = 0;  ///< Where the client's own port chooses the shard, or 0.
    std::optional<ErrorCode> rate_limit_error;

    static Extensions from(const Supported& supported, bool tls);
    /// Adds the STARTUP options that turn on what we use.
    void ask_for(std::map<std::string, std::string>& options) const;
};

}  // namespace cqlferry::cql
