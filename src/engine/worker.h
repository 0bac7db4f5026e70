#pragma once

#include <functional>
#include <span>

#include "base/rate_limiter.h"
#include "engine/ledger.h"
#include "engine/sink.h"

namespace cqlferry {

/// One table's way from source to sink.
struct Transfer {
    Table table;  ///< As the sink gets it
    std::shared_ptr<TableSource> source;
    std::function<void(Batch&)> map;
    std::shared_ptr<TableSink> sink;
};

struct Worker;

/// What a pass does with one table. Any thread may call it.
class Procedure {
public:
    explicit Procedure(Transfer given) : transfer(std::move(given)) {}
    virtual ~Procedure() = default;

    /// Called when the table is begun from its start.
    virtual std::vector<Unit> begin(const Patience& patience) { return transfer.source->units(patience); }
    /// Returns once the ticket has ended or is parked, or on a stop.
    virtual void work(const Worker& worker, Ledger::Ticket ticket) = 0;

    const Transfer transfer;
};

using Procedures = std::vector<std::unique_ptr<Procedure>>;

/// One thread of a pass, with what it shares with the others.
struct Worker {
    const Procedures& procedures;
    Ledger& ledger;
    size_t crew_size;
    ReadContext reading;
    Budget& own_memory;  ///< In place of the shared budget, for holding several batches at once
    RateLimiter* rate;   ///< Null for no limit

    /// Works on tickets until there are no more, or a stop is requested.
    void work() const;
    /// Works on one unit that was put off and is due, and on more only while too much is put off. Doing all at once
    /// would leave nothing to do during the next pause.
    void catch_up() const;
    bool is_stopping() const { return reading.patience.stop.stop_requested(); }
    void keep_to_rate(size_t rows) const;

    /// Narrows the ticket's unit, which is stuck. Returns false if it has parked the ticket instead.
    bool get_around(Ledger::Ticket ticket, TableSource& source, const std::string& obstacle) const;
    /// Divides what is left of the ticket's unit, if workers are idle and, going by how far these rows got, it has
    /// several batches for each.
    std::vector<Unit> share_out(Ledger::Ticket ticket, TableSource& source, size_t rows, size_t bytes,
                                const Unit& rest) const;
};

}  // namespace cqlferry
