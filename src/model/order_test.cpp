#include "model/order.h"

#include <gtest/gtest.h>

#include <random>

#include "model/between.h"
#include "model/elements.h"
#include "model/encoding.h"

namespace cqlferry {
namespace {

void expect_ascending(const Type& type, const std::vector<std::string>& hex) {
    for (size_t i = 0; i < hex.size(); ++i) {
        for (size_t j = 0; j < hex.size(); ++j) {
            EXPECT_EQ(compare(type, Cell::of(from_hex(hex[i])), Cell::of(from_hex(hex[j]))), i <=> j)
                << hex[i] << " " << hex[j];
        }
    }
}

TEST(Order, KnownSequences) {
    expect_ascending({Kind::int32}, {"", "80000000", "ffffffff", "00000000", "7fffffff"});
    expect_ascending({Kind::date}, {"00000000", "7fffffff", "80000000"});
    expect_ascending({Kind::float32}, {"ff800000", "bf800000", "80000000", "00000000", "7f800000", "ffc00000"});
    expect_ascending({Kind::varint}, {"8000", "ff7f", "80", "ff", "00", "7f", "0080", "0100"});
    // -1E+9, -1.5, 0, 1E-2147483647, 0.99, 1.0, 1.01, 1E+2147483648
    expect_ascending({Kind::decimal}, {"fffffff7ff", "00000001f1", "0000000500", "7fffffff01", "0000000263",
                                       "000000010a", "0000000265", "8000000001"});
    expect_ascending({Kind::timeuuid}, {"ffffffff000010008000000000000000", "00000000000110008000000000000000",
                                        "00000000000110007f00000000000000"});
    expect_ascending({Kind::uuid}, {"ffffffff000010008000000000000000", "00000000000110008000000000000000",
                                    "00000000000040008000000000000000"});
    expect_ascending({Kind::tuple, {{Kind::tinyint}, {Kind::tinyint}}},
                     {"ffffffff0000000101", "00000001ff", "00000001ff0000000180"});
}

TEST(Order, NumbersOrderAsNumbersWhateverTheirForm) {
    std::mt19937_64 random(1);
    const auto number = [&] { return static_cast<int64_t>(random()) >> (random() % 64); };
    for (int i = 0; i < 5000; ++i) {
        const __int128 a = number();
        const __int128 b = i % 10 ? number() : a;
        EXPECT_EQ(integer_of(varint_of(a)), a);
        EXPECT_EQ(compare({Kind::varint}, Cell::of(varint_of(a)), Cell::of(big_endian(b))), a <=> b);
        EXPECT_EQ(compare({Kind::decimal}, Cell::of(big_endian(1) + varint_of(a)),
                          Cell::of(big_endian(4) + varint_of(b * 1000))),
                  a <=> b);
    }
}

std::string random_value(Kind kind, std::mt19937_64& random) {
    std::string bytes(width_of(kind) ? width_of(kind) : 1 + random() % 6, '\0');
    for (char& byte : bytes)
        byte = static_cast<char>(random() % (kind == Kind::ascii || kind == Kind::text ? 128 : 256));
    switch (kind) {
        case Kind::text: return bytes + std::array{"", "é", "\uD7FF", "\uE000", "\U0010FFFF"}[random() % 5];
        case Kind::boolean: return std::string(1, static_cast<char>(random() % 2));
        case Kind::timeuuid: return bytes.replace(6, 1, "\x1a");
        case Kind::float32:
        case Kind::float64: return bytes.replace(1, 1, "\x01");  // Not a NaN
        default: return bytes;
    }
}

TEST(Between, BisectionReachesAnyValue) {
    using enum Kind;
    std::mt19937_64 random(2);
    for (const Kind kind : {tinyint, smallint, int32, bigint, timestamp, date, time, boolean, float32, float64, uuid,
                            timeuuid, varint, ascii, text, blob}) {
        for (int round = 0; round < 200; ++round) {
            const Type type{kind};
            const std::string wanted = random_value(kind, random);
            std::optional<std::string> low;
            std::optional<std::string> high;
            for (int steps = 0;; ++steps) {
                const std::string middle = value_between(type, low, high).value_or("");
                ASSERT_TRUE(!middle.empty() && steps < 200) << name_of(kind) << " " << to_hex(wanted);
                const auto order = compare(type, Cell::of(middle), Cell::of(wanted));
                if (order == 0) break;
                (order < 0 ? low : high) = middle;
            }
        }
    }
}

TEST(Between, NothingLiesBetweenNeighbours) {
    EXPECT_FALSE(value_between({Kind::int32}, big_endian(4), big_endian(5)));
    EXPECT_FALSE(value_between({Kind::int32}, big_endian(INT32_MAX), std::nullopt));
    EXPECT_FALSE(value_between({Kind::text}, "a", std::string("a\0", 2)));
    EXPECT_FALSE(value_between({Kind::list, {{Kind::int32}}}, std::nullopt, std::nullopt));
}

TEST(Elements, AnySubsetMakesAValueOfJustThose) {
    std::mt19937_64 random(3);
    const Type blob{Kind::blob};
    for (const Type& type :
         {Type{Kind::list, {blob}}, Type{Kind::map, {blob, blob}}, Type{Kind::user, std::vector(8, blob)}}) {
        for (int round = 0; round < 200; ++round) {
            ByteWriter out;
            if (type.is_collection()) out.number(static_cast<int32_t>(8 / type.parts.size()));
            for (int i = 0; i < 8; ++i) out.cell(Cell::of(std::string(random() % 3, static_cast<char>(i))));
            std::vector<Element> chosen = elements_of(type, Cell::of(out.bytes()));
            std::erase_if(chosen, [&](const Element&) { return random() % 2 == 0; });
            const std::string value = value_of(type, chosen);
            EXPECT_TRUE(
                std::ranges::equal(elements_of(type, Cell::of(value)), chosen, [&](const Element& a, const Element& b) {
                    return a.first == b.first && a.second == b.second && (type.is_collection() || a.index == b.index);
                }));
        }
    }
}

}  // namespace
}  // namespace cqlferry
