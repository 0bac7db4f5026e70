#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/source.h"
#include "model/token.h"

namespace cqlferry::cql {

/// The rows whose first clustering values are `prefix`, and whose next one lies strictly between two bounds.
/// The bounds are in the order of the values, whichever way the column is stored.
struct Slice {
    std::vector<std::string> prefix;
    std::optional<std::string> low;
    std::optional<std::string> high;

    bool is_everything() const { return prefix.empty() && !low && !high; }
};

/// A row's primary key, kept. A partition that has only statics has null clustering values.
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

/// What a unit of a CQL table stands for. It names tokens and keys, never nodes or paging states, so it holds whatever
/// happens to the cluster.
struct Region {
    TokenRange tokens;
    Slice slice;                ///< Only with a single token. A sliced region has no statics.
    Key after;                  ///< If set, rows up to this one are done. Its token is the range's first.
    bool statics_only = false;  ///< What the slices of a partition leave out
    bool troubled = false;      ///< Reading starts with the smallest pages.
};

/// The arithmetic of one table's regions.
class Regions {
public:
    /// `scope` is the range that counts as the whole table.
    Regions(const Table& table, Partitioner partitioner, TokenRange scope);

    Unit to_unit(const Region& region) const;
    static Region from_unit(const Unit& unit);
    std::string describe(const Region& region) const;

    Token token_of(std::span<const Cell> row) const;
    /// Where a row stands from a key in a scan. Unordered where servers may differ from us: for custom types, and for
    /// empty values in descending columns.
    std::partial_ordering compare(std::span<const Cell> row, std::span<const Cell> key) const;

    /// What is left of a region once a row of it, and all before it, are done.
    Region rest_after(Region region, std::span<const Cell> row) const;
    /// The slices that hold the rest of the partition of `region.after`, in scan order; nothing if there are none
    /// to be had, and the partition must be read from its start.
    std::optional<std::vector<Slice>> slices_after(const Region& region) const;

    static std::vector<Region> divide(const Region& region, size_t count);
    /// Parts of a region that cannot be read: by token, then by clustering key. None if it has no parts.
    std::vector<Region> narrow(Region region) const;
    /// The rows below, at and above some value. None if there is no such value.
    std::vector<Slice> split(const Slice& slice) const;

private:
    const Column& clustering(size_t index) const { return table_.columns[partition_key_size_ + index]; }

    const Table& table_;
    Partitioner partitioner_;
    TokenRange scope_;
    size_t partition_key_size_;
    size_t clustering_size_;
};

}  // namespace cqlferry::cql
