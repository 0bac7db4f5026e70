#pragma once

#include "connectors/cql/lifetimes.h"
#include "model/batch.h"

namespace cqlferry::cql {

/// What to do where a server will not tell a time. docs/exactness.md has the rules.
struct UnreadableTimes {
    enum class Ttl { ask, row, never };
    static constexpr std::string_view advice =
        "Choose with --unreadable-ttl: 'row' gives them the expiry of the row's other cells, or else the table's "
        "default TTL; 'never' keeps them for good. Only the source's SSTables hold the exact times";

    Ttl ttl = Ttl::ask;
    WriteTime write_time{1};  ///< For a row with no readable cell
    Duration clock_skew = 1s;
    bool for_comparing = false;  ///< See `Selection`.
};

/// Turns the rows of one page into a batch.
class RowDecoder {
public:
    struct Page {
        Expiry now;           ///< What the page's TTLs count from
        WriteTime list_time;  ///< For lists whose times cannot be read
        /// Null if the server cannot be asked: then everything unreadable may expire.
        Lifetimes* lifetimes;
    };

    RowDecoder(const Table& table, const Scan& scan, const UnreadableTimes& rules, Page page, Batch& batch)
        : table_(table), scan_(scan), rules_(rules), page_(page), batch_(batch) {}

    /// Each takes a row of the scan, and returns false, adding nothing, if nothing of it is alive.
    bool add_row(std::span<const Cell> row);
    bool add_statics(std::span<const Cell> row, Row::Kind kind);

private:
    using Fate = Lifetimes::Fate;

    /// What the readable cells of a row come to.
    struct Readable {
        bool any = false;  // Even if all have expired
        std::optional<Times> longest_lived;
        std::optional<WriteTime> oldest;
    };

    bool add_timeless(std::span<const Cell> row, Row::Kind kind);
    bool add_usual_row(std::span<const Cell> row);
    void gather(std::span<const Cell> row, const std::vector<ScanColumn>& columns);
    void gather_elements(std::span<const Cell> row, const ScanColumn& column);
    void gather_unreadable(std::span<const Cell> row, const ScanColumn& column);
    void add_groups(const ScanColumn& column, Cell value, std::span<const Element> elements,
                    std::span<const Times> times);
    Times note_readable(Cell write_time, Cell ttl);
    Times times_of(Cell write_time, Cell ttl) const;
    Times guess(WriteTime written, Fate fate, std::span<const Cell> row, const ScanColumn* column) const;
    Expiry expiry_of(Fate fate, std::span<const Cell> row, const ScanColumn* column) const;
    std::optional<Times> marker(std::span<const Cell> row);

    const Table& table_;
    const Scan& scan_;
    const UnreadableTimes& rules_;
    const Page page_;
    Batch& batch_;
    Readable readable_;
    std::vector<Part> parts_;
};

}  // namespace cqlferry::cql
