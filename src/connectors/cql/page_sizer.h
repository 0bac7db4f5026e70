#pragma once

#include <algorithm>
#include <atomic>

#include "engine/source.h"

namespace cqlferry::cql {

/// Chooses how many rows to ask for. Cassandra pages by rows alone, so the bytes have to be guessed from earlier pages,
/// and a reply that proves the guess badly wrong is discarded unread.
class PageSizer {
public:
    /// `row_bytes` is shared by a table's readers, and is 0 until one of them has seen a row.
    PageSizer(std::atomic<size_t>& row_bytes, const ReadContext& context, bool troubled)
        : row_bytes_(row_bytes),
          context_(context),
          ceiling_(troubled         ? 1
                   : row_bytes == 0 ? 32
                                    : context.batch_rows) {}

    size_t rows() const {
        return std::clamp<size_t>(context_.batch_bytes / std::max<size_t>(row_bytes_, 1), 1,
                                  std::min(ceiling_, context_.batch_rows));
    }
    size_t reply_limit() const { return std::max({2 * context_.batch_bytes, row_bytes_ * 3 / 2, needed_}); }

    void arrived(size_t rows, size_t bytes) {
        if (rows > 0) row_bytes_ = std::max(bytes / rows, row_bytes_ / 2);
        ceiling_ = std::min(ceiling_ * growth_, context_.batch_rows);
        needed_ = 0;
    }

    void was_too_large(size_t rows, size_t bytes) {
        row_bytes_ = bytes / rows;
        ceiling_ = std::max<size_t>(rows / 2, 1);
        growth_ = 2;
        if (rows == 1) needed_ = bytes + bytes / 8;
    }

    void failed(size_t rows) {
        ceiling_ = std::max<size_t>(rows / 8, 1);
        growth_ = 2;
    }

private:
    std::atomic<size_t>& row_bytes_;
    const ReadContext& context_;
    size_t ceiling_;
    size_t growth_ = 8;
    size_t needed_ = 0;
};

}  // namespace cqlferry::cql
