#include "connectors/cql/writer.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "base/error.h"
#include "text/quantities.h"

namespace cqlferry::cql {
namespace {

/// A row that replicas fail on for this long, sent by itself, is at fault.
constexpr Duration failure_time = 10s;
/// How long after writes were cut off lists are read back. What was sent before is sent again within it.
constexpr Duration wary_time = 1min;

class BatchWriter {
public:
    BatchWriter(WriteContext& context, const Batch& batch, const Patience& patience)
        : context_(context),
          session_(context.session),
          batch_(batch),
          patience_(patience),
          encoder_(context.table, context.statements, batch, session_.extensions().is_scylla, patience),
          deadline_(batch.read_at + context.longest_hold) {}

    WriteResult write() {
        std::vector<uint32_t> with_lists;
        for (uint32_t row = 0; row < batch_.size(); ++row) {
            if (has_list(row)) with_lists.push_back(row);
        }
        const Moment cut_off_at = context_.cut_off_at;
        if (!with_lists.empty() && Clock::now() < cut_off_at + wary_time) {
            pause_for(cut_off_at + context_.straggler_time - Clock::now(), patience_.stop);
            doubted_.insert_range(with_lists);
        }
        deliver(pack_rows(context_.table, batch_, session_.partitioner(), *context_.router.placement(patience_),
                          session_.extensions().sharding, context_.limits));
        if (!doubted_.empty()) check_lists();
        if (result_.stale && last_doubt_ != Moment::min()) context_.cut_off_at = Clock::now();
        result_.expired = expired_.size();
        return std::move(result_);
    }

private:
    bool has_list(size_t row) const {
        return std::ranges::any_of(batch_.parts(row),
                                   [&](const Part& part) { return context_.statements.is_list(part.column); });
    }

    void deliver(std::vector<Pack> packs) {
        Backoff backoff(patience_);
        while (!packs.empty()) {
            result_.stale = Clock::now() > deadline_;
            if (result_.stale) return;
            std::vector<Request> requests = encode(packs);
            const std::vector<Reply> replies =
                session_.start(std::move(requests))->wait(patience_, session_.config().side);
            std::vector<Pack> again;
            const Reply* trouble = nullptr;
            for (size_t i = 0; i < packs.size(); ++i) {
                if (replies[i].ok()) {
                    backoff.reset();
                    if (packs[i].first_step > 0) again.push_back(std::move(packs[i]));
                } else if (retry(std::move(packs[i]), replies[i], again)) {
                    trouble = &replies[i];
                }
            }
            packs = std::move(again);
            if (!packs.empty()) patience_.check_stop();
            if (trouble) backoff.pause("the target is not taking writes: " + trouble->error.message);
        }
    }

    /// Makes a request of each pack, and removes the packs that need none.
    std::vector<Request> encode(std::vector<Pack>& packs) {
        const Moment start = Clock::now();
        const Expiry now = std::chrono::floor<std::chrono::seconds>(session_.time_at(start));
        std::vector<Request> requests;
        requests.reserve(packs.size());
        for (Pack& pack : std::exchange(packs, {})) {
            for (const uint32_t row : pack.rows) {
                if (batch_.row(row).kind != Row::Kind::statics && encoder_.has_expired(row, now)) expired_.insert(row);
            }
            const RowEncoder::Encoded encoded = encoder_.encode(pack.rows, pack.first_step, now, builder_);
            std::string body = builder_.finish(session_.version(), session_.config().consistency, now);
            if (encoded.statements == 0) continue;
            if (body.size() > context_.largest_request) {
                reject(pack.rows[0], fmt::format("it takes {} to write, and the target's limit is {}",
                                                 size_text(static_cast<double>(body.size())),
                                                 size_text(static_cast<double>(context_.largest_request))));
                continue;
            }
            pack.first_step = encoded.next_step;
            // Before protocol 5 a TTL counts from its arrival, so time in our queue would lengthen a life.
            const Moment send_by =
                encoded.expires && session_.version() < 5 ? std::min(start + 500ms, deadline_) : deadline_;
            requests.push_back({Opcode::batch, std::move(body), pack.route, send_by});
            packs.push_back(std::move(pack));
        }
        return requests;
    }

    /// Deals with a pack that was not acknowledged. Returns whether to pause before the next attempt.
    bool retry(Pack pack, const Reply& reply, std::vector<Pack>& again) {
        const std::string& why = reply.error.message;
        if (reply.outcome == Outcome::fatal) refuse("the target cannot write {}: {}", context_.table.full_name(), why);
        if (reply.in_doubt()) {
            for (const uint32_t row : pack.rows | std::views::filter([&](uint32_t r) { return has_list(r); })) {
                doubted_.insert(row);
                last_doubt_ = Clock::now();
            }
        }
        pack.first_step = 0;
        const bool refused = reply.outcome == Outcome::invalid;
        const bool failed = reply.outcome == Outcome::failed;
        if (pack.rows.size() > 1 && (refused || failed)) {
            const auto middle = pack.rows.begin() + std::ssize(pack.rows) / 2;
            again.push_back({{pack.rows.begin(), middle}, pack.route});
            again.push_back({{middle, pack.rows.end()}, pack.route});
        } else if (refused ||
                   (failed && Clock::now() > failing_since_.try_emplace(pack.rows[0], Clock::now()).first->second +
                                                 failure_time)) {
            reject(pack.rows[0], why);
        } else {
            again.push_back(std::move(pack));
        }
        return !refused && reply.outcome != Outcome::late;
    }

    void reject(uint32_t row, std::string reason) {
        if (!rejected_.insert(row).second) return;
        expired_.erase(row);
        doubted_.erase(row);
        result_.rejections.push_back({row, std::move(reason)});
    }

    /// An attempt with no known outcome may land after the next one, and leave its elements twice. So once it can land
    /// no more, the lists are read back, and written again if need be. The application may have appended a value
    /// that the list already had, so a surplus that stays is its own.
    void check_lists() {
        for (int round = 0; round < 3 && !doubted_.empty() && !result_.stale; ++round) {
            patience_.waiting("checking lists whose writes had no known outcome");
            pause_for(std::max(last_doubt_ + context_.straggler_time, Clock::now()) - Clock::now(), patience_.stop);
            std::vector<Pack> packs;
            for (const uint32_t row : find_surplus()) packs.push_back({{row}});
            doubted_.clear();
            deliver(std::move(packs));
        }
    }

    /// The doubted rows in which a list has a value more often than it should, or that cannot be read.
    std::set<uint32_t> find_surplus() {
        std::vector<std::pair<uint32_t, std::span<const Part>>> lists;
        for (const uint32_t row : doubted_) {
            each_column(batch_.parts(row), [&](std::span<const Part> runs) {
                if (context_.statements.is_list(runs[0].column)) lists.emplace_back(row, runs);
            });
        }
        std::set<uint32_t> found;
        // ALL also brings to light a copy that only one replica has.
        for (const Consistency consistency : {Consistency::all, session_.config().consistency}) {
            std::vector<Request> requests;
            for (const auto& [row, runs] : lists) {
                const std::span<const Cell> key = batch_.cells(row).first(context_.statements.key_size(runs[0].column));
                const StatementId& select =
                    context_.statements.get(Statements::Form::select, runs[0].column, patience_);
                requests.push_back({Opcode::execute, encode_execute(session_.version(), select,
                                                                    {consistency, {key.begin(), key.end()}})});
            }
            const std::vector<Reply> replies =
                session_.start(std::move(requests))->wait(patience_, session_.config().side);
            const auto asked = std::exchange(lists, {});
            for (size_t i = 0; i < asked.size(); ++i) {
                if (!replies[i].ok()) {
                    lists.push_back(asked[i]);
                } else if (has_surplus(asked[i].second, decode_rows(replies[i].body))) {
                    found.insert(asked[i].first);
                }
            }
        }
        found.insert_range(lists | std::views::keys);
        return found;
    }

    bool has_surplus(std::span<const Part> runs, const Rows& rows) const {
        const Type& type = context_.table.columns[runs[0].column].type;
        const Cell stored = rows.row_count > 0 ? ByteReader(rows.cells).cell() : Cell::null();
        if (stored.length <= 0) return false;
        std::map<Bytes, int> allowed;
        for (const Cell element : list_elements(type, runs)) ++allowed[element.bytes()];
        return std::ranges::any_of(items_of(type, stored.bytes()), [&](Cell element) {
            const auto ours = allowed.find(element.bytes());
            return ours != allowed.end() && --ours->second < 0;
        });
    }

    WriteContext& context_;
    Session& session_;
    const Batch& batch_;
    const Patience& patience_;
    RowEncoder encoder_;
    BatchBuilder builder_;
    const Moment deadline_;
    WriteResult result_;
    std::set<uint32_t> expired_;
    std::set<uint32_t> rejected_;
    std::set<uint32_t> doubted_;
    std::map<uint32_t, Moment> failing_since_;
    Moment last_doubt_ = Moment::min();
};

}  // namespace

WriteResult write_batch(WriteContext& context, const Batch& batch, const Patience& patience) {
    return BatchWriter(context, batch, patience).write();
}

}  // namespace cqlferry::cql
