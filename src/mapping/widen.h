#pragma once

#include <map>

#include "model/batch.h"
#include "model/key.h"

namespace cqlferry {

/// Converts numbers for a target column that is wider than the source's, such as `int` to `bigint`. No value changes.
class Widening {
public:
    /// Gives `table` the type of each column of `existing` that is wider, and returns the conversion.
    static Widening fit(Table& table, const Table& existing, std::vector<std::string>& differences);

    void operator()(Batch& batch) const;

    bool changes_any_of(size_t first_columns) const { return columns_.lower_bound(first_columns) != columns_.begin(); }
    /// The source's key for one of the target. Nothing if the source's types cannot hold it.
    std::optional<Key> undo(const Key& key) const;

private:
    struct Change {
        Kind from;
        Kind to;
    };

    std::map<size_t, Change> columns_;
    std::map<size_t, Type> choosy_keys_;  // The source's types that take fewer values than the target's may
};

}  // namespace cqlferry
