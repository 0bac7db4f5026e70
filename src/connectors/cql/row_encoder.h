#pragma once

#include <map>

#include "connectors/cql/statements.h"
#include "model/batch.h"

namespace cqlferry::cql {

/// Other times for a list than its own.
struct ListTiming {
    WriteTime removal{};
    int64_t lag = 0;  ///< Added to each element's write time, as far as the removal's
};
using ListTimings = std::map<const Part*, ListTiming>;  ///< By the list's first part

/// Turns the rows of a batch into BATCH requests.
class RowEncoder {
public:
    RowEncoder(const Table& table, Statements& statements, const Batch& batch, bool for_scylla,
               const Patience& patience)
        : table_(table), statements_(statements), batch_(batch), for_scylla_(for_scylla), patience_(patience) {}

    struct Encoded {
        size_t statements = 0;  ///< None if everything has expired.
        size_t next_step = 0;   ///< If a row does not fit one request, where the next one starts; otherwise 0.
        bool expires = false;   ///< Whether the request has a TTL, and so should not wait long.
    };

    /// Adds the statements for some rows, leaving out what has expired by `now`. A single row may take several
    /// requests, which must be sent in order: `first_step` says where to go on.
    Encoded encode(std::span<const uint32_t> rows, size_t first_step, Expiry now, BatchBuilder& out);

    bool has_expired(size_t row, Expiry now) const;
    ListTimings list_timings;

private:
    using Form = Statements::Form;

    void encode_row(size_t row);
    void encode_removal(const Part& part);
    void encode_parts(std::span<const Part> parts);
    void encode_group(std::span<const Part* const> group);
    void encode_list(std::span<const Part> runs);
    void write_value(ByteWriter& out, size_t column, Cell value, bool as_nulls = false) const;
    void erase(Form form, size_t column, const Times& times);
    void update(Form form, size_t column, const Times& times, size_t value_count, const auto& write_values);
    void write_times(ByteWriter& out, const Times& times);
    bool takes_step(const Times& times);

    const Table& table_;
    Statements& statements_;
    const Batch& batch_;
    const bool for_scylla_;
    const bool timed_ = !table_.has_counters();
    const Patience& patience_;

    // Of the call that is under way
    BatchBuilder* out_ = nullptr;
    Expiry now_;
    size_t step_ = 0;
    size_t first_step_ = 0;
    bool may_stop_ = false;
    Encoded result_;
    std::span<const Cell> cells_;
};

/// All the elements of a list, from its parts.
std::vector<Cell> list_elements(const Type& type, std::span<const Part> runs);

WriteTime newest_of(std::span<const Part> parts);

/// Calls `visit` with the parts of each column in turn.
void each_column(std::span<const Part> parts, const auto& visit) {
    for (size_t first = 0, end = 0; first < parts.size(); first = end) {
        while (end < parts.size() && parts[end].column == parts[first].column) ++end;
        visit(parts.subspan(first, end - first));
    }
}

}  // namespace cqlferry::cql
