#include "cql/client/node.h"

#include <fmt/format.h>

#include <random>

#include "base/error.h"
#include "base/log.h"
#include "text/address.h"

namespace cqlferry::cql {
namespace {

constexpr Duration heartbeat_period = 2s;
constexpr Duration reconnect_period = 1s;
constexpr size_t most_bytes_in_flight = size_t{4} << 20;
constexpr uint32_t most_preparations = 64;  // A batch can hold many statements, and the server names one at a time.

// Rounds of opening connections for the shards that have none: first on the port where our own port chooses the
// shard, then, since address translation defeats that, on the usual port by luck.
constexpr int chosen_rounds = 2;
constexpr int all_rounds = 8;

uint16_t port_for_shard(uint32_t shard, uint32_t shards) {
    std::random_device random;
    return std::uniform_int_distribution(49152 / shards + 1, 65535 / shards - 1)(random) * shards + shard;
}

bool is_opening(const Connection& connection) { return connection.is_open() && !connection.is_ready(); }

}  // namespace

Node::Node(NodeContext& context, NodeId id, Dial dial)
    : context_(context), id_(id), dial_(std::move(dial)), window_(context.window) {
    open(dial_);
}

void Node::open(const Dial& dial) {
    connections_.emplace_back(context_.network, context_.config, context_.version, dial, static_cast<Owner&>(*this));
}

bool Node::is_settled() const {
    return state_ == State::up ? std::ranges::none_of(connections_, is_opening) : state_ >= State::down;
}

std::string Node::incarnation() const {
    return fmt::format("{}:{}", to_hex(local_.text("host_id")), local_.number("gossip_generation"));
}

Moment Node::heard_after() const {
    Moment latest = heard_after_;
    for (const Connection* connection : by_shard_) {
        if (connection) latest = std::max(latest, connection->heard_after());
    }
    return latest;
}

void Node::ready(Connection& connection) {
    if (state_ != State::up) come_up(connection);
    if (Connection*& place = by_shard_[connection.extensions().shard % by_shard_.size()]; !place) {
        place = &connection;
        open_missing_shards();
    } else {
        connection.close({.message = "its shard has a connection"});
    }
}

void Node::come_up(const Connection& first) {
    const std::string before = incarnation();
    local_ = first.local();
    if (state_ == State::suspect && incarnation() != before) count_loss("has restarted");
    if (state_ == State::down && was_up_) {
        log(Level::note, fmt::format("{} node {} is back", context_.config.side, dial_.address.host));
    }
    state_ = State::up;
    was_up_ = true;
    ip_ = first.ip();
    extensions_ = first.extensions();
    by_shard_.assign(extensions_.sharding.shards, nullptr);
    window_.set_shards(by_shard_.size());
    shard_rounds_ = extensions_.shard_port ? 0 : chosen_rounds;
}

void Node::open_missing_shards() {
    if (shard_rounds_ == all_rounds || std::ranges::any_of(connections_, is_opening)) return;
    for (uint32_t shard = 0; shard < by_shard_.size(); ++shard) {
        if (by_shard_[shard]) continue;
        Dial dial = dial_;
        dial.names.push_back(std::exchange(dial.address.host, ip_));
        if (shard_rounds_ < chosen_rounds) {
            dial.address.port = extensions_.shard_port;
            dial.local_port = port_for_shard(shard, by_shard_.size());
        }
        open(dial);
    }
    ++shard_rounds_;
}

void Node::ended(Connection& connection, const Breakdown& breakdown) {
    if (state_ == State::up) {
        if (!std::ranges::contains(by_shard_, &connection)) {
            open_missing_shards();
            return;
        }
        breakdown_ = breakdown;
        disconnect(State::suspect);
        open(dial_);
    } else if (state_ != State::retired) {
        breakdown_ = breakdown;
        if (state_ == State::suspect) count_loss("is down: " + breakdown.message);
        state_ = State::down;
        next_attempt_ = Clock::now() + reconnect_period;
    }
}

void Node::disconnect(State state) {
    heard_after_ = heard_after();
    by_shard_.clear();
    std::deque<Errand> unsent = std::exchange(queue_, {});
    state_ = State::retired;  // So that these closings start nothing.
    for (Connection& connection : connections_) connection.close(breakdown_);
    state_ = state;
    for (Errand& errand : unsent) context_.reroute(std::move(errand));
}

void Node::retire() { disconnect(State::retired); }

void Node::count_loss(std::string_view what) {
    ++context_.losses;
    log(Level::warning, fmt::format("{} node {} {}", context_.config.side,
                                    host_and_port(dial_.address.host, dial_.address.port), what));
}

void Node::tick(Moment now) {
    for (Connection& connection : connections_) connection.check(now);
    connections_.remove_if([](const Connection& connection) { return !connection.is_open(); });
    if (state_ == State::down && connections_.empty() && now >= next_attempt_) open(dial_);
    for (Connection* connection : by_shard_) {
        if (connection && connection->is_idle() && now - connection->heard_after() > heartbeat_period) {
            connection->send(Opcode::options, "", {}, [](Reply&&) {});
        }
    }
}

void Node::ping() {
    if (state_ == State::up) connection_for({}).send(Opcode::options, "", {}, [](Reply&&) {});
}

void Node::submit(Errand errand) {
    if (errand.request().housekeeping) {
        send(std::move(errand));
    } else {
        queue_.push_back(std::move(errand));
        pump();
    }
}

void Node::pump() {
    while (!queue_.empty() && in_flight_ < window_.size() && bytes_in_flight_ < most_bytes_in_flight) {
        Errand errand = std::move(queue_.front());
        queue_.pop_front();
        send(std::move(errand));
    }
}

Connection& Node::connection_for(const Route& route) {
    size_t shard = extensions_.sharding.shard_of(route.token);
    if (route.replicas && by_shard_.size() > 1) {
        const auto replica = std::ranges::find(*route.replicas, id_, &Replica::node);
        if (replica != route.replicas->end() && replica->shard >= 0) shard = replica->shard;
    }
    while (!by_shard_[shard % by_shard_.size()]) ++shard;
    return *by_shard_[shard % by_shard_.size()];
}

void Node::send(Errand errand) {
    const Request& request = errand.request();
    if (errand.exchange->abandoned() || Clock::now() > request.send_by) {
        errand.complete(Reply::failure(Outcome::late, "its queue is long"));
        return;
    }
    ++in_flight_;
    bytes_in_flight_ += request.body.size();
    const Connection::Limits limits{request.housekeeping ? 120s : 30s, request.reply_limit};
    connection_for(request.route)
        .send(request.opcode, request.body, limits, [this, errand = std::move(errand)](Reply&& reply) mutable {
            answered(std::move(errand), std::move(reply));
        });
}

void Node::answered(Errand errand, Reply&& reply) {
    --in_flight_;
    bytes_in_flight_ -= errand.request().body.size();
    // ScyllaDB's rate limit is about one partition, so only that request backs off.
    if (reply.outcome == Outcome::timed_out || reply.error.code == ErrorCode::overloaded) {
        window_.overloaded(reply.sent_at, Clock::now());
    } else if (reply.ok() && !errand.request().housekeeping) {
        window_.answered(reply.sent_at, Clock::now());
    }
    auto statement = context_.statements.end();
    if (reply.error.code == ErrorCode::unprepared && reply.error.details.size() > 2) {
        statement = context_.statements.find(reply.error.details.substr(2));
    }
    if (statement != context_.statements.end() && errand.preparations++ < most_preparations) {
        prepare_again(std::move(errand), statement->second);
    } else {
        errand.complete(std::move(reply));
    }
    pump();
}

void Node::prepare_again(Errand errand, const std::string& text) {
    ++in_flight_;
    Connection& connection = connection_for(errand.request().route);
    connection.send(Opcode::prepare, encode_prepare(context_.version, text), {},
                    [this, errand = std::move(errand)](Reply&& reply) mutable {
                        --in_flight_;
                        if (reply.ok()) {
                            queue_.push_front(std::move(errand));
                        } else {
                            // The statement was valid once, so its table has changed: no row is to blame.
                            const bool hopeless = reply.outcome == Outcome::invalid || reply.outcome == Outcome::fatal;
                            reply.outcome = hopeless ? Outcome::fatal : Outcome::unavailable;
                            errand.complete(std::move(reply));
                        }
                        pump();
                    });
}

}  // namespace cqlferry::cql
