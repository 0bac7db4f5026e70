#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/patience.h"
#include "model/batch.h"
#include "model/schema.h"

namespace cqlferry {

struct Rejection {
    size_t row;
    std::string reason;
};

/// Every row of the batch that is not accounted for here was written.
struct WriteResult {
    /// The batch is too old to be written safely. Some of it may be written; it must be read again.
    bool stale = false;
    uint64_t expired = 0;  ///< Of the rows that count
    std::vector<Rejection> rejections;
    /// Only for counters: some rows may or may not have been added, and may be until then.
    std::optional<Moment> in_doubt_until;
};

/// One table of a sink. Any thread may call it, and several at once.
class TableSink {
public:
    virtual ~TableSink() = default;

    /// Blocks until the target has acknowledged or refused each row. Writing a batch twice does no harm, except to
    /// counters, whose rows are sent once.
    virtual WriteResult write(const Batch& batch, const Patience& patience) = 0;
    /// Says that writes were cut off, here or in an earlier process, and may still land.
    virtual void expect_stragglers() {}
    /// Until when those may land.
    virtual Moment stragglers_until() const { return {}; }

    /// Notes the table as it is now.
    virtual std::string mark(const Patience& patience) = 0;
    /// What has happened to the table since `mark` that lost its rows, if anything.
    virtual std::optional<std::string> lost_since(const std::string& mark, const Patience& patience) = 0;
    /// True only if it certainly is.
    virtual bool is_empty(const Patience& patience) = 0;
};

/// What it takes to make a target fit for some tables.
struct SchemaPlan {
    std::vector<std::string> before_data;  ///< Statements
    std::vector<std::string> after_data;
    std::map<std::string, std::vector<std::string>> changes;  ///< Each translation, and what it applies to
    std::vector<std::string> differences;                     ///< Between what is wanted and what exists
    std::vector<std::string> problems;                        ///< Any of them forbids a copy.
    int copies = 1;                                           ///< How often the target stores each row
};

/// An acknowledged write is not safe at once: a server that dies forgets what it had not synced.
struct Durability {
    /// Grows whenever writes after `safe_before`, as it was until then, may have been lost.
    uint64_t losses = 0;
    /// What was acknowledged before this is on disk.
    Moment safe_before = Moment::max();
    /// Sorted. While all of these are still there, in any process, nothing acknowledged has been lost.
    std::vector<std::string> witnesses;
};

/// Where a pass writes.
class Store {
public:
    virtual ~Store() = default;

    virtual Durability durability() = 0;
    /// Makes `durability` know of every loss up to now.
    virtual void confirm(const Patience& patience) = 0;
};

class Sink : public Store {
public:
    /// What exists of the keyspace.
    virtual const Schema& schema() const = 0;
    /// Changes nothing.
    virtual SchemaPlan plan(const Schema& wanted) = 0;
    virtual void apply(const std::vector<std::string>& statements, const Patience& patience) = 0;
    /// The table exists. Batches will have the columns of `table`.
    virtual std::unique_ptr<TableSink> open(const Table& table, const Patience& patience) = 0;

    /// How many writers it can serve well at once.
    virtual size_t parallelism() const = 0;
    virtual std::string location() const = 0;
};

}  // namespace cqlferry
