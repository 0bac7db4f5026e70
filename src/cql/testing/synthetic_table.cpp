#include "cql/testing/synthetic_table.h"

#include <algorithm>

namespace cqlferry::cql::testing {

SyntheticTable::SyntheticTable(Table table, size_t rows, size_t rows_per_partition)
    : table_(std::move(table)), rows_per_partition_(rows_per_partition), partitions_(rows / rows_per_partition) {
    for (uint32_t i = 0; i < partitions_.size(); ++i)
        partitions_[i] = {token_of(Partitioner::murmur3, key(i)).value, i};
    std::ranges::sort(partitions_);
    ByteWriter out;
    for (const Column& column : table_.columns) {
        if (column.in_key()) continue;
        const size_t width = width_of(column.type.kind);
        const bool is_list = column.type.kind == Kind::list;
        const std::string two_ints = ByteWriter().number(2).number_cell(7).number_cell(7).release();
        out.cell(Cell::of(is_list ? two_ints : std::string(width ? width : 20, 'x')));
        if (!is_list) out.number_cell(write_time).cell(Cell::null());
    }
    values_ = out.release();
}

std::string SyntheticTable::key(uint32_t partition) const {
    std::string bytes = big_endian(partition);
    bytes.resize(width_of(table_.columns[0].type.kind));
    return bytes;
}

std::string SyntheticTable::scan(const std::string& text, const Parameters& parameters) const {
    const auto first_row_after = [&](Cell token) {
        const auto place = std::ranges::upper_bound(partitions_, std::pair(integer_of(token.bytes()), UINT32_MAX));
        return (place - partitions_.begin()) * rows_per_partition_;
    };
    size_t row = first_row_after(parameters.values.at(0));
    const size_t end = first_row_after(parameters.values.at(1));
    if (parameters.values.size() > 2) row += integer_of(parameters.values[2].bytes()) + 1;
    if (!parameters.paging_state.empty()) row = integer_of(parameters.paging_state);
    const bool keys_only = text.contains("PER PARTITION LIMIT");
    const bool clustered = table_.key_size() > 1;

    ByteWriter out;
    Rows rows{.column_count = table_.key_size()};
    for (ByteReader in(values_); !keys_only && !in.done(); in.cell()) ++rows.column_count;
    for (; row < end && std::cmp_less(rows.row_count, parameters.page_size);
         row += keys_only ? rows_per_partition_ : 1) {
        out.cell(Cell::of(key(partitions_[row / rows_per_partition_].second)));
        if (clustered) out.number_cell<int64_t>(static_cast<int64_t>(row % rows_per_partition_));
        if (!keys_only) out.raw(values_);
        ++rows.row_count;
    }
    const std::string paging_state = row < end ? big_endian(row) : "";
    rows.paging_state = paging_state;
    rows.cells = out.bytes();
    return encode_rows(rows);
}

}  // namespace cqlferry::cql::testing
