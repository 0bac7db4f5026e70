#include "engine/region.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace cqlferry {
namespace {

/// A small table in scan order, and what a server would return for a region of it.
class Model {
public:
    explicit Model(std::mt19937& random) {
        const Type tiny{Kind::tinyint};
        table.columns = {{"k", tiny, Role::partition_key},
                         {"a", tiny, Role::clustering, random() % 2 == 0},
                         {"b", tiny, Role::clustering, random() % 2 == 0}};
        for (int i = 0; i < 150; ++i) {
            const auto value = [&](int range) { return std::string(1, static_cast<char>(random() % range - 2)); };
            keys_.emplace_back(std::vector{Cell::of(value(3)), Cell::of(value(5)), Cell::of(value(200))});
        }
        const Regions regions(table, Partitioner::murmur3, {});
        std::ranges::sort(
            keys_, [&](const Key& a, const Key& b) { return regions.order().compare(a.cells(), b.cells()) < 0; });
        keys_.erase(std::ranges::unique(keys_, {}, &Key::bytes).begin(), keys_.end());
    }

    std::vector<std::string> rows(const Regions& regions, const Region& region) const {
        std::vector<std::string> found;
        for (const Key& key : keys_) {
            const std::vector<Cell> cells = key.cells();
            const Token token = regions.order().token_of(cells);
            const Slice& slice = region.slice;
            const auto next = [&] { return integer_of(cells[1 + slice.prefix.size()].bytes()); };
            bool inside = token > region.tokens.after && token <= region.tokens.last &&
                          (region.after.empty() || regions.order().compare(cells, region.after.cells()) > 0) &&
                          (!slice.low || next() > integer_of(*slice.low)) &&
                          (!slice.high || next() < integer_of(*slice.high));
            for (size_t i = 0; i < slice.prefix.size(); ++i) inside &= cells[1 + i].bytes() == slice.prefix[i];
            if (inside) found.push_back(key.bytes());
        }
        return found;
    }

    Table table;

private:
    std::vector<Key> keys_;
};

TEST(Regions, AnyMixOfReadingDividingAndNarrowingCoversEachRowOnce) {
    for (unsigned seed = 0; seed < 30; ++seed) {
        std::mt19937 random(seed);
        const Model model(random);
        const TokenRange ring = whole_ring(seed % 2 ? Partitioner::murmur3 : Partitioner::random);
        const Regions regions(model.table, seed % 2 ? Partitioner::murmur3 : Partitioner::random, ring);
        std::vector<std::string> read;
        for (std::vector<Region> left{{ring}}; !left.empty();) {
            const Region region = Regions::from_unit(regions.to_unit(left.back()));
            left.pop_back();
            const std::vector<std::string> rows = model.rows(regions, region);
            if (rows.empty()) continue;
            if (const auto slices = regions.slices_after(region)) {
                const TokenRange first = TokenRange::only({region.tokens.after.value + 1});
                std::vector<std::string> by_slices;
                for (const Slice& slice : *slices) by_slices.append_range(model.rows(regions, {first, slice}));
                ASSERT_EQ(by_slices, model.rows(regions, {first, region.slice, region.after})) << "seed " << seed;
            }
            std::vector<Region> parts =
                random() % 2 ? regions.narrow(region) : Regions::divide(region, 1 + random() % 5);
            if (parts.empty() || random() % 4 == 0) {
                read.push_back(rows[0]);
                parts = {regions.rest_after(region, Key::from_bytes(rows[0]).cells())};
            }
            left.append_range(parts);
        }
        std::vector<std::string> all = model.rows(regions, {ring});
        std::ranges::sort(all);
        std::ranges::sort(read);
        EXPECT_EQ(read, all) << "seed " << seed;
    }
}

TEST(Regions, ThoseThatHoldARunOfKeysHaveThemAndNothingOutsideTheRun) {
    for (unsigned seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        const Model model(random);
        const TokenRange ring = whole_ring(Partitioner::murmur3);
        const Regions regions(model.table, Partitioner::murmur3, ring);
        const std::vector<std::string> all = model.rows(regions, {ring});
        const size_t first = random() % all.size();
        const size_t last = first + random() % (all.size() - first);
        std::vector<Key> keys;
        for (size_t i = first; i <= last; ++i) {
            if (i == first || i == last || random() % 3 == 0) keys.push_back(Key::from_bytes(all[i]));
        }
        std::vector<std::string> held;
        for (const Region& region : regions.holding(keys, seed % 2)) held.append_range(model.rows(regions, region));
        for (const Key& key : keys) ASSERT_EQ(std::ranges::count(held, key.bytes()), 1) << "seed " << seed;
        EXPECT_LE(held.size(), last - first + 1) << "seed " << seed;
    }
}

}  // namespace
}  // namespace cqlferry
