#include "model/token.h"

#include <gtest/gtest.h>

namespace cqlferry {
namespace {

TEST(Token, Murmur3MatchesKnownValues) {
    EXPECT_EQ(to_string(token_of(Partitioner::murmur3, "test")), "-6017608668500074083");
    EXPECT_EQ(to_string(token_of(Partitioner::murmur3, "xd")), "4507812186440344727");
    EXPECT_EQ(to_string(token_of(Partitioner::murmur3, "primary_key")), "-1632642444691073360");
    EXPECT_EQ(to_string(token_of(Partitioner::murmur3, "kremówki")), "4354931215268080151");
}

TEST(Token, RandomIsTheAbsoluteValueOfMd5) {
    // MD5 of "abc" is 900150983cd24fb0d6963f7d28e17f72, which is negative.
    EXPECT_EQ(to_string(token_of(Partitioner::random, "abc")), "148866708576779697295343134153845407886");
}

TEST(Token, TheRandomRingEndsAtTwoToThe127) {
    const TokenRange ring = whole_ring(Partitioner::random);
    EXPECT_EQ(to_hex(encode_token(Partitioner::random, ring.after)), "ff");
    EXPECT_EQ(to_hex(encode_token(Partitioner::random, ring.last)), "0080000000000000000000000000000000");
    EXPECT_EQ(parse_token("170141183460469231731687303715884105728"), ring.last);
    EXPECT_EQ(parse_token("12x"), std::nullopt);
}

TEST(Token, CompoundKeysHaveLengthsAndEndMarks) {
    std::string scratch;
    const std::vector key{Cell::of("ab"), Cell::of("")};
    EXPECT_EQ(to_hex(serialize_key(key, scratch)), "0002616200000000");
}

}  // namespace
}  // namespace cqlferry
