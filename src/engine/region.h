#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/source.h"
#include "model/key.h"

namespace cqlferry {

/// The rows whose first clustering values are `prefix`, and whose next one lies strictly between two bounds.
/// The bounds are in the order of the values, whichever way the column is stored.
struct Slice {
    std::vector<std::string> prefix;
    std::optional<std::string> low;
    std::optional<std::string> high;

    bool is_everything() const { return prefix.empty() && !low && !high; }
};

/// What a unit of a table in token order stands for. It names tokens and keys, never nodes or paging states, so it
/// holds whatever happens to the cluster.
struct Region {
    TokenRange tokens;
    Slice slice;                ///< Only with a single token. A sliced region has no statics.
    Key after;                  ///< If set, rows up to this one are done. Its token is the range's first.
    bool statics_only = false;  ///< What the slices of a partition leave out
    bool troubled = false;      ///< Reading starts with the smallest pages.
    bool unfiltered = false;    ///< The selection's filter does not apply.
    /// If set, only rows up to this one count. Its token is the range's last, and readers may go on to the end of that.
    Key until;
};

/// The arithmetic of one table's regions.
class Regions {
public:
    /// `scope` is the range that counts as the whole table.
    Regions(const Table& table, Partitioner partitioner, TokenRange scope);

    Unit to_unit(const Region& region) const;
    static Region from_unit(const Unit& unit);
    std::string describe(const Region& region) const;

    const KeyOrder& order() const { return order_; }
    TokenRange scope() const { return scope_; }
    /// How many clustering columns a slice may name. A server would answer a condition on an indexed one from the
    /// index, which may lack rows.
    size_t sliceable() const { return sliceable_; }
    /// Whether a row is certainly no later than `region.after`. It is not where servers may differ from us: for custom
    /// types, vectors, and empty values in descending columns.
    bool is_done(const Region& region, std::span<const Cell> row) const;
    /// Going by its clustering values alone.
    bool is_in_slice(const Region& region, std::span<const Cell> row) const;

    /// The start of a region, up to and including a row of it.
    Region up_to(Region region, std::span<const Cell> row) const;

    /// What is left of a region once a row of it, and all before it, are done.
    Region rest_after(Region region, std::span<const Cell> row) const;
    /// The slices that hold the rest of the partition of `region.after`, in scan order; nothing if there are none
    /// to be had, and the partition must be read from its start.
    std::optional<std::vector<Slice>> slices_after(const Region& region) const;

    /// Unfiltered regions that hold these rows, and not many others. If the keys are `adjacent`, they are in order and
    /// have few rows between them.
    std::vector<Region> holding(std::span<const Key> keys, bool adjacent) const;

    static std::vector<Region> divide(const Region& region, size_t count);
    /// Parts of a region that cannot be read: by token, then by clustering key. None if it has no parts.
    std::vector<Region> narrow(Region region) const;
    /// The rows below, at and above some value. None if there is no such value.
    std::vector<Slice> split(const Slice& slice) const;

private:
    using Cells = std::vector<Cell>;

    void cover(std::span<const Cells> rows, const Region& within, std::vector<Region>& regions) const;
    const Column& clustering(size_t index) const { return table_.columns[partition_key_size_ + index]; }

    const Table& table_;
    KeyOrder order_;
    TokenRange scope_;
    size_t partition_key_size_;
    size_t clustering_size_;
    size_t sliceable_ = 0;
};

}  // namespace cqlferry
