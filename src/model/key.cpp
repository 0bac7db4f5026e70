#include "model/key.h"

#include "model/encoding.h"
#include "model/order.h"

namespace cqlferry {

Key::Key(std::span<const Cell> cells) {
    ByteWriter out;
    for (const Cell cell : cells) out.cell(cell);
    bytes_ = out.release();
}

Key Key::from_bytes(std::string bytes) {
    Key key;
    key.bytes_ = std::move(bytes);
    return key;
}

std::vector<Cell> Key::cells() const {
    std::vector<Cell> cells;
    for (ByteReader in(bytes_); !in.done();) cells.push_back(in.cell());
    return cells;
}

KeyOrder::KeyOrder(const Table& table, Partitioner partitioner)
    : table_(table),
      partitioner_(partitioner),
      partition_key_size_(table.partition_key_size()),
      key_size_(table.key_size()) {}

Token KeyOrder::token_of(std::span<const Cell> row) const {
    thread_local std::string scratch;
    return cqlferry::token_of(partitioner_, serialize_key(row.first(partition_key_size_), scratch));
}

std::weak_ordering KeyOrder::compare(std::span<const Cell> a, std::span<const Cell> b) const {
    const auto by_token = same_partition(a, b) ? std::strong_ordering::equal : token_of(a) <=> token_of(b);
    return by_token != 0 ? by_token : compare_within_token(a, b);
}

std::weak_ordering KeyOrder::compare_within_token(std::span<const Cell> a, std::span<const Cell> b) const {
    if (!same_partition(a, b)) {
        std::string one;
        std::string other;
        return serialize_key(a.first(partition_key_size_), one) <=> serialize_key(b.first(partition_key_size_), other);
    }
    for (size_t i = partition_key_size_; i < key_size_; ++i) {
        if (a[i] == b[i]) continue;
        if (!a[i].has_value() || !b[i].has_value()) return a[i].has_value() <=> b[i].has_value();
        const Column& column = table_.columns[i];
        const auto order = cqlferry::compare(column.type, a[i], b[i]);
        if (order != 0) return column.descending ? 0 <=> order : order;
    }
    return std::weak_ordering::equivalent;
}

bool KeyOrder::agrees_with(const KeyOrder& other) const {
    const auto essence = [](const Column& column) {
        return std::pair(column.type.kind == Kind::ascii ? Kind::text : column.type.kind, column.descending);
    };
    return partitioner_ == other.partitioner_ &&
           std::ranges::equal(std::span(table_.columns).first(key_size_),
                              std::span(other.table_.columns).first(other.key_size_), {}, essence, essence);
}

}  // namespace cqlferry
