#include "connectors/cql/list_guard.h"

#include <ranges>

#include "base/error.h"
#include "engine/region.h"

namespace cqlferry::cql {
namespace {

/// How long after writes were cut off all lists are suspect. What was sent before is sent again within it.
constexpr Duration wary_time = 1min;
constexpr int most_readings = 4;
/// Below this, the application counts time in its own way, and nothing follows from two times being close.
constexpr Instant earliest_real_time(1'000'000'000s);

template <class Lists>
std::set<uint32_t> rows_of(const Lists& lists) {
    std::set<uint32_t> rows;
    for (const auto& list : lists) rows.insert(list.row);
    return rows;
}

}  // namespace

WriteResult ListGuard::write(const Batch& batch, const Patience& patience) {
    std::vector<List> lists;
    for (uint32_t row = 0; row < batch.size(); ++row) {
        if (batch.row(row).kind == Row::Kind::removals) continue;
        each_column(batch.parts(row), [&](std::span<const Part> runs) {
            if (context_.statements.is_list(runs[0].column)) lists.push_back({row, runs});
        });
    }
    const Moment cut_off_at = cut_off_at_;
    const bool wary = !lists.empty() && cut_off_at != Moment() && Clock::now() < cut_off_at + wary_time;
    if (wary) pause_for(stragglers_until() - Clock::now(), patience.stop);

    Job job{batch, patience, {context_, batch, patience}};
    job.delivery.send_all();
    if (lists.empty()) return job.delivery.finish();
    mend_stragglers(job, lists, wary);
    const bool settled = mend_twins(job, lists);
    if (job.delivery.is_stale() && job.delivery.take_doubts().second != Moment()) expect_stragglers();
    WriteResult result = job.delivery.finish();
    result.stale |= !settled;
    return result;
}

void ListGuard::mend_stragglers(Job& job, const std::vector<List>& lists, bool all_are_suspect) {
    while (!job.delivery.is_stale()) {
        const auto [doubted, last_doubt] = job.delivery.take_doubts();
        std::vector<List> suspects = lists;
        if (!std::exchange(all_are_suspect, false))
            std::erase_if(suspects, [&](const List& list) { return !doubted.contains(list.row); });
        if (suspects.empty()) return;
        if (const Duration left = last_doubt + context_.straggler_time - Clock::now(); left > 0s) {
            job.patience.waiting("checking lists whose writes had no known outcome");
            pause_for(left, job.patience.stop);
        }
        std::vector<List> doubled = read_back(job, std::move(suspects), true);
        std::erase_if(doubled, [](const List& list) { return list.surplus == 0; });
        job.delivery.send_again(rows_of(doubled));
    }
}

/// Returns false if the batch has to be read again first.
bool ListGuard::mend_twins(Job& job, const std::vector<List>& all) {
    const Instant read_at = context_.session.time_at(job.batch.read_at);
    const auto skew = std::chrono::ceil<Instant::duration>(settings_.clock_skew);
    std::vector<List> lists;
    Instant latest;
    for (const List& list : all) {
        const Instant newest = instant_of(newest_of(list.runs));
        if (newest < std::max(earliest_real_time, instant_of(settings_.twins_from)) || newest > read_at + skew)
            continue;
        lists.push_back(list);
        latest = std::max(latest, newest);
    }
    // The twin of a fresh element may still be on its way.
    pause_for(latest + 2 * skew - context_.session.time_at(Clock::now()), job.patience.stop);
    // A twin is at most the skew newer than its element. Whatever the target had until then must be in what we read.
    std::vector<List> suspects;
    ListTimings& timings = job.delivery.list_timings();
    bool settled = true;
    for (const List& list : read_back(job, std::move(lists), false)) {
        const Instant newest = instant_of(newest_of(list.runs));
        if (list.surplus == 0 && (list.missing == 0 || list.runs.size() == 1)) continue;
        if (list.surplus == 0 || newest + 2 * skew <= read_at) {
            suspects.push_back(list);
            const Instant removal = list.surplus == 0 ? newest : newest + skew;
            timings[list.runs.data()] = {write_time_at(removal), skew.count()};
        } else if (may_read_again(job, list)) {
            settled = false;
        } else {
            job.delivery.reject(
                list.row, fmt::format("it was written, but its list {} keeps changing and may hold recent elements "
                                      "twice; copy the row again when it is quiet",
                                      context_.table.columns[list.runs[0].column].name));
        }
    }

    job.delivery.send_again(rows_of(suspects));
    mend_stragglers(job, all, false);
    // Where that changed nothing, the difference is the application's own, and ours get their true times back.
    std::vector<List> innocent = read_back(job, suspects, false);
    std::erase_if(innocent, [&](const List& now) {
        const List& then =
            *std::ranges::find(suspects, now.runs.data(), [](const List& list) { return list.runs.data(); });
        return then.surplus != now.surplus || then.missing != now.missing;
    });
    for (const List& list : innocent) timings[list.runs.data()].lag = 0;
    job.delivery.send_again(rows_of(innocent));
    mend_stragglers(job, all, false);

    if (!settled) {
        job.patience.waiting("a list is changing on both clusters");
        pause_for(2 * settings_.clock_skew, job.patience.stop);
    }
    return settled;
}

bool ListGuard::may_read_again(const Job& job, const List& list) {
    const uint32_t column = list.runs[0].column;
    const Key key(job.batch.cells(list.row).first(context_.statements.key_size(column)));
    const std::scoped_lock lock(mutex_);
    return ++readings_[key.bytes() + big_endian(column)] < most_readings;
}

std::vector<ListGuard::List> ListGuard::read_back(Job& job, std::vector<List> lists, bool ask_all) {
    Session& session = context_.session;
    std::erase_if(lists,
                  [&](const List& list) { return job.delivery.is_stale() || job.delivery.is_rejected(list.row); });
    std::vector<List> found;
    Backoff backoff(job.patience);
    // ALL also brings to light a copy that only one replica has, but cannot be had while one is down.
    for (; !lists.empty(); ask_all = false) {
        const auto placement = context_.router.placement(job.patience);
        std::vector<Request> requests;
        std::string scratch;
        for (const List& list : lists) {
            const uint32_t column = list.runs[0].column;
            const std::span<const Cell> key = job.batch.cells(list.row).first(context_.statements.key_size(column));
            const Token token =
                token_of(session.partitioner(), serialize_key(key.first(context_.table.partition_key_size()), scratch));
            const Parameters parameters{.consistency = ask_all ? Consistency::all : session.config().consistency,
                                        .values = {key.begin(), key.end()},
                                        .skip_metadata = true};
            const StatementId& select = context_.statements.get(Statements::Form::select, column, job.patience);
            requests.push_back({Opcode::execute,
                                encode_execute(session.version(), select, parameters),
                                {placement->replicas(token), token}});
        }
        const std::vector<Reply> replies =
            session.start(std::move(requests))->wait(job.patience, session.config().side);
        const Reply* trouble = nullptr;
        for (std::vector<List> asked = std::exchange(lists, {}); auto [list, reply] : std::views::zip(asked, replies)) {
            const std::string& why = reply.error.message;
            if (reply.outcome == Outcome::fatal)
                refuse("the target cannot read back the lists of {}: {}", context_.table.full_name(), why);
            if (reply.ok()) {
                compare(found.emplace_back(list), decode_rows(reply.body));
            } else if (reply.met_too_many_tombstones()) {
                job.delivery.reject(list.row, "its list could not be read back: " + why);
            } else {
                lists.push_back(list);
                trouble = &reply;
            }
        }
        if (trouble && !ask_all) backoff.pause("the target is not serving reads: " + trouble->error.message);
    }
    return found;
}

void ListGuard::compare(List& list, const Rows& stored) const {
    const Type& type = context_.table.columns[list.runs[0].column].type;
    const Cell value = stored.row_count > 0 ? ByteReader(stored.cells).cell() : Cell::null();
    list.surplus = list.missing = 0;
    if (value.length <= 0) return;  // Deleted since, or expired
    std::map<Bytes, int> owed;
    for (const Cell element : list_elements(type, list.runs)) ++owed[element.bytes()];
    for (const Cell element : items_of(type, value.bytes())) {
        if (const auto ours = owed.find(element.bytes()); ours != owed.end()) --ours->second;
    }
    for (const int count : owed | std::views::values) (count < 0 ? list.surplus : list.missing) += std::abs(count);
}

}  // namespace cqlferry::cql
