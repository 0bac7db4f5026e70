#include "connectors/cql/reader.h"

#include "base/error.h"

namespace cqlferry::cql {
namespace {

/// A page costs its own bytes, then the batch's index, the requests made from it, and their copy in a socket's buffer.
constexpr size_t memory_per_page_byte = 4;
/// The latest time that protocol 5 can pretend it is.
constexpr Expiry far_future{std::chrono::seconds(INT32_MAX - 1)};

/// Calls `visit` with each row in turn, until it returns false.
void each_row(const Rows& rows, std::vector<Cell>& row, const auto& visit) {
    ByteReader in(rows.cells);
    row.resize(rows.column_count);
    for (size_t left = rows.row_count; left > 0; --left) {
        for (Cell& cell : row) cell = in.cell();
        if (!visit()) return;
    }
}

bool has_unreadable_list(const Scan& scan) {
    const auto is_one = [](const ScanColumn& c) {
        return c.timing == Timing::unreadable && c.column->type.kind == Kind::list;
    };
    return std::ranges::any_of(scan.regulars(), is_one) || std::ranges::any_of(scan.statics(), is_one);
}

}  // namespace

RegionReader::RegionReader(ScanContext& table, Region region, const ReadContext& context)
    : table_(table),
      context_(context),
      region_(std::move(region)),
      sizer_(table.row_bytes, context, region_.troubled) {}

RegionReader::~RegionReader() {
    if (ahead_) ahead_->exchange->abandon();
}

ReadResult RegionReader::next(Batch& batch) {
    if (!has_legs()) {
        batch.reset(table_.scan.batch_width());
        return {};
    }
    Backoff backoff(context_.patience);
    for (int smallest_failures = 0;; ++attempt_) {
        ReadResult result;
        const size_t rows = ahead_ ? ahead_->rows : sizer_.rows();
        const auto fetched = fetch_into(batch, result);
        if (fetched) {
            attempt_ = 0;
            return result;
        }
        batch.reset(0);
        const Reply& reply = fetched.error();
        const std::string& why = reply.error.message;
        if (reply.outcome == Outcome::too_large) {
            sizer_.was_too_large(rows, reply.size);
            continue;
        }
        if (reply.outcome == Outcome::timed_out || reply.outcome == Outcome::failed) {
            const bool certain = reply.met_too_many_tombstones();
            if (rows == 1 && (certain || ++smallest_failures >= 3) && !(certain && search_for_statics())) {
                return {.status = ReadResult::Status::stuck,
                        .obstacle = fmt::format("the {} cannot read it: {}", side(), why)};
            }
            sizer_.failed(rows);
            if (certain) continue;
        } else if (reply.outcome == Outcome::disconnected) {
            sizer_.failed(rows);
        } else if (reply.outcome == Outcome::fatal || reply.outcome == Outcome::invalid) {
            refuse("the {} cannot read {}: {}", side(), table_.table.full_name(), why);
        }
        backoff.pause(fmt::format("the {} is not serving reads: {}", side(), why));
    }
}

void RegionReader::read_ahead() {
    if (ahead_ || !has_legs()) return;
    if (auto lease = context_.memory.try_take(sizer_.reply_limit() * memory_per_page_byte))
        ahead_ = ask(std::move(*lease));
}

bool RegionReader::has_legs() {
    if (std::exchange(is_planned_, true)) return !legs_.empty();
    for (const Leg& leg : plan_legs()) {
        if (!table_.listed || region_.unfiltered) {
            legs_.push_back(leg);
            continue;
        }
        for (auto token = std::ranges::upper_bound(*table_.listed, leg.tokens.after);
             token != table_.listed->end() && *token <= leg.tokens.last; ++token) {
            legs_.push_back({TokenRange::only(*token), leg.slice, leg.overlaps});
        }
    }
    return !legs_.empty();
}

/// The rest of a partition is asked for by clustering key where that is sure to be right. Otherwise the partition is
/// read from its start, and the rows that are done are passed over.
std::deque<RegionReader::Leg> RegionReader::plan_legs() {
    const auto slices = table_.regions.slices_after(region_);
    const TokenRange first = TokenRange::only(region_.tokens.first());
    const auto accepted = [&](const Slice& slice) {
        return table_.scan.prepare(slice, form(), region_.unfiltered, context_.patience).has_value();
    };
    if (!slices || !std::ranges::all_of(*slices, accepted) || !is_alone_at_its_token({first, region_.slice}))
        return {{region_.tokens, region_.slice, !region_.after.empty()}};
    std::deque<Leg> legs;
    for (const Slice& slice : *slices) legs.push_back({first, slice});
    if (first.last < region_.tokens.last) legs.push_back({{first.last, region_.tokens.last}});
    return legs;
}

/// Statics come only with a row, or with a whole partition. So where tombstones bar the way to the first row, slices
/// are tried until one has a row. Returns false if there is nothing left to try.
bool RegionReader::search_for_statics() {
    if (!region_.statics_only) return false;
    const std::vector<Slice> slices = table_.regions.split(legs_.front().slice);
    legs_.pop_front();
    for (const Slice& slice : slices) legs_.push_front({region_.tokens, slice});
    paging_state_.clear();
    return !legs_.empty();
}

/// Two partitions can share a token, and a slice would then cut into both.
bool RegionReader::is_alone_at_its_token(const Leg& leg) {
    if (!table_.scan.prepare(leg.slice, Scan::Form::first_keys, region_.unfiltered, context_.patience)) return false;
    const Parameters parameters{.consistency = table_.consistency, .page_size = 8};
    const Reply reply = insist([&] { return request(leg, Scan::Form::first_keys, region_.unfiltered, parameters, 0); });
    if (!reply.ok()) return false;
    const Rows rows = cql::decode_rows(reply.body);
    const std::vector<Cell> ours = region_.after.cells();
    bool alone = rows.paging_state.empty();
    each_row(rows, row_, [&] { return alone &= is_same_partition(row_, ours); });
    return alone;
}

Request RegionReader::request(const Leg& leg, Scan::Form form, bool unfiltered, Parameters parameters,
                              unsigned attempt) {
    const auto prepared = table_.scan.prepare(leg.slice, form, unfiltered, context_.patience);
    if (!prepared) refuse("the {} cannot read {}: {}", side(), table_.table.full_name(), prepared.error());
    const std::vector<std::string> values = table_.scan.bind(leg.tokens, leg.slice);
    for (const std::string& value : values) parameters.values.push_back(Cell::of(value));
    parameters.skip_metadata = true;
    const Token token = std::max(leg.tokens.first(), region_.tokens.first());
    return {.opcode = Opcode::execute,
            .body = encode_execute(table_.session.version(), (*prepared)->statement, parameters),
            .route = {table_.router.placement(context_.patience)->replicas(token), token, attempt},
            .reply_limit = std::max(sizer_.reply_limit(), size_t{64} << 10)};
}

/// For the requests around a page. A page can take many, so one that fails by chance must not count against it.
Reply RegionReader::insist(const std::function<Request()>& make) {
    Backoff backoff(context_.patience);
    for (int failures = 0;;) {
        Reply reply = table_.session.call(make(), context_.patience);
        using enum Outcome;
        const bool will_pass = reply.outcome == unavailable || reply.outcome == overloaded;
        const bool may_pass = reply.outcome == timed_out || reply.outcome == disconnected;
        if (!will_pass && (!may_pass || ++failures == 3)) return reply;
        backoff.pause(fmt::format("the {} is not serving reads: {}", side(), reply.error.message));
    }
}

RegionReader::Fetch RegionReader::ask(Budget::Lease lease) {
    if (!table_.rules.for_comparing && has_unreadable_list(table_.scan))
        pause_for(table_.started_at + table_.rules.clock_skew - Clock::now(), context_.patience.stop);
    Fetch fetch{std::move(lease), sizer_.rows(), Clock::now()};
    const Parameters parameters{
        .consistency = table_.consistency,
        .page_size = static_cast<int32_t>(fetch.rows),
        .paging_state = paging_state_,
        .now = std::chrono::floor<std::chrono::seconds>(table_.session.time_at(fetch.asked_at))};
    fetch.exchange = table_.session.start({request(legs_.front(), form(), region_.unfiltered, parameters, attempt_)});
    return fetch;
}

std::expected<void, Reply> RegionReader::fetch_into(Batch& batch, ReadResult& result) {
    Fetch fetch = ahead_
                      ? std::move(*ahead_)
                      : ask(context_.memory.take(sizer_.reply_limit() * memory_per_page_byte, context_.patience.stop));
    ahead_.reset();
    Reply reply = std::move(fetch.exchange->wait(context_.patience, side())[0]);
    if (!reply.ok()) return std::unexpected(std::move(reply));
    table_.router.learn(reply);
    const auto body = std::make_shared<const std::string>(std::move(reply.body));
    // Protocol 5 has told the server what time it is. Under 4 the server took its own, just after the request left.
    const Moment counted_from = table_.session.version() >= 5 ? fetch.asked_at : reply.sent_at;
    const Page page{cql::decode_rows(*body),
                    std::chrono::floor<std::chrono::seconds>(table_.session.time_at(counted_from)), reply.sent_at};
    if (page.rows.column_count != table_.scan.row_width())
        fail("the {} changed the columns of {}", side(), table_.table.full_name());
    if (auto decoded = decode(page, batch, result); !decoded) return decoded;

    batch.share(body);
    batch.read_at = reply.sent_at;
    batch.source_time = table_.session.time_at(reply.sent_at);
    batch.source_bytes = body->size();
    batch.lease = std::move(fetch.lease);
    batch.lease.shrink_to(body->size() * memory_per_page_byte);
    sizer_.arrived(page.rows.row_count, page.rows.cells.size());
    if (!last_key_.empty()) {
        region_ = table_.regions.rest_after(region_, last_key_);
        legs_.front().overlaps = false;
    }
    paging_state_ = page.rows.paging_state;
    const bool searching = region_.statics_only && !legs_.front().slice.is_everything();
    if (paging_state_.empty()) legs_.pop_front();
    if (searching && !last_key_.empty()) legs_.clear();
    if (searching && last_key_.empty() && legs_.empty()) {
        result = {.status = ReadResult::Status::stuck,
                  .obstacle = "all of its rows are deleted, and are too many to pass"};
    }
    if (!legs_.empty()) {
        result.status = ReadResult::Status::more;
        result.rest = table_.regions.to_unit(region_);
    }
    return {};
}

std::expected<void, Reply> RegionReader::decode(const Page& page, Batch& batch, ReadResult& result) {
    Lifetimes lifetimes(table_.scan);
    const bool can_ask = table_.session.version() >= 5 && table_.rules.ttl != UnreadableTimes::Ttl::never;
    result.skipped = decode_rows(page, can_ask ? &lifetimes : nullptr, batch);
    if (!lifetimes.has_unknowns()) return {};
    if (auto resolved = resolve(lifetimes); !resolved) return resolved;
    if (!lifetimes.all_permanent()) result.skipped = decode_rows(page, &lifetimes, batch);
    return {};
}

uint64_t RegionReader::decode_rows(const Page& page, Lifetimes* lifetimes, Batch& batch) {
    const Scan& scan = table_.scan;
    batch.reset(scan.batch_width());
    batch.reserve(page.rows.row_count);
    RowDecoder decoder(table_.table, scan, table_.rules, {page.now, list_time(page), lifetimes}, batch);
    const std::vector<Cell> done = region_.after.cells();
    const size_t partition_key_size = scan.partition_key_size();
    const bool has_clustering = scan.key_size() > partition_key_size;
    const bool wants_statics = scan.has_statics() && region_.slice.is_everything();
    bool overlapping = legs_.front().overlaps;
    uint64_t skipped = 0;
    last_key_.clear();
    each_row(page.rows, row_, [&] {
        if (overlapping && table_.regions.is_done(region_, row_)) return true;
        overlapping = false;
        const std::span<const Cell> previous = last_key_.empty() ? done : last_key_;
        const bool is_row = !has_clustering || row_[partition_key_size].has_value();
        bool added = false;
        if (wants_statics && (previous.empty() || !is_same_partition(previous, row_))) {
            added = decoder.add_statics(row_, is_row ? Row::Kind::statics : Row::Kind::only_statics);
        }
        if (is_row) added = region_.statics_only || decoder.add_row(row_);
        skipped += !added;
        last_key_.assign(row_.begin(), row_.begin() + static_cast<ptrdiff_t>(scan.key_size()));
        return true;
    });
    return skipped;
}

/// Late enough to remove the copies that dual writes have left on the target, and early enough to lose to later writes.
WriteTime RegionReader::list_time(const Page& page) const {
    return write_time_at(table_.session.time_at(page.asked_at - table_.rules.clock_skew));
}

std::expected<void, Reply> RegionReader::resolve(Lifetimes& lifetimes) {
    using enum Lifetimes::Fate;
    // Each round asks another replica, since one alone may lack a row.
    for (unsigned round = 1; round <= 3; ++round) {
        for (const bool in_the_future : {true, false}) {
            if (!lifetimes.has_unknowns()) return {};
            if (auto read = read_again(lifetimes, in_the_future, round); !read) return read;
            in_the_future ? lifetimes.conclude(permanent, unknown) : lifetimes.conclude(unknown, gone);
        }
    }
    lifetimes.conclude(expiring, expiring);
    return {};
}

/// Reads the rows of the current page once more. The filter is left out: in the future it may no longer match, and one
/// that names a partition would make this another kind of read than a range scan.
std::expected<void, Reply> RegionReader::read_again(Lifetimes& lifetimes, bool in_the_future, unsigned attempt) {
    const KeyOrder& order = table_.regions.order();
    const TokenRange tokens{std::max(region_.tokens.after, legs_.front().tokens.after), order.token_of(last_key_)};
    std::vector<Slice> slices{region_.slice};
    if (!region_.after.empty() && is_same_partition(region_.after.cells(), last_key_)) {
        slices = table_.regions.slices_after(region_).value_or(slices);
    }
    if (region_.statics_only) slices = {legs_.front().slice};
    Parameters parameters{.consistency = table_.consistency, .page_size = static_cast<int32_t>(sizer_.rows())};
    if (in_the_future) {
        // Never above ONE, and never but a range scan: a read that compares replicas could repair them with what it saw
        // in the future, and so delete live data.
        parameters.consistency = Consistency::local_one;
        parameters.now = far_future;
    }
    for (const Slice& slice : slices) {
        std::string paging_state;
        do {
            parameters.paging_state = paging_state;
            const Reply reply =
                insist([&] { return request({tokens, slice}, Scan::Form::rows, true, parameters, attempt); });
            if (!reply.ok()) return std::unexpected(reply);
            const Rows rows = cql::decode_rows(reply.body);
            each_row(rows, row_, [&] {
                lifetimes.observe(row_);
                return true;
            });
            if (rows.row_count > 0 &&
                table_.regions.is_done({.after = Key(std::span(row_).first(order.key_size()))}, last_key_))
                return {};
            paging_state = rows.paging_state;
        } while (!paging_state.empty());
    }
    return {};
}

bool RegionReader::is_same_partition(std::span<const Cell> a, std::span<const Cell> b) const {
    return table_.regions.order().same_partition(a, b);
}

}  // namespace cqlferry::cql
