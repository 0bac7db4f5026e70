#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "model/schema.h"
#include "model/token.h"

namespace cqlferry {

/// A row's primary key, kept. A partition's static cells have no clustering values.
class Key {
public:
    Key() = default;
    explicit Key(std::span<const Cell> cells);

    bool empty() const { return bytes_.empty(); }
    std::vector<Cell> cells() const;
    const std::string& bytes() const { return bytes_; }
    static Key from_bytes(std::string bytes);

private:
    std::string bytes_;
};

/// The order in which servers store a table's rows: by token, partition key and clustering, a partition's static cells
/// first. A row is given as its cells, of which only the key's are used. The table must outlive this.
class KeyOrder {
public:
    KeyOrder(const Table& table, Partitioner partitioner);

    Partitioner partitioner() const { return partitioner_; }
    size_t key_size() const { return key_size_; }

    Token token_of(std::span<const Cell> row) const;
    bool same_partition(std::span<const Cell> a, std::span<const Cell> b) const {
        return std::ranges::equal(a.first(partition_key_size_), b.first(partition_key_size_));
    }
    std::weak_ordering compare(std::span<const Cell> a, std::span<const Cell> b) const;
    std::weak_ordering compare_within_token(std::span<const Cell> a, std::span<const Cell> b) const;

    /// Whether the other table has the same bytes for each key, in the same order.
    bool agrees_with(const KeyOrder& other) const;

private:
    const Table& table_;
    Partitioner partitioner_;
    size_t partition_key_size_;
    size_t key_size_;
};

}  // namespace cqlferry
