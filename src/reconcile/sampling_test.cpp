#include "reconcile/sampling.h"

#include <gtest/gtest.h>

namespace cqlferry {
namespace {

TEST(Sampling, PiecesAreApartAndAddUpToTheShare) {
    for (uint64_t seed = 0; seed < 40; ++seed) {
        const TokenRange ring = whole_ring(seed % 2 ? Partitioner::murmur3 : Partitioner::random);
        const double share = static_cast<double>(seed + 1) / 41;
        double covered = 0;
        Token reached = ring.after;
        for (const TokenRange piece : sample_of(ring, share, seed)) {
            ASSERT_TRUE(reached <= piece.after && piece.after < piece.last && piece.last <= ring.last) << seed;
            reached = piece.last;
            covered += static_cast<double>(piece.width()) / static_cast<double>(ring.width());
        }
        EXPECT_NEAR(covered, share, 1e-9);
    }
}

TEST(Sampling, BoundsAreThoseOfClopperAndPearson) {
    EXPECT_NEAR(upper_bound_of(0, 1000), 0.002991, 1e-6);
    EXPECT_NEAR(upper_bound_of(5, 100), 0.102253, 1e-6);
    EXPECT_EQ(upper_bound_of(0, 0), 1);
}

}  // namespace
}  // namespace cqlferry
