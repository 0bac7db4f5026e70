#pragma once

#include <deque>

#include "cql/client/node.h"

namespace cqlferry::cql {

/// Whether the nodes have kept running, and so kept what they acknowledged.
struct Liveness {
    uint64_t losses = 0;                    ///< Grows when a node restarts or goes out of reach.
    Moment heard_after;                     ///< Every other node was running after this moment.
    std::vector<std::string> incarnations;  ///< Of those nodes, sorted. One changes when its node restarts.
};

/// The nodes of a session, and the choice among them. Any thread but the network's may call it.
class Pool {
public:
    struct NodeStatus {
        Node::State state;
        Dial dial;
        Breakdown breakdown;
        Record local;
        Extensions extensions;
    };

    /// `cluster_changed` runs on the network's thread.
    Pool(const ClusterConfig& config, Window::Shape window, int version, std::function<void()> cluster_changed);
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() { network_.stop(); }

    NodeId add(const Dial& dial);
    void retire(NodeId node);
    /// Waits until each node is known to be up or down.
    void settle(const Patience& patience);
    std::vector<NodeStatus> statuses();

    void submit(const std::shared_ptr<Exchange>& exchange);
    /// Lets any node prepare the statement when it turns out not to have it.
    void remember(std::string id, std::string text);

    Liveness liveness();
    void ping();

private:
    void route(Errand errand);
    Node* choose(const Route& route);

    Network network_;
    NodeContext context_;
    std::deque<Node> nodes_;  // By id
    size_t turn_ = 0;
};

}  // namespace cqlferry::cql
