#pragma once

#include <string>
#include <vector>

#include "cql/wire/responses.h"
#include "model/schema.h"
#include "model/token.h"

namespace cqlferry::cql::testing {

/// Rows that are made up as they are read. The partition key is one column of a fixed size, and the clustering key, if
/// there is one, a number of eight bytes that counts from 0. All other cells are the same in every row.
class SyntheticTable {
public:
    static constexpr int64_t write_time = 1'700'000'000'000'000;

    SyntheticTable(Table table, size_t rows, size_t rows_per_partition = 1);

    const Table& table() const { return table_; }
    /// Answers the scans that cqlferry sends: a token range, and perhaps a lower bound of the clustering key.
    std::string scan(const std::string& text, const Parameters& parameters) const;

private:
    std::string key(uint32_t partition) const;

    Table table_;
    size_t rows_per_partition_;
    std::vector<std::pair<int64_t, uint32_t>> partitions_;  // By token
    std::string values_;                                    // Of a row, after its key
};

}  // namespace cqlferry::cql::testing
