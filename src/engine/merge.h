#pragma once

#include "engine/source.h"
#include "model/key.h"

namespace cqlferry {

/// Joins streams of rows that are all in one order, key by key.
class Merge {
public:
    /// The order must outlive this.
    Merge(const KeyOrder& order, std::vector<std::unique_ptr<Reader>> readers);

    /// Reads a batch from each stream that has run out, all at once. Rows that were returned before no longer hold.
    /// If a stream is stuck, returns the obstacle, and the merge is of no further use.
    std::optional<std::string> fill();
    /// Moves to the next key. Returns false, and changes nothing, if it takes `fill` first or there is none.
    bool next();
    bool is_done() const { return waiting_.empty() && emptied_.empty(); }

    /// The streams that have the current key, in their order.
    std::span<const size_t> holders() const { return holders_; }
    /// A stream's row with the current key, if it has one.
    RowView row(size_t stream) const { return streams_[stream].current; }
    Token token() const { return token_; }
    /// The row that a stream has next, if it has been read.
    RowView upcoming(size_t stream) const {
        const Stream& of = streams_[stream];
        return of.next < of.batch.size() ? RowView{&of.batch, of.next} : RowView();
    }
    const Batch& batch(size_t stream) const { return streams_[stream].batch; }

private:
    struct Stream {
        std::unique_ptr<Reader> reader;  // Null after the last batch
        Batch batch;
        size_t next = 0;
        Token token;  // Of that row
        RowView current;
    };

    std::weak_ordering compare(size_t a, size_t b) const;
    auto comes_later() const;
    void enqueue(size_t stream);

    const KeyOrder& order_;
    std::vector<Stream> streams_;
    std::vector<size_t> waiting_;  // A heap of the streams that have a row
    std::vector<size_t> emptied_;
    std::vector<size_t> holders_;
    Token token_;
};

}  // namespace cqlferry
