#pragma once

#include <map>

#include "model/batch.h"
#include "model/schema.h"

namespace cqlferry {

/// Converts numbers for a target column that is wider than the source's, such as `int` to `bigint`. No value changes.
class Widening {
public:
    /// Gives `table` the type of each column of `existing` that is wider, and returns the conversion.
    static Widening fit(Table& table, const Table& existing, std::vector<std::string>& differences);

    void operator()(Batch& batch) const;

private:
    std::map<size_t, Kind> columns_;
};

}  // namespace cqlferry
