#include "reconcile/compare.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "reconcile/evidence.h"

namespace cqlferry {
namespace {

constexpr Instant now(1'000'000s);

Expiry in(std::chrono::seconds time) { return std::chrono::floor<std::chrono::seconds>(now) + time; }

Table sample_table() {
    const Type number{Kind::int32};
    return {.columns = {{"k", number, Role::partition_key},
                        {"a", number},
                        {"b", number},
                        {"l", {Kind::list, {number}}},
                        {"m", {Kind::map, {number, number}}}}};
}

struct Item {
    int name = 0;
    int value = 0;
    Times times;
};

/// By column. A list's values are its names.
using Version = std::map<uint32_t, std::vector<Item>>;

/// One part for each item, except that single cells with the marker's times are the row's own.
Batch encode(const Table& table, const Version& version, Times marker = {}) {
    Batch batch;
    batch.reset(table.columns.size());
    batch.add_row(Row::Kind::regular, marker)[0] = batch.keep(big_endian(1));
    for (const auto& [column, items] : version) {
        const Type& type = table.columns[column].type;
        for (const Item& item : items) {
            const Cell value = batch.keep(big_endian(item.value));
            const Element element{0, batch.keep(big_endian(item.name)), value};
            if (type.is_multi_cell()) {
                batch.add_part({column, item.times, batch.keep(value_of(type, {&element, 1}))});
            } else if (item.times == marker) {
                batch.cells(0)[column] = value;
            } else {
                batch.add_part({column, item.times, value});
            }
        }
    }
    return batch;
}

class Comparing : public testing::Test {
protected:
    std::set<uint32_t> differing(const Version& ours, const Version& theirs, Times their_marker = {}) {
        batches = {encode(table, ours), encode(table, theirs, their_marker)};
        row.compare({batches.data(), 0}, {&batches[1], 0}, now);
        std::set<uint32_t> columns;
        for (const Gap& gap : row.gaps) columns.insert(gap.any().column);
        return columns;
    }

    /// The columns that are confirmed by a reading at that time.
    std::set<uint32_t> confirmed_at(std::chrono::seconds time, const Version& ours, const Version& theirs) {
        differing(ours, theirs);
        std::set<uint32_t> columns;
        for (const auto& found : evidence.observe(row, {Moment(time), Moment(time), now}, rules))
            columns.insert(found.gap->any().column);
        return columns;
    }

    const Table table = sample_table();
    std::array<Batch, 2> batches;
    Comparison row{table, 1s};
    Evidence evidence;
    Evidence::Rules rules{2s};
};

using Columns = std::set<uint32_t>;

TEST_F(Comparing, AnyOneChangeIsFoundInItsColumnAndOtherWriteTimesAreNot) {
    for (unsigned seed = 0; seed < 2000; ++seed) {
        std::mt19937 random(seed);
        const auto pick = [&](size_t count) { return static_cast<int>(random() % count); };
        Version ours;
        for (uint32_t column = 1; column <= 4; ++column) {
            for (int i = 0, count = column < 3 ? 1 : 2 + pick(4); i < count; ++i)
                ours[column].push_back(
                    {column == 3 && i > 1 ? pick(3) : i, pick(5), {WriteTime{pick(2)}, pick(2) ? never : in(100s)}});
        }
        Version theirs = ours;
        const bool is_retimed = pick(2);
        for (auto& [column, items] : theirs) {
            for (Item& item : items) {
                if (is_retimed) item.times.written = WriteTime{5};
                if (item.times.expires != never) item.times.expires += std::chrono::seconds(pick(7) - 3);
            }
        }
        ASSERT_EQ(differing(ours, theirs, theirs[1][0].times), Columns()) << "seed " << seed;
        ASSERT_EQ(row.is_retimed, is_retimed) << "seed " << seed;

        const uint32_t column = 1 + pick(4);
        std::vector<Item>& items = theirs[column];
        const auto item = items.begin() + pick(items.size());
        switch (pick(4)) {
            case 0: items.erase(item); break;
            case 1: item->times.expires = item->times.expires == never || pick(2) ? in(104s) : never; break;
            case 2: (column == 3 ? item->name : item->value) += 10; break;
            default: column == 3 ? std::swap(items[0], items[1]) : items.clear();
        }
        ASSERT_EQ(differing(ours, theirs), Columns{column}) << "seed " << seed;
        ASSERT_EQ(differing(theirs, ours), Columns{column}) << "seed " << seed;
    }
}

TEST_F(Comparing, WhatIsAboutToExpireOrIsAGuessProvesNothing) {
    const auto with = [](Times times) { return Version{{1, {{0, 1, {}}}}, {2, {{0, 1, times}}}}; };
    const Version without{{1, {{0, 1, {}}}}};
    EXPECT_EQ(differing(with({{}, in(3s)}), without), Columns());
    EXPECT_EQ(differing(with({{}, in(4s)}), without), Columns{2});
    EXPECT_EQ(differing(with({{}, untold}), with({{}, in(99s)})), Columns());
    EXPECT_EQ(differing(with({{}, untold}), with({})), Columns{2});
    const auto twins = [](Times first, Times second) { return Version{{3, {{7, 0, first}, {7, 0, second}}}}; };
    EXPECT_EQ(differing(twins({{}, in(99s)}, {}), twins({{}, never, true}, {{}, untold, true})), Columns());
    EXPECT_EQ(differing(twins({{}, in(99s)}, {}), twins({}, {{}, in(99s)})), Columns{3});
    EXPECT_EQ(differing(with({WriteTime{9}, in(99s), true, true}), with({})), Columns());
    EXPECT_FALSE(row.is_retimed);
}

Version cells(int a, int b, WriteTime written = {}) { return {{1, {{0, a, {written}}}}, {2, {{0, b, {written}}}}}; }

TEST_F(Comparing, AnOldGapIsConfirmedAfterOnePauseBesideACellThatBothSidesKeepChanging) {
    EXPECT_EQ(confirmed_at(0s, cells(1, 10), cells(2, 9)), Columns());
    EXPECT_EQ(confirmed_at(1s, cells(1, 11), cells(2, 10)), Columns());
    for (int i = 1; i <= 5; ++i) {
        EXPECT_FALSE(evidence.is_exhausted());
        EXPECT_EQ(confirmed_at(i * 2s, cells(1, 20 + i), cells(2, 19 + i)), Columns{1});
    }
    EXPECT_TRUE(evidence.is_exhausted());
}

TEST_F(Comparing, AFreshGapTakesTwoPausesAndOneThatClosesIsForgotten) {
    const WriteTime fresh = write_time_at(now - 1s);
    EXPECT_EQ(confirmed_at(0s, cells(1, 1, fresh), cells(2, 2)), Columns());
    EXPECT_EQ(confirmed_at(2s, cells(1, 2, fresh), cells(2, 2)), Columns());
    EXPECT_EQ(confirmed_at(4s, cells(1, 1, fresh), cells(2, 2)), Columns{1});
    EXPECT_FALSE(evidence.has_unconfirmed_gaps());
}

TEST_F(Comparing, ACollectionWhoseElementsTurnOverOnOneSideIsConfirmed) {
    const auto with = [](int name) { return Version{{4, {{name, 0, {}}}}}; };
    confirmed_at(0s, with(1), {});
    EXPECT_EQ(confirmed_at(2s, with(2), {}), Columns());
    EXPECT_EQ(confirmed_at(4s, with(3), {}), Columns{4});
    EXPECT_FALSE(evidence.has_unconfirmed_gaps());
}

TEST_F(Comparing, OneSideThatStaysConfirmsAGapButACounterNeedsItToBeTheTarget) {
    for (const bool for_adding : {false, true}) {
        evidence = {};
        rules.for_adding = for_adding;
        confirmed_at(0s, cells(1, 0), cells(0, 1));
        EXPECT_EQ(confirmed_at(2s, cells(2, 0), cells(0, 2)), Columns());
        EXPECT_EQ(confirmed_at(4s, cells(3, 0), cells(0, 3)), (for_adding ? Columns{1} : Columns{1, 2}));
    }
}

}  // namespace
}  // namespace cqlferry
