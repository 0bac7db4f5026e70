#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "base/patience.h"
#include "cql/client/placement.h"
#include "cql/client/reply.h"

namespace cqlferry::cql {

struct Route {
    Replicas replicas;  ///< Null for any node
    Token token;
    unsigned attempt = 0;   ///< From 1 on, replicas are taken in turn rather than by load.
    NodeId only = no_node;  ///< For what is about one node
};

struct Request {
    Opcode opcode = Opcode::query;
    std::string body;
    Route route;
    Moment send_by = Moment::max();
    size_t reply_limit = max_body_size;
    bool housekeeping = false;  ///< Goes ahead of the data, and may take longer.
};

/// Requests that are sent together and waited for together, so that their sender wakes once.
class Exchange {
public:
    explicit Exchange(std::vector<Request> requests)
        : requests_(std::move(requests)), replies_(requests_.size()), open_(requests_.size()) {}

    /// The sender's thread. Returns a reply for each request, in order. After a stop it waits a little longer for what
    /// is under way, then abandons it and throws `Cancelled`.
    std::vector<Reply> wait(const Patience& patience, const std::string& side);
    /// What has not been sent yet will not be.
    void abandon() { abandoned_ = true; }

    // For the network's thread
    size_t size() const { return requests_.size(); }
    const Request& request(size_t index) const { return requests_[index]; }
    bool abandoned() const { return abandoned_; }
    void complete(size_t index, Reply&& reply);

private:
    std::vector<Request> requests_;
    std::vector<Reply> replies_;
    std::atomic<size_t> open_;
    std::atomic<bool> abandoned_ = false;
    std::mutex mutex_;
    std::condition_variable done_;
};

/// One request of an exchange, on its way.
struct Errand {
    std::shared_ptr<Exchange> exchange;
    uint32_t index = 0;
    uint32_t preparations = 0;

    const Request& request() const { return exchange->request(index); }
    void complete(Reply&& reply) const { exchange->complete(index, std::move(reply)); }
};

}  // namespace cqlferry::cql
