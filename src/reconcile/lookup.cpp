#include "reconcile/lookup.h"

#include <algorithm>
#include <deque>
#include <ranges>

namespace cqlferry {
namespace {

/// Reads that one worker has under way.
constexpr size_t most_at_once = 32;
constexpr size_t long_run = 200;

struct Read {
    bool of_source;
    Region region;
    std::unique_ptr<Reader> reader;
};

/// Finds rows among keys that are in order.
class KeyIndex {
public:
    KeyIndex(std::span<const Key> keys, const KeyOrder& order) : order_(order) {
        for (const Key& key : keys) {
            std::vector<Cell> cells = key.cells();
            entries_.emplace_back(order.token_of(cells), std::move(cells));
        }
    }

    std::optional<size_t> find(std::span<const Cell> row) {
        if (next_ < entries_.size() && std::ranges::equal(entries_[next_].second, row.first(order_.key_size())))
            return next_++;
        const Token token = order_.token_of(row);
        const auto compare = [&](const auto& entry) -> std::weak_ordering {
            return entry.first != token ? entry.first <=> token : order_.compare_within_token(entry.second, row);
        };
        const auto found =
            std::ranges::partition_point(entries_, [&](const auto& entry) { return compare(entry) < 0; });
        if (found == entries_.end() || compare(*found) != 0) return std::nullopt;
        next_ = found - entries_.begin();
        return next_++;
    }

private:
    const KeyOrder& order_;
    std::vector<std::pair<Token, std::vector<Cell>>> entries_;
    size_t next_ = 0;
};

/// From the start of the first key's partition. It may take a page too many, but spares the requests for slices.
Region spanning(std::span<const Key> keys, const Regions& regions) {
    const Region first{.tokens = TokenRange::only(regions.order().token_of(keys.front().cells())), .unfiltered = true};
    return regions.up_to(first, keys.back().cells());
}

/// The two sides take turns, so that a row is read from both at about the same time.
std::deque<Read> plan_reads(std::span<const Key> keys, std::span<const Surroundings> surroundings,
                            const Transfer* transfer, const Pairing& pairing) {
    const bool adjacent = !pairing.is_filtered;
    std::deque<Read> reads;
    for (size_t first = 0, end = 1; first < keys.size(); first = end++) {
        while (end < keys.size() && !surroundings[end].starts_run) ++end;
        const std::span<const Key> run = keys.subspan(first, end - first);
        const auto regions_for = [&](const Regions& regions, std::span<const Key> own, bool are_adjacent) {
            const bool as_one = are_adjacent && own.size() >= long_run && surroundings[first].is_near_its_start;
            return as_one ? std::vector{spanning(own, regions)} : regions.holding(own, are_adjacent);
        };
        std::vector<Key> own;
        for (const Key& key : run) {
            if (auto found = transfer ? pairing.source_key(key) : std::nullopt) own.push_back(std::move(*found));
        }
        const std::array sides{transfer ? regions_for(*transfer->source->regions(), own, adjacent && !pairing.sorted)
                                        : std::vector<Region>(),
                               regions_for(pairing.regions(), run, adjacent)};
        for (size_t i = 0; i < std::max(sides[0].size(), sides[1].size()); ++i) {
            if (i < sides[0].size()) reads.push_back({true, sides[0][i]});
            if (i < sides[1].size()) reads.push_back({false, sides[1][i]});
        }
    }
    return reads;
}

}  // namespace

std::expected<Lookup, std::string> look_up(std::span<const Key> keys, std::span<const Surroundings> surroundings,
                                           const Transfer* transfer, const Pairing& pairing, const Worker& worker) {
    const ReadContext& shared = worker.reading;
    const ReadContext for_many{shared.patience, worker.own_memory, shared.batch_bytes, shared.batch_rows};
    const ReadContext for_one{shared.patience, worker.own_memory, shared.batch_bytes / most_at_once, shared.batch_rows};
    const auto table_of = [&](const Read& read) -> TableSource& {
        return read.of_source ? *transfer->source : *pairing.target;
    };

    Lookup found{.time = {.began = Clock::now()}};
    found.source.places.resize(keys.size());
    found.target.places.resize(keys.size());
    KeyIndex index(keys, pairing.regions().order());
    std::deque<Read> reads = plan_reads(keys, surroundings, transfer, pairing);
    for (size_t stuck = 0; !reads.empty();) {
        // A read of many rows takes much of the worker's memory, so few go together.
        for (size_t load = 0; Read& read : reads) {
            const bool is_one = read.region.tokens.width() == 1 && !read.region.slice.low && read.region.until.empty();
            if (load += is_one ? 1 : most_at_once / 3; load > most_at_once) break;
            TableSource& table = table_of(read);
            if (!read.reader)
                read.reader = table.read(table.regions()->to_unit(read.region), is_one ? for_one : for_many);
            read.reader->read_ahead();
        }

        Read& read = reads.front();
        Batch batch;
        const ReadResult result = read.reader->next(batch);
        if (result.status == ReadResult::Status::stuck) {
            const Read whole = std::move(read);
            reads.pop_front();
            const std::vector<Region> parts = table_of(whole).regions()->narrow(whole.region);
            if (parts.empty() || ++stuck > most_stuck_in_a_row) return std::unexpected(result.obstacle);
            for (const Region& part : parts) reads.push_front({whole.of_source, part});
            continue;
        }

        Lookup::Side& side = read.of_source ? found.source : found.target;
        if (read.of_source) {
            transfer->map(batch);
            found.source_time = std::min(found.source_time, batch.source_time);
        }
        found.time.now = std::max(found.time.now, batch.source_time);
        if (side.rows.size() == 0) side.rows.reset(batch.width());
        for (size_t row = 0; row < batch.size(); ++row) {
            const std::optional<size_t> key = index.find(batch.cells(row));
            if (!key || side.places[*key]) continue;
            side.places[*key] = side.rows.size();
            side.rows.add_copy({&batch, row});
        }
        if (result.status == ReadResult::Status::more) read.region = Regions::from_unit(result.rest);
        if (result.status == ReadResult::Status::done ||
            (!read.region.until.empty() && pairing.regions().is_done(read.region, read.region.until.cells()))) {
            reads.pop_front();
        }
    }
    // Where the source's types cannot hold any of the keys, it was not asked.
    found.source_time = std::min(found.source_time, found.time.now);
    found.time.ended = Clock::now();
    return found;
}

}  // namespace cqlferry
