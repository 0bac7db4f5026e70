#include "cql/client/exchange.h"

#include <fmt/format.h>

#include "base/error.h"

namespace cqlferry::cql {

std::vector<Reply> Exchange::wait(const Patience& patience, const std::string& side) {
    constexpr Duration drain_time = 3s;
    const Moment start = Clock::now();
    std::unique_lock lock(mutex_);
    while (!done_.wait_for(lock, 500ms, [&] { return open_ == 0; })) {
        const Duration waited = Clock::now() - start;
        if (patience.stop.stop_requested() && waited > drain_time) {
            abandon();
            throw Cancelled();
        }
        if (waited > 2s) patience.waiting(fmt::format("the {} is slow to answer", side));
    }
    return std::move(replies_);
}

void Exchange::complete(size_t index, Reply&& reply) {
    replies_[index] = std::move(reply);
    std::string().swap(requests_[index].body);
    if (--open_ > 0) return;
    const std::scoped_lock lock(mutex_);
    done_.notify_one();
}

}  // namespace cqlferry::cql
