#include "engine/sort.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

namespace cqlferry {
namespace {

TEST(Sort, GivesEachRegionInOrderWithTheLastValueOfEachKeyAndForgetsWhatWasNotSynced) {
    const std::filesystem::path path = testing::TempDir() + fmt::format("cqlferry-sort-{}", getpid());
    const Table table{.columns = {{"k", {Kind::int32}, Role::partition_key},
                                  {"c", {Kind::int32}, Role::clustering, true},
                                  {"v", {Kind::blob}}}};
    for (unsigned seed = 0; seed < 6; ++seed) {
        std::mt19937 random(seed);
        const Partitioner partitioner = seed % 2 ? Partitioner::murmur3 : Partitioner::random;
        const Regions regions(table, partitioner, whole_ring(partitioner));
        using Place = std::pair<Token, int64_t>;
        const auto place_of = [&](std::span<const Cell> row) {
            return Place(regions.order().token_of(row), -integer_of(row[1].bytes()));
        };
        std::map<Place, std::string> expected;
        const auto write = [&](Sort& sort, bool is_kept) {
            Batch batch;
            batch.reset(3);
            for (int k = 0; k < 300; ++k) {
                if (random() % 3 > 0) continue;
                const std::span<Cell> cells = batch.add_row(Row::Kind::regular, {});
                cells[0] = batch.keep(big_endian(k));
                cells[1] = batch.keep(big_endian(static_cast<int32_t>(random() % 20) - 10));
                const Cell value = batch.keep(std::string(random() % 300, static_cast<char>(random())));
                batch.add_part({2, {WriteTime{7}, untold, true}, value});
                if (is_kept) expected[place_of(cells)] = value.bytes();
            }
            sort.write(batch, {});
        };
        {
            Sort killed(path, regions, 3);
            killed.clear();
            for (int i = 0; i < 20; ++i) write(killed, true);
            killed.sync();
            write(killed, false);
        }
        Sort sort(path, regions, 3);
        for (int i = 0; i < 20; ++i) write(sort, true);
        sort.merge(size_t{100'000} << seed, {});

        std::vector<std::pair<const Place, std::string>> found;
        for (const Region& region : Regions::divide({whole_ring(partitioner)}, 1 + seed * 3)) {
            const auto reader = sort.read(region);
            for (ReadResult read{ReadResult::Status::more}; read.status == ReadResult::Status::more;) {
                Batch batch;
                read = reader->next(batch);
                for (size_t row = 0; row < batch.size(); ++row) {
                    ASSERT_EQ(batch.parts(row)[0].times, (Times{WriteTime{7}, untold, true}));
                    found.emplace_back(place_of(batch.cells(row)), batch.parts(row)[0].value.bytes());
                }
            }
        }
        EXPECT_TRUE(std::ranges::equal(found, expected)) << "seed " << seed;
    }
    std::filesystem::remove(path);
}

}  // namespace
}  // namespace cqlferry
