// The part of Session that finds the nodes, and follows them as they come and go.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/strings.h"
#include "cql/client/session.h"
#include "text/address.h"

namespace cqlferry::cql {
namespace {

constexpr Duration refresh_period = 1min;

Host host_of(const Record& record, Address address) {
    Host host{record.text("host_id"), std::move(address), record.text("data_center"), record.text("rack")};
    for (const std::string& text : record.list("tokens")) {
        if (const auto token = parse_token(text)) host.tokens.push_back(*token);
    }
    return host;
}

/// Where a peer takes clients. One that listens on every address is reached on the one that its peers use.
Address address_of(const Record& peer, uint16_t usual_port, bool tls) {
    std::string address = peer.has("native_address") ? peer.text("native_address") : peer.text("rpc_address");
    if (address.find_first_not_of('\0') == std::string::npos) address = peer.text("peer");
    // The table gives the plain port even where TLS has another.
    const auto port = static_cast<uint16_t>(peer.number("native_port", usual_port));
    return {address_text(address), tls && port == Address().port ? usual_port : port};
}

std::string describe(const Pool::NodeStatus& status) {
    return host_and_port(status.dial.address.host, status.dial.address.port) + ": " + status.breakdown.message;
}

}  // namespace

Session::Session(ClusterConfig config, Window::Shape window, const Patience& patience)
    : config_(std::move(config)), version_(config_.protocol ? config_.protocol : 5) {
    while (!connect(window, patience)) {
        if (config_.protocol || version_ == 4) refuse("the {} does not speak protocol {}", config_.side, version_);
        version_ = 4;
    }
    clock_offset_ = wall_clock().time_since_epoch() - Clock::now().time_since_epoch();
    read_clock(patience);
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

/// Returns false if a node lacks the protocol version.
bool Session::connect(Window::Shape window, const Patience& patience) {
    pool_ = std::make_unique<Pool>(config_, window, version_, [this] { changed_ = true; });
    const NodeId first = first_contact(patience);
    if (first == no_node) return false;
    const Pool::NodeStatus contact = pool_->statuses()[first];
    extensions_ = contact.extensions;
    release_ = contact.local.text("release_version");
    const auto partitioner = partitioner_named(contact.local.text("partitioner"));
    if (!partitioner) {
        refuse("the {} uses {}; only Murmur3Partitioner and RandomPartitioner are supported", config_.side,
               contact.local.text("partitioner"));
    }
    partitioner_ = *partitioner;

    std::vector<Host> hosts = read_hosts(first, patience);
    choose_data_centre(hosts, hosts.front());
    adopt(std::move(hosts));
    pool_->settle(patience);
    const std::vector<Pool::NodeStatus> statuses = pool_->statuses();
    for (const Pool::NodeStatus& status : statuses) {
        if (status.state != Node::State::down) continue;
        if (status.breakdown.cause == Breakdown::Cause::version) return false;
        if (status.breakdown.cause == Breakdown::Cause::refusal) refuse("{} node {}", config_.side, describe(status));
        log(Level::warning, fmt::format("cannot reach {} node {}", config_.side, describe(status)));
    }
    if (any_node_up() == no_node) fail("cannot reach any node of the {}'s data centre {}", config_.side, data_centre_);
    return true;
}

NodeId Session::first_contact(const Patience& patience) {
    std::vector<std::string> failures;
    for (const Address& address : config_.contacts) {
        const NodeId node = pool_->add({address});
        pool_->settle(patience);
        const Pool::NodeStatus status = pool_->statuses()[node];
        if (status.state == Node::State::up) return node;
        if (status.breakdown.cause == Breakdown::Cause::version) return no_node;
        if (status.breakdown.cause == Breakdown::Cause::refusal) refuse("{} node {}", config_.side, describe(status));
        failures.push_back(describe(status));
        if (!config_.tls.enabled && status.breakdown.message.contains("closed")) {
            failures.back() += fmt::format(" (if it needs TLS, add --{}-tls)", config_.side);
        }
        pool_->retire(node);
    }
    fail("cannot connect to the {}: {}", config_.side, join(failures, "; "));
}

void Session::choose_data_centre(const std::vector<Host>& hosts, const Host& first) {
    std::set<std::string> all;
    std::set<std::string> contacted{first.data_centre};
    for (const Host& host : hosts) {
        all.insert(host.data_centre);
        if (std::ranges::contains(config_.contacts, host.address)) contacted.insert(host.data_centre);
    }
    if (config_.data_centre.empty() && contacted.size() > 1) {
        refuse("the {0}'s hosts are in several data centres ({1}); choose one with --{0}-dc", config_.side,
               join(contacted, ", "));
    }
    data_centre_ = config_.data_centre.empty() ? first.data_centre : config_.data_centre;
    if (!all.contains(data_centre_)) {
        refuse("the {} has no data centre {}; it has {}", config_.side, data_centre_, join(all, ", "));
    }
}

std::vector<Record> Session::peers(NodeId node, const Patience& patience) {
    auto records = try_query("SELECT * FROM system.peers_v2", patience, node);
    if (!records) records = try_query("SELECT * FROM system.peers", patience, node);
    if (!records) fail("cannot list the {}'s nodes: {}", config_.side, records.error().message);
    std::erase_if(*records, [](const Record& peer) { return !peer.has("host_id") || !peer.has("data_center"); });
    return *records;
}

/// The node that is asked comes first, with the address that it was reached on.
std::vector<Host> Session::read_hosts(NodeId node, const Patience& patience) {
    const Pool::NodeStatus asked = pool_->statuses()[node];
    std::vector<Host> hosts{host_of(asked.local, asked.dial.address)};
    for (const Record& peer : peers(node, patience)) {
        hosts.push_back(host_of(peer, address_of(peer, asked.dial.address.port, config_.tls.enabled)));
    }
    return hosts;
}

/// Connects to the local hosts that are new or have moved, and lets go of all others.
void Session::adopt(std::vector<Host> hosts) {
    const std::vector<Pool::NodeStatus> statuses = pool_->statuses();
    std::map<std::string, NodeId> by_id;
    std::map<std::pair<std::string, uint16_t>, NodeId> by_address;
    std::set<NodeId> unwanted;
    for (NodeId node = 0; node < std::ssize(statuses); ++node) {
        const Pool::NodeStatus& status = statuses[node];
        if (status.state == Node::State::retired) continue;
        unwanted.insert(node);
        by_address[{status.dial.address.host, status.dial.address.port}] = node;
        if (status.state != Node::State::down) by_id[status.local.text("host_id")] = node;
    }
    for (Host& host : hosts) {
        if (host.data_centre != data_centre_) continue;
        if (by_id.contains(host.id)) {
            host.node = by_id[host.id];
        } else if (by_address.contains({host.address.host, host.address.port})) {
            host.node = by_address[{host.address.host, host.address.port}];
        } else {
            // Peers are known by address alone, while certificates often have only names.
            Dial dial{host.address};
            for (const Address& contact : config_.contacts) dial.names.push_back(contact.host);
            // Anyone can get a public authority's certificate for a name of their own, and DNS is easily forged.
            if (const auto name = config_.tls.ca_file.empty() ? std::nullopt : confirmed_name(host.address.host)) {
                dial.names.push_back(*name);
            }
            host.node = pool_->add(dial);
        }
        unwanted.erase(host.node);
    }
    for (const NodeId node : unwanted) pool_->retire(node);
    std::ranges::sort(hosts, {}, &Host::id);
    const std::scoped_lock lock(mutex_);
    if (hosts == topology_->hosts) return;
    topology_ = std::make_shared<const Topology>(std::move(hosts));
    rings_.clear();
}

void Session::read_clock(const Patience& patience) {
    const auto records = try_query("SELECT toUnixTimestamp(now()) AS time FROM system.local", patience);
    const Moment after = Clock::now();
    // Reckoned from the reply's arrival, the result is never ahead of the server's clock.
    if (records && !records->empty()) {
        clock_offset_ = std::chrono::milliseconds(records->front().number("time")) - after.time_since_epoch();
    }
}

Instant Session::time_at(Moment moment) const {
    return Instant(std::chrono::floor<Instant::duration>(moment.time_since_epoch() + clock_offset_.load()));
}

NodeId Session::any_node_up() {
    const std::vector<Pool::NodeStatus> statuses = pool_->statuses();
    const auto found = std::ranges::find(statuses, Node::State::up, &Pool::NodeStatus::state);
    return found == statuses.end() ? no_node : static_cast<NodeId>(found - statuses.begin());
}

void Session::watch(const std::stop_token& stop) {
    const Patience patience{stop};
    for (Moment due = Clock::now() + refresh_period; !stop.stop_requested();) {
        try {
            pause_for(1s, stop);
            if (!changed_.exchange(false) && Clock::now() < due) continue;
            due = Clock::now() + refresh_period;
            if (const NodeId node = any_node_up(); node != no_node) adopt(read_hosts(node, patience));
            read_clock(patience);
        } catch (const std::exception&) {
            changed_ = true;  // The old topology still works; look again soon.
        }
    }
}

std::shared_ptr<const Topology> Session::topology() const {
    const std::scoped_lock lock(mutex_);
    return topology_;
}

std::shared_ptr<const Placement> Session::ring(const TextMap& replication) {
    const std::scoped_lock lock(mutex_);
    auto& ring = rings_[replication];
    if (!ring)
        ring = std::make_shared<const Placement>(Placement::of_ring(topology_->hosts, replication, data_centre_));
    return ring;
}

void Session::await_schema(const Patience& patience) {
    const Moment deadline = Clock::now() + 30s;
    for (;; pause_for(20ms, patience.stop)) {
        std::set<std::string> versions;
        for (const auto& answer : query_each("SELECT schema_version FROM system.local", patience)) {
            for (const Record& local : answer) versions.insert(local.text("schema_version"));
        }
        // Nodes of other data centres are known only by gossip.
        if (const NodeId node = any_node_up(); node != no_node) {
            for (const Record& peer : peers(node, patience)) {
                if (peer.text("data_center") != data_centre_) versions.insert(peer.text("schema_version"));
            }
        }
        if (versions.size() <= 1) return;
        if (Clock::now() > deadline) break;
        patience.waiting(fmt::format("the {}'s nodes do not agree on the schema yet", config_.side));
    }
    log(Level::warning, fmt::format("the {}'s nodes still disagree on the schema; is one down?", config_.side));
}

}  // namespace cqlferry::cql
