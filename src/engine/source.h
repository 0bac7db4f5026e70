#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/patience.h"
#include "model/batch.h"
#include "model/schema.h"

namespace cqlferry {

class Regions;

/// A part of a table that is still to be read.
struct Unit {
    /// Says which part, in the source's own terms. It is stored in checkpoints, so it must mean the same to a later
    /// process with other settings.
    std::string place;
    /// Roughly what share of the table it is.
    double share = 1;
};

struct ReadContext {
    const Patience& patience;
    Budget& memory;      ///< Every batch holds a lease on it.
    size_t batch_bytes;  ///< The size to aim for
    size_t batch_rows;   ///< Never exceeded
};

struct ReadResult {
    enum class Status {
        more,   ///< `rest` is what follows the batch.
        done,   ///< Nothing follows the batch.
        stuck,  ///< The batch is empty, and what is left cannot be read as it is.
    };

    Status status = Status::done;
    Unit rest;
    uint64_t skipped = 0;  ///< Rows that were read and left out
    std::string obstacle;  ///< If stuck
};

/// If this many parts of a table are stuck in a row, narrowing has stopped finding parts that can be read.
constexpr size_t most_stuck_in_a_row = 100;

/// Reads one unit, on one thread.
class Reader {
public:
    virtual ~Reader() = default;

    /// Fills a batch, which holds no lease when called. It may stay empty. Blocks, waiting out what will pass.
    virtual ReadResult next(Batch& batch) = 0;
    /// Says that `next` will be called, so that the reader can fetch meanwhile.
    virtual void read_ahead() {}
};

/// The selected columns and rows of one table. Any thread may call it.
class TableSource {
public:
    virtual ~TableSource() = default;

    /// Together they are the table. Few are enough: the engine divides them as it needs.
    virtual std::vector<Unit> units(const Patience& patience) = 0;
    /// The context must outlive the reader.
    virtual std::unique_ptr<Reader> read(const Unit& unit, const ReadContext& context) = 0;
    /// At most `count` units that together are `unit`, for reading in parallel.
    virtual std::vector<Unit> divide(const Unit& unit, size_t /*count*/) { return {unit}; }
    /// Smaller units that together are a unit that is stuck, or none if it has no parts.
    virtual std::vector<Unit> narrow(const Unit& /*unit*/) { return {}; }
    /// If its rows come in token order: then any of these regions is a unit, so it can also be read by key.
    virtual const Regions* regions() const { return nullptr; }
    /// For people.
    virtual std::string describe(const Unit& unit) const = 0;

    /// Differs for a table that is no longer the one that earlier units were read from. Asks the source anew, and
    /// throws if the table has changed since it was opened.
    virtual std::string identity(const Patience& patience) = 0;
    /// What one copy of the table takes on the source's disks, if that is known.
    virtual std::optional<double> stored_bytes(const Patience& /*patience*/) { return std::nullopt; }
};

struct Selection {
    std::string table;
    std::vector<std::string> dropped;  ///< Batches have every other column, in the table's order.
    std::string where;                 ///< In the source's own language

    /// Guessed times are marked as such, and an expiry for which there is no rule is `untold` rather than refused.
    bool for_comparing = false;
    bool keys_only = false;  ///< Batches have no other columns, and no times.
    bool from_all_replicas = false;
    std::vector<std::string> columns;  ///< If given, batches have just these, in this order.
};

class Source {
public:
    virtual ~Source() = default;

    virtual const Schema& schema() const = 0;
    /// Refuses a table that cannot be read exactly.
    virtual std::unique_ptr<TableSource> open(const Selection& selection, const Patience& patience) = 0;
    /// How many readers it can serve well at once.
    virtual size_t parallelism() const = 0;
    /// Equal to a sink's if both are the same keyspace of the same cluster.
    virtual std::string location() const = 0;
};

}  // namespace cqlferry
