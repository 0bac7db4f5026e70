#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "base/budget.h"
#include "base/time.h"
#include "model/cell.h"

namespace cqlferry {

/// Microseconds since 1970 by convention, though an application may count any way it likes.
enum class WriteTime : int64_t {};

inline WriteTime write_time_at(Instant instant) { return WriteTime{instant.time_since_epoch().count()}; }
inline Instant instant_of(WriteTime time) { return Instant(Instant::duration(std::to_underlying(time))); }

using Expiry = std::chrono::sys_seconds;
constexpr Expiry never = Expiry::max();
/// At some time that the source will not tell. It can be compared, but not written.
constexpr Expiry untold = never - 1s;

struct Times {
    WriteTime written{};
    Expiry expires = never;
    // The source could not tell, so the value follows a rule, and another on the target proves nothing.
    bool written_is_guess = false;
    bool expiry_is_guess = false;
    bool surely_expires = false;  ///< Only the moment is a guess.

    friend auto operator<=>(const Times&, const Times&) = default;
};

/// A value with times of its own. For a multi-cell column it holds the elements, or fields, that share those times,
/// encoded as a value of the column's type; they are added to what is there. A list's parts are in the list's order.
struct Part {
    uint32_t column = 0;
    Times times;
    Cell value;
};

/// Sources cut a multi-cell value into parts of about this size at most, so that no request has to hold all of it.
constexpr size_t largest_part = size_t{256} << 10;

struct Row {
    enum class Kind : uint8_t {
        regular,       ///< A row marker and cells.
        statics,       ///< A partition's static cells. Its rows follow, so this does not count as a row.
        only_statics,  ///< The static cells of a partition that has no rows.
        deleted,       ///< The deletion of a row.
        removals  ///< Each part deletes its single cell, or those elements or fields. A map's part is a set of keys.
    };

    Kind kind = Kind::regular;
    Times times;  ///< Of the marker and of the row's cells; unused for statics.
    uint32_t first_part = 0;
    uint32_t part_count = 0;
};

class Batch;

/// A row of a batch, or none.
struct RowView {
    const Batch* batch = nullptr;
    size_t index = 0;

    explicit operator bool() const { return batch != nullptr; }
    Row::Kind kind() const;
    const Times& times() const;
    std::span<const Cell> cells() const;
    std::span<const Part> parts() const;
};

/// A run of mutations for one table. Counters have no times, and what is written to one is added to it.
///
/// Each row has one cell per column: the key, then the single-cell regular values that share the row's times. In the
/// usual row that is everything. Any other value is a `Part`, and its column's cell is absent. A row's parts are
/// ordered by column.
///
/// Cells point into buffers that the batch keeps alive.
class Batch {
public:
    /// Empties the batch and gives up its memory.
    void reset(size_t width) {
        *this = Batch();
        width_ = width;
    }

    void reserve(size_t rows) {
        rows_.reserve(rows);
        cells_.reserve(rows * width_);
    }

    size_t width() const { return width_; }
    size_t size() const { return rows_.size(); }
    /// The rows that a SELECT would return.
    size_t counted_rows() const { return counted_; }

    const Row& row(size_t index) const { return rows_[index]; }
    std::span<const Cell> cells(size_t row) const { return {&cells_[row * width_], width_}; }
    std::span<Cell> cells(size_t row) { return {&cells_[row * width_], width_}; }
    std::span<const Part> parts(size_t row) const {
        return std::span(parts_).subspan(rows_[row].first_part, rows_[row].part_count);
    }
    std::span<Part> all_parts() { return parts_; }

    /// Adds a row, and returns its cells, all absent. They hold until the next row is added.
    std::span<Cell> add_row(Row::Kind kind, Times times) {
        rows_.push_back({kind, times, static_cast<uint32_t>(parts_.size())});
        counted_ += kind != Row::Kind::statics;
        cells_.resize(cells_.size() + width_);
        return cells(rows_.size() - 1);
    }

    /// Adds a row of another batch, whose bytes must outlive this.
    void add(RowView row) {
        std::ranges::copy(row.cells(), add_row(row.kind(), row.times()).begin());
        for (const Part& part : row.parts()) add_part(part);
    }

    /// Adds a row of another batch, with its bytes.
    void add_copy(RowView row);

    /// Adds a part to the last row.
    void add_part(const Part& part) {
        parts_.push_back(part);
        ++rows_.back().part_count;
    }

    /// Keeps bytes for as long as the batch.
    Cell keep(std::string bytes) { return Cell::of(owned_.emplace_back(std::move(bytes))); }
    void share(std::shared_ptr<const void> buffer) { shared_.push_back(std::move(buffer)); }

    /// When the source was asked for these rows.
    Moment read_at;
    /// The same, by the source's own clock.
    Instant source_time;
    /// How much the source sent for them.
    size_t source_bytes = 0;
    /// The batch's share of the memory budget, which also covers what a sink makes of it.
    Budget::Lease lease;

private:
    size_t width_ = 0;
    size_t counted_ = 0;
    std::vector<Row> rows_;
    std::vector<Cell> cells_;
    std::vector<Part> parts_;
    std::deque<std::string> owned_;
    std::span<char> spare_;  // Of one of those
    std::vector<std::shared_ptr<const void>> shared_;
};

inline Row::Kind RowView::kind() const { return batch->row(index).kind; }
inline const Times& RowView::times() const { return batch->row(index).times; }
inline std::span<const Cell> RowView::cells() const { return batch->cells(index); }
inline std::span<const Part> RowView::parts() const { return batch->parts(index); }

}  // namespace cqlferry
