#include "cql/client/pool.h"

#include <algorithm>

namespace cqlferry::cql {

Pool::Pool(const ClusterConfig& config, Window::Shape window, int version, std::function<void()> cluster_changed)
    : network_(config.tls),
      context_{.network = network_,
               .config = config,
               .window = window,
               .version = version,
               .reroute = [this](Errand errand) { route(std::move(errand)); },
               .cluster_changed = std::move(cluster_changed)} {
    network_.every(250ms, [this] {
        for (Node& node : nodes_) node.tick(Clock::now());
    });
}

NodeId Pool::add(const Dial& dial) {
    return network_.run([&] {
        const auto id = static_cast<NodeId>(nodes_.size());
        nodes_.emplace_back(context_, id, dial);
        return id;
    });
}

void Pool::retire(NodeId node) {
    network_.run([&] { nodes_[node].retire(); });
}

void Pool::settle(const Patience& patience) {
    while (!network_.run([&] { return std::ranges::all_of(nodes_, &Node::is_settled); })) pause_for(2ms, patience.stop);
}

std::vector<Pool::NodeStatus> Pool::statuses() {
    return network_.run([&] {
        std::vector<NodeStatus> all;
        all.reserve(nodes_.size());
        for (const Node& n : nodes_) all.push_back({n.state(), n.dial(), n.breakdown(), n.local(), n.extensions()});
        return all;
    });
}

void Pool::submit(const std::shared_ptr<Exchange>& exchange) {
    network_.post([this, exchange] {
        for (uint32_t index = 0; index < exchange->size(); ++index) route({exchange, index});
    });
}

void Pool::remember(std::string id, std::string text) {
    network_.post([this, id = std::move(id), text = std::move(text)] { context_.statements[id] = text; });
}

Liveness Pool::liveness() {
    return network_.run([&] {
        Liveness liveness{context_.losses, Clock::now()};
        for (const Node& node : nodes_) {
            if (node.state() != Node::State::up && node.state() != Node::State::suspect) continue;
            liveness.heard_after = std::min(liveness.heard_after, node.heard_after());
            liveness.incarnations.push_back(node.incarnation());
        }
        std::ranges::sort(liveness.incarnations);
        return liveness;
    });
}

void Pool::ping() {
    network_.post([this] {
        for (Node& node : nodes_) node.ping();
    });
}

void Pool::route(Errand errand) {
    if (Node* node = choose(errand.request().route)) {
        node->submit(std::move(errand));
    } else {
        errand.complete(Reply::failure(Outcome::unavailable, "no node is up"));
    }
}

Node* Pool::choose(const Route& route) {
    const auto if_up = [&](size_t id) { return nodes_[id].state() == Node::State::up ? &nodes_[id] : nullptr; };
    if (route.only != no_node) return if_up(route.only);
    Node* best = nullptr;
    const size_t replicas = route.replicas ? route.replicas->size() : 0;
    const size_t first = route.attempt ? route.attempt : ++turn_;
    for (size_t i = 0; i < replicas; ++i) {
        Node* node = if_up((*route.replicas)[(first + i) % replicas].node);
        if (node && (!best || (!route.attempt && node->load() < best->load()))) best = node;
    }
    for (size_t i = 0; i < nodes_.size() && !best; ++i) best = if_up((first + i) % nodes_.size());
    return best;
}

}  // namespace cqlferry::cql
