#pragma once

#include <deque>

#include "connectors/cql/page_sizer.h"
#include "connectors/cql/row_decoder.h"
#include "cql/client/router.h"

namespace cqlferry::cql {

/// What the readers of one table share.
struct ScanContext {
    Session& session;
    const Table& table;
    const UnreadableTimes rules;
    const Consistency consistency;
    Moment started_at;  ///< Of the run
    Scan scan;
    Regions regions;
    Router router;
    std::optional<std::vector<Token>> listed;  ///< See `Scan::listed_partitions`.
    std::atomic<size_t> row_bytes = 0;
};

/// Reads a region page by page.
class RegionReader : public Reader {
public:
    RegionReader(ScanContext& table, Region region, const ReadContext& context);
    ~RegionReader() override;

    ReadResult next(Batch& batch) override;
    void read_ahead() override;

private:
    /// One statement's worth of the region.
    struct Leg {
        TokenRange tokens;
        Slice slice;
        bool overlaps = false;  // It starts before `region_.after`.
    };

    /// A request for a page.
    struct Fetch {
        Budget::Lease lease;
        size_t rows = 0;
        Moment asked_at;
        std::shared_ptr<Exchange> exchange;
    };

    struct Page {
        Rows rows;
        Expiry now;
        Moment asked_at;
    };

    bool has_legs();
    std::deque<Leg> plan_legs();
    const std::string& side() const { return table_.session.config().side; }
    bool search_for_statics();
    bool is_alone_at_its_token(const Leg& leg);
    Scan::Form form() const { return region_.statics_only ? Scan::Form::first_rows : Scan::Form::rows; }
    Request request(const Leg& leg, Scan::Form form, bool unfiltered, Parameters parameters, unsigned attempt);
    Reply insist(const std::function<Request()>& make);
    Fetch ask(Budget::Lease lease);
    std::expected<void, Reply> fetch_into(Batch& batch, ReadResult& result);
    std::expected<void, Reply> decode(const Page& page, Batch& batch, ReadResult& result);
    uint64_t decode_rows(const Page& page, Lifetimes* lifetimes, Batch& batch);
    std::expected<void, Reply> resolve(Lifetimes& lifetimes);
    std::expected<void, Reply> read_again(Lifetimes& lifetimes, bool in_the_future, unsigned attempt);
    bool is_same_partition(std::span<const Cell> a, std::span<const Cell> b) const;
    WriteTime list_time(const Page& page) const;

    ScanContext& table_;
    const ReadContext& context_;
    Region region_;  // What is left
    PageSizer sizer_;
    bool is_planned_ = false;
    std::deque<Leg> legs_;
    std::string paging_state_;
    std::optional<Fetch> ahead_;
    unsigned attempt_ = 0;
    std::vector<Cell> row_;
    std::vector<Cell> last_key_;  // Of the page that is being decoded; empty if it brought nothing new.
};

}  // namespace cqlferry::cql
