#pragma once

#include <expected>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "cql/client/pool.h"

namespace cqlferry::cql {

/// The cluster as last seen. A new one replaces it when nodes come or go.
struct Topology {
    std::vector<Host> hosts;
};

/// A client of one cluster's local data centre. Any thread may call it.
class Session {
public:
    /// Connects, and finds the other nodes.
    Session(ClusterConfig config, Window::Shape window, const Patience& patience);

    const ClusterConfig& config() const { return config_; }
    int version() const { return version_; }
    Partitioner partitioner() const { return partitioner_; }
    const std::string& data_centre() const { return data_centre_; }
    /// Those of the first node reached.
    const Extensions& extensions() const { return extensions_; }
    const std::string& release() const { return release_; }

    std::shared_ptr<const Topology> topology() const;
    /// Computed once for each topology.
    std::shared_ptr<const Placement> ring(const TextMap& replication);
    /// The cluster's clock, so that a wrong clock here cannot change when a cell expires.
    Instant time_at(Moment moment) const;

    /// Sends requests without waiting. Nothing is retried, except after the server says that it must prepare again.
    std::shared_ptr<Exchange> start(std::vector<Request> requests);
    Reply call(Request request, const Patience& patience);

    /// Prepares a statement once. Returns the server's message if it finds the statement invalid.
    std::expected<std::shared_ptr<const Prepared>, std::string> try_prepare(const std::string& text,
                                                                            const Patience& patience);
    std::shared_ptr<const Prepared> prepare(const std::string& text, const Patience& patience);

    /// Runs a statement that is safe to repeat, and returns all of its small result, or the server's refusal.
    std::expected<std::vector<Record>, ServerError> try_query(const std::string& text, const Patience& patience,
                                                              NodeId node = no_node,
                                                              Consistency consistency = Consistency::one);
    std::vector<Record> query(const std::string& text, const Patience& patience,
                              Consistency consistency = Consistency::one);
    /// What each node that is up answers, leaving out refusals.
    std::vector<std::vector<Record>> query_each(const std::string& text, const Patience& patience);

    /// Waits, for a while, until the nodes agree on the schema.
    void await_schema(const Patience& patience);

    Liveness liveness() { return pool_->liveness(); }
    /// Returns once every node has been heard from again, or found to be down.
    void confirm_liveness(const Patience& patience);

private:
    bool connect(Window::Shape window, const Patience& patience);
    NodeId first_contact(const Patience& patience);
    void choose_data_centre(const std::vector<Host>& hosts, const Host& first);
    std::vector<Record> peers(NodeId node, const Patience& patience);
    std::vector<Host> read_hosts(NodeId node, const Patience& patience);
    void adopt(std::vector<Host> hosts);
    void read_clock(const Patience& patience);
    void watch(const std::stop_token& stop);
    NodeId any_node_up();
    Reply housekeep(Opcode opcode, const std::string& body, NodeId node, const Patience& patience);

    const ClusterConfig config_;
    int version_;
    Partitioner partitioner_ = Partitioner::murmur3;
    std::string data_centre_;
    Extensions extensions_;
    std::string release_;
    std::atomic<Duration> clock_offset_;

    mutable std::mutex mutex_;
    std::shared_ptr<const Topology> topology_ = std::make_shared<Topology>();
    std::map<TextMap, std::shared_ptr<const Placement>> rings_;
    std::map<std::string, std::shared_ptr<const Prepared>> prepared_;

    std::atomic<bool> changed_ = false;
    std::unique_ptr<Pool> pool_;
    std::jthread watcher_;
};

}  // namespace cqlferry::cql
