#pragma once

#include <map>
#include <set>

#include "connectors/cql/packer.h"
#include "connectors/cql/row_encoder.h"
#include "connectors/cql/screen.h"
#include "cql/client/router.h"
#include "engine/sink.h"

namespace cqlferry::cql {

/// What the writers of one table share.
struct WriteContext {
    Session& session;
    const Table& table;
    Statements statements;
    Router router;
    PackLimits limits;
    size_t largest_request;
    Duration longest_hold;    ///< From the read of a row to its write
    Duration straggler_time;  ///< How long after we gave up on a write it can still land
    Screen screen;
};

/// Writes the rows of one batch, retrying until each is acknowledged or refused. A counter's add that may have been
/// applied is never sent again.
class Delivery {
public:
    Delivery(WriteContext& context, const Batch& batch, const Patience& patience);

    void send_all();
    /// Sends some rows again, each by itself.
    void send_again(const std::set<uint32_t>& rows);
    /// Applies to all that is sent from now on.
    ListTimings& list_timings() { return encoder_.list_timings; }
    void reject(uint32_t row, std::string reason);

    /// The batch has been held too long, and nothing more is sent.
    bool is_stale() const { return result_.stale; }
    bool is_rejected(uint32_t row) const { return rejected_.contains(row); }
    /// The rows of attempts that had no known outcome since the last call, and when the last such attempt ended.
    std::pair<std::set<uint32_t>, Moment> take_doubts() { return {std::exchange(doubted_, {}), last_doubt_}; }
    WriteResult finish();

private:
    void deliver(std::deque<Pack> waiting);
    std::vector<Request> encode(std::deque<Pack>& waiting, std::vector<Pack>& sent);
    bool retry(Pack pack, const Reply& reply, std::deque<Pack>& waiting);

    WriteContext& context_;
    Session& session_;
    const Batch& batch_;
    const Patience& patience_;
    RowEncoder encoder_;
    BatchBuilder builder_;
    const Moment deadline_;
    WriteResult result_;
    std::set<uint32_t> expired_;
    std::set<uint32_t> rejected_;
    std::set<uint32_t> doubted_;
    std::map<uint32_t, Moment> failing_since_;
    Moment last_doubt_;
};

}  // namespace cqlferry::cql
