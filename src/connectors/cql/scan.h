#pragma once

#include <expected>

#include "cql/client/session.h"
#include "engine/region.h"

namespace cqlferry::cql {

/// How a server reports a column's write time and TTL.
enum class Timing { one, per_element, unreadable, none };

/// A column outside the key, and where its parts are in a row of the scan.
struct ScanColumn {
    const Column* column = nullptr;
    /// Its place in a batch. A dropped column has none, and no value in the scan: its times still tell how long
    /// the row lives.
    std::optional<uint32_t> place;
    Timing timing = Timing::one;
    size_t value = 0;
    size_t write_time = 0;  ///< The TTL follows.
};

/// The SELECT that reads a table with its times.
class Scan {
public:
    /// Asks the server which times it reports. `table` must outlive this.
    Scan(Session& session, const Table& table, const Selection& selection, const Patience& patience);

    const std::vector<ScanColumn>& regulars() const { return regulars_; }
    const std::vector<ScanColumn>& statics() const { return statics_; }
    size_t partition_key_size() const { return partition_key_size_; }
    size_t key_size() const { return key_size_; }
    /// Whether a dropped column, whose times cannot be read, may keep a row alive.
    bool has_hidden_cells() const { return has_hidden_cells_; }
    /// Of counters, or of keys alone.
    bool is_timeless() const { return keys_only_ || table_.has_counters(); }
    bool has_statics() const { return keys_only_ ? row_width_ > key_size_ : !statics_.empty(); }
    size_t row_width() const { return row_width_; }
    size_t batch_width() const { return multi_cell_.size(); }
    /// Of a column of the batch.
    bool is_multi_cell(size_t place) const { return multi_cell_[place]; }

    enum class Form { rows, first_rows, first_keys };  ///< "First" of each partition

    /// The statement for a token range and a slice of this shape, or why the server refuses it.
    std::expected<std::shared_ptr<const Prepared>, std::string> prepare(const Slice& slice, Form form, bool unfiltered,
                                                                        const Patience& patience) const;
    /// The values for that statement.
    std::vector<std::string> bind(TokenRange tokens, const Slice& slice) const;

    /// If the filter lists partitions, their tokens. A server returns those in the order of their keys, so each has
    /// to be read by itself.
    std::optional<std::vector<Token>> listed_partitions(const Patience& patience) const;

private:
    void add(const Column& column, bool kept, const Patience& patience);
    Timing probe(const Column& column, const Patience& patience) const;
    std::string select(const std::string& what, const std::string& where) const;

    Session& session_;
    const Table& table_;
    const std::string where_;
    const bool keys_only_;
    const size_t partition_key_size_;
    const size_t key_size_;
    size_t row_width_;
    std::vector<bool> multi_cell_;
    std::vector<ScanColumn> regulars_;
    std::vector<ScanColumn> statics_;
    std::string outputs_;
    bool has_hidden_cells_ = false;
};

}  // namespace cqlferry::cql
