#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "cql/testing/listener.h"
#include "cql/testing/synthetic_table.h"

namespace cqlferry::cql::testing {

/// A server that stores nothing: it has one keyspace of synthetic tables, and acknowledges every write. It stands in
/// for ScyllaDB, for faults, and for a server that costs nothing.
class ScriptedNode {
public:
    struct Field {
        std::string name;
        Type type;
        std::string bytes;
    };
    using Records = std::vector<std::vector<Field>>;

    struct Call {
        const Message& request;
        uint32_t shard;
        std::string text;  ///< Of a QUERY, PREPARE or EXECUTE
    };

    struct Script {
        std::string address = "127.0.0.1";
        uint16_t port = 0;
        std::vector<SyntheticTable> tables;
        uint32_t scylla_shards = 0;  ///< None for Cassandra
        bool shard_port = true;
        bool tablets = false;
        /// May answer a request in the node's place. It runs on the connection's thread.
        std::function<std::optional<Message>(const Call&)> intercept;
    };

    static constexpr ErrorCode rate_limit_error{0xF123};

    explicit ScriptedNode(Script script);

    uint16_t port() const { return listener_->port(); }
    std::string host_id() const {
        return big_endian<uint64_t>(port()) + big_endian(std::hash<std::string>()(script_.address));
    }
    std::string text_of(Bytes id);
    void drop_connections() { listener_->drop_connections(); }
    /// As a client sees one: a new generation, no prepared statements, and no connections.
    void restart();

    static Message result(const Records& records);
    static Message error(ErrorCode code, const std::string& message);

private:
    Message answer(const Message& request, uint32_t shard);
    Supported supported(uint32_t shard) const;
    Message prepare(const Message& request, const std::string& text);
    Message query(const std::string& text) const;
    Records schema_records(const std::string& text) const;

    const Script script_;
    std::atomic<int32_t> generation_ = 1;
    std::atomic<uint32_t> connections_ = 0;
    std::mutex mutex_;
    std::map<std::string, std::string, std::less<>> prepared_;
    std::unique_ptr<Listener> shard_listener_;
    std::unique_ptr<Listener> listener_;
};

}  // namespace cqlferry::cql::testing
