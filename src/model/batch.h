#pragma once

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

using Expiry = std::chrono::sys_seconds;
constexpr Expiry never = Expiry::max();

struct Times {
    WriteTime written{};
    Expiry expires = never;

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
        regular,      ///< A row marker and cells.
        statics,      ///< A partition's static cells. Its rows follow, so this does not count as a row.
        only_statics  ///< The static cells of a partition that has no rows.
    };

    Kind kind = Kind::regular;
    Times times;  ///< Of the marker and of the row's cells; unused for statics.
    uint32_t first_part = 0;
    uint32_t part_count = 0;
};

/// A run of mutations for one table.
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
    std::vector<std::shared_ptr<const void>> shared_;
};

}  // namespace cqlferry
