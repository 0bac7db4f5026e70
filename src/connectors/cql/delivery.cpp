#include "connectors/cql/delivery.h"

#include "base/error.h"
#include "text/quantities.h"

namespace cqlferry::cql {
namespace {

/// A row that replicas fail on for this long, sent by itself, is at fault.
constexpr Duration failure_time = 10s;

void halve(const Pack& pack, std::deque<Pack>& waiting) {
    const auto middle = pack.rows.begin() + std::ssize(pack.rows) / 2;
    waiting.push_back({{pack.rows.begin(), middle}, pack.route});
    waiting.push_back({{middle, pack.rows.end()}, pack.route});
}

}  // namespace

Delivery::Delivery(WriteContext& context, const Batch& batch, const Patience& patience)
    : context_(context),
      session_(context.session),
      batch_(batch),
      patience_(patience),
      encoder_(context.table, context.statements, batch, session_.extensions().is_scylla, patience),
      builder_(context.table.has_counters() ? BatchType::counter : BatchType::unlogged),
      deadline_(batch.read_at + context.longest_hold) {}

void Delivery::send_all() {
    for (uint32_t row = 0; !context_.screen.passes_all() && row < batch_.size(); ++row) {
        if (auto why = context_.screen.objection(batch_, row)) reject(row, std::move(*why));
    }
    deliver(pack_rows(context_.table, batch_, session_.partitioner(), *context_.router.placement(patience_),
                      session_.extensions().sharding, context_.limits));
}

void Delivery::send_again(const std::set<uint32_t>& rows) {
    std::deque<Pack> packs;
    for (const uint32_t row : rows) packs.push_back({{row}});
    deliver(std::move(packs));
}

void Delivery::reject(uint32_t row, std::string reason) {
    if (!rejected_.insert(row).second) return;
    expired_.erase(row);
    result_.rejections.push_back({row, std::move(reason)});
}

WriteResult Delivery::finish() {
    result_.expired = expired_.size();
    return std::move(result_);
}

void Delivery::deliver(std::deque<Pack> waiting) {
    Backoff backoff(patience_);
    while (!waiting.empty()) {
        result_.stale = Clock::now() > deadline_;
        if (result_.stale) return;
        std::vector<Pack> sent;
        const std::vector<Reply> replies =
            session_.start(encode(waiting, sent))->wait(patience_, session_.config().side);
        const Reply* trouble = nullptr;
        for (size_t i = 0; i < sent.size(); ++i) {
            Pack& pack = sent[i];
            if (!replies[i].ok()) {
                if (retry(std::move(pack), replies[i], waiting)) trouble = &replies[i];
            } else if (pack.next_step == 0) {
                backoff.reset();
            } else {
                pack.step = pack.next_step;
                waiting.push_back(std::move(pack));
            }
        }
        if (trouble) backoff.pause("the target is not taking writes: " + trouble->error.message);
    }
}

/// Makes requests of as many packs as the batch's lease covers, and moves those packs to `sent`.
std::vector<Request> Delivery::encode(std::deque<Pack>& waiting, std::vector<Pack>& sent) {
    const Moment start = Clock::now();
    const Expiry now = std::chrono::floor<std::chrono::seconds>(session_.time_at(start));
    const size_t room = std::max(batch_.source_bytes * 3 / 2, size_t{256} << 10);
    std::vector<Request> requests;
    requests.reserve(waiting.size());
    sent.reserve(waiting.size());
    for (size_t bytes = 0; !waiting.empty() && bytes < room;) {
        Pack pack = std::move(waiting.front());
        waiting.pop_front();
        if (!rejected_.empty()) std::erase_if(pack.rows, [&](uint32_t row) { return is_rejected(row); });
        for (const uint32_t row : pack.rows) {
            if (batch_.row(row).kind != Row::Kind::statics && encoder_.has_expired(row, now)) expired_.insert(row);
        }
        const RowEncoder::Encoded encoded = encoder_.encode(pack.rows, pack.step, now, builder_);
        std::string body = builder_.finish(session_.version(), session_.config().consistency, now);
        if (body.size() > context_.largest_request && pack.rows.size() > 1) {
            halve(pack, waiting);
        } else if (body.size() > context_.largest_request) {
            reject(pack.rows[0], fmt::format("it takes {} to write, and the target's limit is {}",
                                             size_text(static_cast<double>(body.size())),
                                             size_text(static_cast<double>(context_.largest_request))));
        } else if (encoded.statements > 0) {
            pack.next_step = encoded.next_step;
            // A coordinator orders prepended elements by its own clock, so all of a row goes through one.
            if (pack.next_step > 0) pack.route.attempt = 1;
            // Before protocol 5 a TTL counts from its arrival, so time in our queue would lengthen a life.
            const bool is_urgent = encoded.expires && session_.version() < 5;
            bytes += body.size();
            requests.push_back({Opcode::batch, std::move(body), pack.route,
                                is_urgent ? std::min(start + 500ms, deadline_) : deadline_});
            sent.push_back(std::move(pack));
        }
    }
    return requests;
}

/// Deals with a pack that was not acknowledged. Returns whether to pause before the next attempt.
bool Delivery::retry(Pack pack, const Reply& reply, std::deque<Pack>& waiting) {
    const std::string& why = reply.error.message;
    if (reply.outcome == Outcome::fatal) refuse("the target cannot write {}: {}", context_.table.full_name(), why);
    const bool refused = reply.outcome == Outcome::invalid;
    if (context_.table.has_counters() && !refused && reply.outcome != Outcome::late) {
        // Also for "unavailable", which a server can find after it has applied the batch's first partitions.
        patience_.waiting("checking counters whose adds had no known outcome: " + why);
        result_.in_doubt_until = Clock::now() + context_.straggler_time;
        return false;
    }
    if (reply.in_doubt()) {
        doubted_.insert_range(pack.rows);
        last_doubt_ = Clock::now();
        pack.step = 0;  // A list has to start from its removal.
    }
    const bool failed = reply.outcome == Outcome::failed;
    if (pack.rows.size() > 1 && (refused || failed)) {
        halve(pack, waiting);
    } else if (refused ||
               (failed &&
                Clock::now() > failing_since_.try_emplace(pack.rows[0], Clock::now()).first->second + failure_time)) {
        reject(pack.rows[0], why);
    } else {
        waiting.push_back(std::move(pack));
    }
    return !refused && reply.outcome != Outcome::late;
}

}  // namespace cqlferry::cql
