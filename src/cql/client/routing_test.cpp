#include <gtest/gtest.h>

#include "base/strings.h"
#include "cql/client/placement.h"
#include "cql/client/scylla.h"
#include "cql/client/window.h"

namespace cqlferry::cql {
namespace {

std::string nodes_at(const Placement& placement, int token) {
    const Replicas& replicas = placement.replicas({token});
    return replicas ? join(*replicas, "", [](const Replica& replica) { return std::to_string(replica.node); }) : "?";
}

std::vector<Host> hosts() {
    return {{"a", {}, "east", "r1", {{10}}, 0},
            {"b", {}, "east", "r1", {{20}}, 1},
            {"x", {}, "west", "r1", {{25}}},
            {"c", {}, "east", "r2", {{30}}, 2},
            {"d", {}, "east", "r1", {{40}}, 3}};
}

TEST(Placement, SimpleStrategyWalksTheWholeRing) {
    const Placement ring = Placement::of_ring(hosts(), {{"replication_factor", "2"}}, "east");
    EXPECT_EQ(nodes_at(ring, 10), "01");
    EXPECT_EQ(nodes_at(ring, 11), "1");
    EXPECT_EQ(nodes_at(ring, 40), "03");
    EXPECT_EQ(ring.replicas({41}), ring.replicas({-5}));
}

TEST(Placement, NetworkTopologySpreadsOverRacks) {
    EXPECT_EQ(nodes_at(Placement::of_ring(hosts(), {{"east", "2"}, {"west", "1"}}, "east"), 5), "02");
    EXPECT_EQ(nodes_at(Placement::of_ring(hosts(), {{"east", "3"}}, "east"), 35), "023");
    EXPECT_EQ(nodes_at(Placement::of_ring(hosts(), {{"east", "9"}}, "east"), 5), "0123");
}

TEST(Placement, ATabletReplacesAllThatItOverlaps) {
    Placement tablets;
    for (const int first : {0, 10, 20, 30}) tablets.assign({{first}, {first + 10}}, {{first / 10, 0}});
    tablets.assign({{15}, {30}}, {{7, 0}});
    tablets.assign({{5}, {5}}, {{8, 0}});
    EXPECT_EQ(join(std::vector{0, 10, 15, 16, 30, 31}, " ", [&](int token) { return nodes_at(tablets, token); }),
              "? 0 ? 7 7 3");
}

TEST(Sharding, KnownShards) {
    EXPECT_EQ((Sharding{4, 12}.shard_of({-9219783007514621794})), 3);
    EXPECT_EQ((Sharding{4, 12}.shard_of({9222582454147032830})), 3);
    EXPECT_EQ((Sharding{12, 12}.shard_of({-6017608668500074083})), 9);
    EXPECT_EQ((Sharding{12, 12}.shard_of({-1632642444691073360})), 5);
    EXPECT_EQ((Sharding{7, 12}.shard_of({INT64_MAX})), 6);
}

/// The window after a while with a server that does `rate` requests a second and is `distance` away.
size_t settled_window(double rate, Duration distance) {
    Window window(Window::for_writes);
    for (Moment now(1h); now < Moment(1h) + 20s;) {
        const Duration latency =
            std::max(distance + from_seconds(1 / rate), from_seconds(static_cast<double>(window.size()) / rate));
        now += latency / window.size();
        window.answered(now - (now < Moment(1h) + 10ms ? distance : latency), now);
    }
    return window.size();
}

TEST(Window, KeepsASlowServersQueueShortAndAFarOneBusy) {
    EXPECT_LT(settled_window(1000, 1ms), 40);
    EXPECT_GT(settled_window(1000, 1ms), 15);
    EXPECT_EQ(settled_window(100'000, 30ms), 256);
}

TEST(Window, HalvesOnceForEachRoundOfOverload) {
    Window window(Window::for_writes);
    const Moment sent(1h);
    for (int i = 0; i < 10; ++i) window.overloaded(sent, sent + 1s);
    EXPECT_EQ(window.size(), 16);
    for (int i = 1; i < 10; ++i) window.overloaded(sent + i * 2s, sent + i * 2s + 1s);
    EXPECT_EQ(window.size(), 1);
}

}  // namespace
}  // namespace cqlferry::cql
