#include "base/budget.h"

#include <gtest/gtest.h>

#include <future>

#include "base/error.h"
#include "base/rate_limiter.h"

namespace cqlferry {
namespace {

TEST(Budget, LeasesReturnTheirBytes) {
    Budget budget(100);
    Budget::Lease first = budget.take(80, {});
    EXPECT_FALSE(budget.try_take(30));
    first.shrink_to(70);
    EXPECT_TRUE(budget.try_take(30));
    first = {};
    EXPECT_TRUE(budget.try_take(100));
}

TEST(Budget, MoreThanAllIsGrantedAlone) {
    Budget budget(100);
    Budget::Lease small = budget.take(1, {});
    auto large = std::async([&] { return budget.take(500, {}); });
    EXPECT_EQ(large.wait_for(20ms), std::future_status::timeout);
    small = {};
    const Budget::Lease held = large.get();
    EXPECT_FALSE(budget.try_take(1));
}

TEST(Budget, AWaitCanBeStopped) {
    Budget budget(1);
    const Budget::Lease held = budget.take(1, {});
    const std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW(budget.take(1, stop.get_token()), Cancelled);
}

TEST(RateLimiter, SpacesWorkOutAndSavesUpLittle) {
    RateLimiter limiter(100);
    const Moment start(1h);
    EXPECT_EQ(limiter.book(100, start), 950ms);
    EXPECT_EQ(limiter.book(50, start + 1s), 450ms);
    EXPECT_EQ(limiter.book(100, start + 1h), 950ms);
}

}  // namespace
}  // namespace cqlferry
