#include "job/url.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "job/job.h"

namespace cqlferry {
namespace {

TEST(CqlUrl, HasAllItsParts) {
    const CqlUrl url = CqlUrl::parse("CQL://me@corp@db-2.example:9142,[::1],10.0.0.1/Shop/\"Orders\"/", "source");
    EXPECT_EQ(url.user, "me@corp");
    EXPECT_EQ(url.canonical(), "cql://10.0.0.1:9042,[::1]:9042,db-2.example:9142/Shop/\"Orders\"");
    for (const char* text : {"cql://", "cql:///a", "cql://h:0", "cql://h:65536", "cql://::1", "cql://h/a/b/c",
                             "cql://h/a?x=1", "cql://h,/a"}) {
        EXPECT_THROW(CqlUrl::parse(text, "source"), Error) << text;
    }
}

TEST(CqlUrl, WhatIsAcceptedMeansTheSameInItsCanonicalForm) {
    std::mt19937 random(1);
    const std::array pieces{"a", "B", "1", ":", "9", ",", "/", "[::1]", "@", ".", "\""};
    int accepted = 0;
    for (int round = 0; round < 1500; ++round) {
        std::string text = "cql://";
        for (auto left = random() % 7; left > 0; --left) text += pieces[random() % pieces.size()];
        std::string canonical;
        try {
            canonical = CqlUrl::parse(text, "source").canonical();
        } catch (const Error&) {
            continue;
        }
        ++accepted;
        EXPECT_EQ(CqlUrl::parse(canonical, "source").canonical(), canonical) << text;
    }
    EXPECT_GT(accepted, 100);
}

// A change here would keep stored jobs from being resumed.
TEST(JobName, FollowsFromWhatIsCopiedAndNothingElse) {
    JobOptions options;
    options.source.url = "cql://me@b,a/shop";
    options.target.url = "cql://new";
    options.mapping.renames["x"] = "y";
    EXPECT_EQ(job_definition(options), R"({"source":"shop","target":"shop","mapping":{"renames":{"x":"y"}}})");
    const std::string name = job_name(options);
    options.source.url = "cql://a,b:9042/shop";
    options.pass.rate = 5;
    EXPECT_EQ(job_name(options), name);
    EXPECT_EQ(name, "shop-b45652ed4791");
    options.target.url = "cql://other";
    EXPECT_NE(job_name(options), name);
    options.target.url = "cql://new";
    options.mapping.filter = "x = 1";
    EXPECT_NE(job_name(options), name);
}

}  // namespace
}  // namespace cqlferry
