// Running statements. Finding and following the nodes is in discovery.cpp.

#include "cql/client/session.h"

#include <fmt/format.h>

#include "base/error.h"

namespace cqlferry::cql {
namespace {

bool is_final(const Reply& reply) {
    return reply.ok() || reply.outcome == Outcome::invalid || reply.outcome == Outcome::fatal;
}

}  // namespace

std::shared_ptr<Exchange> Session::start(std::vector<Request> requests) {
    auto exchange = std::make_shared<Exchange>(std::move(requests));
    pool_->submit(exchange);
    return exchange;
}

Reply Session::call(Request request, const Patience& patience) {
    std::vector<Request> one;
    one.push_back(std::move(request));
    return std::move(start(std::move(one))->wait(patience, config_.side)[0]);
}

Reply Session::housekeep(Opcode opcode, const std::string& body, NodeId node, const Patience& patience) {
    Backoff backoff(patience);
    for (int failures = 0;;) {
        // One node for all, where possible: it knows of each change to the schema that it made itself.
        const Route route{.attempt = 1, .only = node};
        Reply reply = call({.opcode = opcode, .body = body, .route = route, .housekeeping = true}, patience);
        if (is_final(reply) || node != no_node || (reply.outcome == Outcome::failed && ++failures == 3)) return reply;
        backoff.pause(fmt::format("the {} is not answering: {}", config_.side, reply.error.message));
    }
}

std::expected<std::shared_ptr<const Prepared>, std::string> Session::try_prepare(const std::string& text,
                                                                                 const Patience& patience) {
    if (const std::scoped_lock lock(mutex_); prepared_.contains(text)) return prepared_.at(text);
    const Reply reply = housekeep(Opcode::prepare, encode_prepare(version_, text), no_node, patience);
    if (!reply.ok()) return std::unexpected(reply.error.message);
    auto prepared = std::make_shared<const Prepared>(decode_prepared(version_, reply.body));
    pool_->remember(prepared->statement.id, text);
    const std::scoped_lock lock(mutex_);
    return prepared_.try_emplace(text, prepared).first->second;
}

std::shared_ptr<const Prepared> Session::prepare(const std::string& text, const Patience& patience) {
    const auto prepared = try_prepare(text, patience);
    if (!prepared) refuse("the {} refuses a statement: {}\n  {}", config_.side, prepared.error(), text);
    return *prepared;
}

std::expected<std::vector<Record>, ServerError> Session::try_query(const std::string& text, const Patience& patience,
                                                                   NodeId node, Consistency consistency) {
    std::vector<Record> records;
    std::string paging_state;
    do {
        const Parameters parameters{.consistency = consistency, .page_size = 5000, .paging_state = paging_state};
        const Reply reply = housekeep(Opcode::query, encode_query(version_, text, parameters), node, patience);
        if (!reply.ok()) return std::unexpected(reply.error);
        const Rows rows = decode_rows(reply.body);
        std::ranges::move(Record::all_of(rows), std::back_inserter(records));
        paging_state = rows.paging_state;
    } while (!paging_state.empty());
    return records;
}

std::vector<Record> Session::query(const std::string& text, const Patience& patience, Consistency consistency) {
    auto records = try_query(text, patience, no_node, consistency);
    if (!records) refuse("the {} refuses a statement: {}\n  {}", config_.side, records.error().message, text);
    return std::move(*records);
}

std::vector<std::vector<Record>> Session::query_each(const std::string& text, const Patience& patience) {
    std::vector<Request> requests;
    for (const auto known = topology(); const Host& host : known->hosts) {
        if (host.node == no_node) continue;
        requests.push_back(
            {.body = encode_query(version_, text, {}), .route = {.only = host.node}, .housekeeping = true});
    }
    std::vector<std::vector<Record>> answers;
    for (const Reply& reply : start(std::move(requests))->wait(patience, config_.side)) {
        if (reply.ok()) answers.push_back(Record::all_of(decode_rows(reply.body)));
    }
    return answers;
}

void Session::confirm_liveness(const Patience& patience) {
    const Moment start = Clock::now();
    pool_->ping();
    while (pool_->liveness().heard_after < start) pause_for(2ms, patience.stop);
}

}  // namespace cqlferry::cql
