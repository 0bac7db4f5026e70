#include "cql/client/router.h"

#include "text/literal.h"

namespace cqlferry::cql {

std::shared_ptr<const Placement> Router::placement(const Patience& patience) {
    if (session_.extensions().tablets) {
        // Batches bring no hints back, so a writer has to look for itself.
        std::unique_lock lock(mutex_);
        if (Clock::now() >= next_reading_) {
            next_reading_ = Clock::now() + 30s;
            lock.unlock();
            read_tablets(patience);
            lock.lock();
        }
        if (tablets_) return tablets_;
    }
    return session_.ring(replication_);
}

void Router::read_tablets(const Patience& patience) {
    const std::string id = to_literal({.kind = Kind::uuid}, Cell::of(table_id_));
    const auto records =
        session_.try_query("SELECT last_token, replicas FROM system.tablets WHERE table_id = " + id, patience);
    if (!records || records->empty()) return;
    auto placement = std::make_shared<Placement>();
    Token after{INT64_MIN};
    for (const Record& tablet : *records) {
        const Token last{tablet.number("last_token")};
        placement->assign({std::exchange(after, last), last}, replicas_of(tablet.text("replicas")));
    }
    const std::scoped_lock lock(mutex_);
    tablets_ = std::move(placement);
}

void Router::learn(const Reply& reply) {
    if (reply.tablet.empty()) return;
    ByteReader in(reply.tablet);
    const TokenRange range{{integer_of(in.cell().bytes())}, {integer_of(in.cell().bytes())}};
    std::vector<Replica> replicas = replicas_of(in.cell().bytes());
    const std::scoped_lock lock(mutex_);
    auto placement = tablets_ ? std::make_shared<Placement>(*tablets_) : std::make_shared<Placement>();
    placement->assign(range, std::move(replicas));
    tablets_ = std::move(placement);
}

/// From a list of (host id, shard).
std::vector<Replica> Router::replicas_of(Bytes encoded) const {
    std::vector<Replica> replicas;
    if (encoded.empty()) return replicas;
    const auto topology = session_.topology();
    ByteReader list(encoded);
    for (size_t left = list.count(); left > 0; --left) {
        ByteReader pair(list.cell().bytes());
        const auto host = std::ranges::find(topology->hosts, pair.cell().bytes(), &Host::id);
        if (host == topology->hosts.end() || host->node == no_node) continue;
        replicas.push_back({host->node, static_cast<int>(integer_of(pair.cell().bytes()))});
    }
    return replicas;
}

}  // namespace cqlferry::cql
