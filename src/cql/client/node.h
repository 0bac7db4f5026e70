#pragma once

#include <deque>
#include <list>

#include "cql/client/connection.h"
#include "cql/client/exchange.h"
#include "cql/client/window.h"

namespace cqlferry::cql {

/// What the nodes of one session share.
struct NodeContext {
    Network& network;
    const ClusterConfig& config;
    Window::Shape window;
    int version = 5;
    std::map<std::string, std::string> statements;  ///< The text of each prepared id
    uint64_t losses = 0;                            ///< How often a node has restarted, or gone out of reach
    std::function<void(Errand)> reroute;
    std::function<void()> cluster_changed;
};

/// One server: a connection to each of its shards, kept up, and the queue of what waits for room in its window.
/// Lives on the network's thread.
class Node : Connection::Owner {
public:
    enum class State {
        connecting,  ///< For the first time
        up,
        suspect,  ///< A connection broke. The next attempt will show whether the server went on running.
        down,
        retired,
    };

    Node(NodeContext& context, NodeId id, Dial dial);

    /// The node must be up.
    void submit(Errand errand);
    /// Reconnects, sends heartbeats and enforces timeouts. Call it often.
    void tick(Moment now);
    void ping();
    void retire();

    State state() const { return state_; }
    /// Whether it is known by now if the node is up, and its shards have been tried.
    bool is_settled() const;
    double load() const {
        return static_cast<double>(queue_.size() + in_flight_) / static_cast<double>(window_.size());
    }
    /// The server was running, and had not restarted, after this moment.
    Moment heard_after() const;
    const Dial& dial() const { return dial_; }
    const Breakdown& breakdown() const { return breakdown_; }
    const Record& local() const { return local_; }
    const Extensions& extensions() const { return extensions_; }
    /// Differs for each start of each server.
    std::string incarnation() const;

private:
    void ready(Connection& connection) override;
    void ended(Connection& connection, const Breakdown& breakdown) override;
    void cluster_changed() override { context_.cluster_changed(); }

    void open(const Dial& dial);
    void come_up(const Connection& first);
    void open_missing_shards();
    void disconnect(State state);
    void count_loss(std::string_view what);

    void pump();
    Connection& connection_for(const Route& route);
    void send(Errand errand);
    void answered(Errand errand, Reply&& reply);
    void prepare_again(Errand errand, const std::string& text);

    NodeContext& context_;
    const NodeId id_;
    const Dial dial_;
    State state_ = State::connecting;
    Breakdown breakdown_;
    Record local_;
    Extensions extensions_;
    std::string ip_;
    Moment heard_after_;
    Moment next_attempt_;
    bool was_up_ = false;

    std::list<Connection> connections_;  // Closed ones stay until the next tick.
    std::vector<Connection*> by_shard_;
    int shard_rounds_ = 0;

    Window window_;
    std::deque<Errand> queue_;
    size_t in_flight_ = 0;
    size_t bytes_in_flight_ = 0;
};

}  // namespace cqlferry::cql
