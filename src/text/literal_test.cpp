#include "text/literal.h"

#include <gtest/gtest.h>

#include <random>

#include "text/quantities.h"

namespace cqlferry {
namespace {

std::string shown(const Type& type, const std::string& hex) { return to_literal(type, Cell::of(from_hex(hex))); }

TEST(Literal, KnownValues) {
    EXPECT_EQ(shown({Kind::decimal}, "000000020096"), "1.50");
    EXPECT_EQ(shown({Kind::decimal}, "00000003ff"), "-0.001");
    EXPECT_EQ(shown({Kind::decimal}, "fffffffd01"), "1E+3");
    EXPECT_EQ(shown({Kind::varint}, "ff0000000000000000"), "-18446744073709551616");
    EXPECT_EQ(shown({Kind::float64}, "8000000000000000"), "-0.0");
    EXPECT_EQ(shown({Kind::float32}, "3dcccccd"), "0.1");
    EXPECT_EQ(shown({Kind::timestamp}, "0000016f6435cf2e"), "'2020-01-02T03:04:05.678Z'");
    EXPECT_EQ(shown({Kind::timestamp}, "7fffffffffffffff"), "9223372036854775807");
    EXPECT_EQ(shown({Kind::date}, "7fffffff"), "'1969-12-31'");
    EXPECT_EQ(shown({Kind::time}, "0000000000000001"), "'00:00:00.000000001'");
    EXPECT_EQ(shown({Kind::duration}, "010300"), "-1mo2d");
    EXPECT_EQ(shown({Kind::inet}, "7f000001"), "'127.0.0.1'");
    EXPECT_EQ(shown({Kind::text}, "6127"), "'a'''");
    EXPECT_EQ(shown({Kind::int32}, ""), "0x");
    EXPECT_EQ(shown({Kind::map, {{Kind::tinyint}, {Kind::text}}}, "0000000100000001070000000161"), "{7: 'a'}");
    EXPECT_EQ(shown({Kind::user, {{Kind::int32}}, {"f"}}, "ffffffff"), "{\"f\": null}");
    EXPECT_EQ(shown({.kind = Kind::vector, .parts = {{Kind::text}}, .dimension = 2}, "0161026263"), "['a', 'bc']");
}

TEST(Literal, AnyBytesCanBeShown) {
    std::mt19937 random(1);
    std::vector<Type> types{{Kind::list, {{Kind::decimal}}}, {Kind::tuple, {{Kind::duration}, {Kind::inet}}}};
    for (uint16_t kind = 1; kind <= std::to_underlying(Kind::duration); ++kind)
        types.push_back({static_cast<Kind>(kind)});
    for (int round = 0; round < 20000; ++round) {
        std::string bytes(random() % 17, '\0');
        for (char& byte : bytes) byte = static_cast<char>(random() % 2 ? 0 : random());
        const std::string text = to_literal(types[round % types.size()], Cell::of(bytes));
        EXPECT_TRUE(!text.empty() && text.size() < 100) << to_hex(bytes);
    }
}

TEST(Quantities, Instants) {
    const Instant noon(1'577'880'000s);
    for (const char* text :
         {"2020-01-01T12:00:00Z", "2020-01-01 13:00:00+01:00", "2020-01-01T07:00:00.000-0500", "1577880000000000"}) {
        EXPECT_EQ(parse_instant(text), noon) << text;
    }
    EXPECT_EQ(parse_instant("2020-01-01"), noon - 12h);
    EXPECT_FALSE(parse_instant("2020-01-01T12:00:00"));
    EXPECT_FALSE(parse_instant("2020-02-30"));
}

TEST(Quantities, ForPeople) {
    EXPECT_EQ(count_text(1'002'003), "1,002,003");
    EXPECT_EQ(size_text(1536), "1.5 KiB");
    EXPECT_EQ(duration_text(200s), "3m 20s");
    EXPECT_EQ(printable("a\x1b[2Jéé", 9), "a\\x1b[2Jé...");
}

}  // namespace
}  // namespace cqlferry
