#include "engine/pass.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <sstream>

#include "base/error.h"
#include "engine/copying.h"

namespace cqlferry {
namespace {

constexpr int row_count = 3000;

bool is_bad(int64_t row) { return row % 500 == 7; }

Unit unit_of(int from, int to) { return {fmt::format("{} {}", from, to), static_cast<double>(to - from) / row_count}; }

std::pair<int, int> bounds_of(const Unit& unit) {
    std::pair<int, int> bounds;
    std::istringstream(unit.place) >> bounds.first >> bounds.second;
    return bounds;
}

/// The numbers below `row_count`.
class Numbers : public TableSource {
public:
    std::vector<Unit> units(const Patience&) override { return {unit_of(0, row_count)}; }
    std::unique_ptr<Reader> read(const Unit& unit, const ReadContext&) override {
        return std::make_unique<Counter>(bounds_of(unit));
    }
    std::vector<Unit> divide(const Unit& unit, size_t) override {
        const auto [from, to] = bounds_of(unit);
        return {unit_of(from, (from + to) / 2), unit_of((from + to) / 2, to)};
    }
    std::string describe(const Unit& unit) const override { return unit.place; }
    std::string identity(const Patience&) override { return ""; }

private:
    struct Counter : Reader {
        explicit Counter(std::pair<int, int> given) : bounds(given) {}
        ReadResult next(Batch& batch) override {
            auto& [from, to] = bounds;
            batch.reset(1);
            batch.source_bytes = size_t{1} << 20;
            while (from < to && batch.size() < 10)
                batch.add_row(Row::Kind::regular, {})[0] = batch.keep(big_endian(from++));
            return {from < to ? ReadResult::Status::more : ReadResult::Status::done, unit_of(from, to)};
        }
        std::pair<int, int> bounds;
    };
};

/// A server that now and then dies and forgets what it has not synced, finds batches stale, or fails the run.
class Forgetful : public Sink {
public:
    explicit Forgetful(unsigned seed) : random_(seed) {}

    WriteResult write(const Batch& batch) {
        pause_for(300us, {});
        const std::scoped_lock lock(mutex_);
        const auto luck = random_() % 200;
        if (luck == 0 && deaths_ < 5) die();
        if (luck == 1) fail("a fault");
        WriteResult result{.stale = luck == 2};
        for (size_t i = 0; i < batch.size() && !result.stale; ++i) {
            const int64_t row = integer_of(batch.cells(i)[0].bytes());
            is_bad(row) ? result.rejections.push_back({i, "bad"})
                        : static_cast<void>(rows.try_emplace(row, Clock::now()));
        }
        return result;
    }

    void die() {
        ++deaths_;
        std::erase_if(rows, [](const auto& row) { return row.second > Clock::now() - unsynced; });
    }

    Durability durability() override {
        const std::scoped_lock lock(mutex_);
        return {deaths_, Clock::now() - unsynced, {std::to_string(deaths_)}};
    }

    std::unique_ptr<TableSink> open(const Table&, const Patience&) override { return std::make_unique<Door>(*this); }
    const Schema& schema() const override { return schema_; }
    SchemaPlan plan(const Schema&) override { return {}; }
    void apply(const std::vector<std::string>&, const Patience&) override {}
    void confirm(const Patience&) override {}
    size_t parallelism() const override { return 1; }
    std::string location() const override { return ""; }

    std::map<int64_t, Moment> rows;

private:
    struct Door : TableSink {
        explicit Door(Forgetful& given) : sink(given) {}
        WriteResult write(const Batch& batch, const Patience&) override { return sink.write(batch); }
        std::string mark(const Patience&) override { return ""; }
        std::optional<std::string> lost_since(const std::string&, const Patience&) override { return std::nullopt; }
        bool is_empty(const Patience&) override { return false; }
        Forgetful& sink;
    };

    static constexpr Duration unsynced = 10ms;
    Schema schema_;
    std::mutex mutex_;
    std::mt19937 random_;
    uint64_t deaths_ = 0;
};

TEST(Pass, EveryRowArrivesAndIsCountedOnceWhateverDies) {
    const std::filesystem::path state = testing::TempDir() + fmt::format("cqlferry-copy-{}", getpid());
    for (unsigned seed = 0; seed < 15; ++seed) {
        Forgetful sink(seed);
        const JobFolder folder(state, std::to_string(seed));
        const Table table{.keyspace = "k", .name = "t", .columns = {{"n", {Kind::int32}, Role::partition_key}}};
        const Transfer transfer{table, std::make_unique<Numbers>(), [](Batch&) {}, sink.open(table, {})};
        const Patience patience;
        std::optional<Counts> counts;
        for (size_t run = 0; !counts; ++run) {
            Procedures procedures;
            procedures.push_back(std::make_unique<Copying>(transfer));
            Pass copy(std::move(procedures), sink, folder.copy_books(),
                      {.workers = 1 + (seed + run) % 5, .checkpoint_period = 1ms}, patience);
            try {
                copy.run();
                copy.finish();
                counts = total_of(copy.status());
            } catch (const Error& error) {
                ASSERT_STREQ(error.what(), "a fault");
                if (run % 2 == 0) sink.die();
            }
        }
        EXPECT_EQ(std::tuple(sink.rows.size(), counts->written, counts->rejected), std::tuple(2994, 2994, 6))
            << "seed " << seed;
        EXPECT_EQ(std::ranges::count(read_file(folder.copy_books().list_file("k.t")), '\n'), 6) << "seed " << seed;
    }
    std::filesystem::remove_all(state);
}

}  // namespace
}  // namespace cqlferry
