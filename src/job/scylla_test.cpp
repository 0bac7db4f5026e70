// Whole copies between scripted servers that have ScyllaDB's extensions. No real ScyllaDB is involved.

#include "cql/client/scylla.h"

#include <gtest/gtest.h>

#include <set>

#include "cql/testing/scripted_node.h"
#include "job/job.h"

namespace cqlferry::cql::testing {
namespace {

constexpr size_t row_count = 4000;
constexpr Sharding sharding{5, 12};

using Call = ScriptedNode::Call;
using Answer = std::optional<Message>;

Token token_in(const DecodedStatement& insert) {
    return token_of(Partitioner::murmur3, insert.parameters.values[0].bytes());
}

class Scylla : public ::testing::Test {
protected:
    Scylla() {
        options.state = ::testing::TempDir() + "cqlferry-scylla-" + std::to_string(getpid());
        table.columns = {{"k", {Kind::int32}, Role::partition_key}, {"v", {Kind::text}}};
    }
    ~Scylla() override { std::filesystem::remove_all(options.state); }

    /// Each hook runs alone. Returns the counts, having noted in `arrived` the keys that the target acknowledged.
    Counts copy(const std::function<Answer(const Call&)>& on_source,
                const std::function<Answer(const Call&)>& on_target) {
        ScriptedNode::Script script = this->script;
        script.tables.emplace_back(table, row_count);
        script.intercept = [&](const Call& call) {
            const std::scoped_lock lock(mutex);
            return on_source ? on_source(call) : std::nullopt;
        };
        source.emplace(script);
        script.intercept = [&](const Call& call) {
            const std::scoped_lock lock(mutex);
            Answer answer = on_target(call);
            for (const DecodedStatement& statement : answer ? std::vector<DecodedStatement>() : statements(call)) {
                if (target->text_of(statement.text_or_id).starts_with("INSERT")) arrived.insert(token_in(statement));
            }
            return answer;
        };
        target.emplace(script);
        options.source.url = "cql://127.0.0.1:" + std::to_string(source->port()) + "/shop";
        options.target.url = "cql://127.0.0.1:" + std::to_string(target->port());
        const Patience patience;
        Counts counts;
        {
            Job job(options, patience);
            Stage& copy = job.prepare_copy();
            copy.run();
            counts = total_of(copy.status());
        }
        source.reset();
        target.reset();
        return counts;
    }

    static std::vector<DecodedStatement> statements(const Call& call) {
        return call.request.header.opcode == Opcode::batch ? decode_batch(call.request.body)
                                                           : std::vector<DecodedStatement>();
    }

    static std::string replicas(const ScriptedNode& node, int32_t shard) {
        const std::string pair = ByteWriter().cell(Cell::of(node.host_id())).number_cell(shard).release();
        return ByteWriter().number(1).cell(Cell::of(pair)).release();
    }

    void expect_right_shards() {
        const auto counts = copy(
            [](const Call& call) {
                if (call.request.header.opcode == Opcode::execute) {
                    EXPECT_TRUE(call.text.ends_with(" BYPASS CACHE"));
                }
                return Answer();
            },
            [](const Call& call) {
                EXPECT_LE(statements(call).size(), 10);
                for (const DecodedStatement& insert : statements(call)) {
                    EXPECT_EQ(sharding.shard_of(token_in(insert)), call.shard);
                    EXPECT_EQ(insert.parameters.consistency, Consistency::local_quorum);
                }
                return Answer();
            });
        EXPECT_EQ(counts.written, row_count);
        EXPECT_EQ(arrived.size(), row_count);
    }

    JobOptions options;
    Table table{.keyspace = "shop", .name = "t"};
    ScriptedNode::Script script{.scylla_shards = sharding.shards};
    std::mutex mutex;
    std::set<Token> arrived;
    std::optional<ScriptedNode> source;
    std::optional<ScriptedNode> target;
};

TEST_F(Scylla, EachRowGoesToItsShardThroughTheShardAwarePort) { expect_right_shards(); }

TEST_F(Scylla, EachRowGoesToItsShardWithoutThatPort) {
    script.shard_port = false;
    options.target.cluster.compression = Compression::lz4;
    expect_right_shards();
}

TEST_F(Scylla, WritesFollowTheTabletsTable) {
    script.tablets = true;
    copy({}, [&](const Call& call) -> Answer {
        if (call.request.header.opcode == Opcode::startup) {
            EXPECT_TRUE(decode_startup(call.request.body).contains("TABLETS_ROUTING_V1"));
        }
        for (const DecodedStatement& insert : statements(call))
            EXPECT_EQ(call.shard, token_in(insert).value <= 0 ? 3 : 1);
        if (!call.text.contains("system.tablets")) return {};
        const auto tablet = [&](int64_t last, int32_t shard) -> std::vector<ScriptedNode::Field> {
            return {{"last_token", {Kind::bigint}, big_endian(last)},
                    {"replicas", {Kind::blob}, replicas(*target, shard)}};
        };
        return ScriptedNode::result({tablet(0, 3), tablet(INT64_MAX, 1)});
    });
    EXPECT_EQ(arrived.size(), row_count);
}

TEST_F(Scylla, ReadsLearnTabletsFromRepliesAndGoOnAfterEmptyPages) {
    script.tablets = true;
    options.pass.workers = 1;
    std::vector<uint32_t> shards;
    copy(
        [&](const Call& call) -> Answer {
            if (call.request.header.opcode != Opcode::execute) return {};
            shards.push_back(call.shard);
            if (shards.size() > 1) return {};
            const std::string hint = ByteWriter()
                                         .number_cell(INT64_MIN)
                                         .number_cell(INT64_MAX)
                                         .cell(Cell::of(replicas(*source, 4)))
                                         .release();
            const std::string start = big_endian<uint64_t>(0);
            ByteWriter body;
            body.number<uint16_t>(1).string("tablets-routing-v1").cell(Cell::of(hint)).raw(encode_rows({4, {}, start}));
            return Message{{.flags = Header::has_payload, .opcode = Opcode::result}, body.release()};
        },
        [](const Call&) { return Answer(); });
    EXPECT_EQ(shards.front(), 0);
    EXPECT_EQ(std::ranges::count(shards, 4), shards.size() - 1);
    EXPECT_EQ(arrived.size(), row_count);
}

TEST_F(Scylla, TheRateLimitErrorIsWaitedOut) {
    int batches = 0;
    const Counts counts = copy({}, [&](const Call& call) -> Answer {
        if (call.request.header.opcode == Opcode::startup) {
            EXPECT_TRUE(decode_startup(call.request.body).contains("SCYLLA_RATE_LIMIT_ERROR"));
        }
        if (statements(call).empty() || ++batches % 9 != 0) return {};
        return ScriptedNode::error(ScriptedNode::rate_limit_error, "Per-partition rate limit reached");
    });
    EXPECT_EQ(std::tuple(counts.written, counts.rejected, arrived.size()), std::tuple(row_count, 0, row_count));
}

TEST_F(Scylla, ARestartedNodeIsPreparedForAgainAndSentWhatItLost) {
    int batches = 0;
    const Counts counts = copy({}, [&](const Call& call) -> Answer {
        if (statements(call).empty() || ++batches != 200) return {};
        target->restart();
        arrived.clear();
        return ScriptedNode::error(ErrorCode::unavailable, "");
    });
    EXPECT_EQ(std::tuple(counts.written, arrived.size()), std::tuple(row_count, row_count));
}

TEST_F(Scylla, ListElementsGetFreshIdentitiesInOrderOnEachAttempt) {
    table.columns.push_back({"l", {Kind::list, {{Kind::int32}}}});
    options.unreadable = {.ttl = UnreadableTimes::Ttl::never, .clock_skew = 0s};
    std::set<std::string> identities;
    size_t puts = 0;
    copy({}, [&](const Call& call) -> Answer {
        const std::vector<DecodedStatement> all = statements(call);
        for (size_t i = 0; i < all.size(); i += 4) {
            EXPECT_TRUE(target->text_of(all.at(i + 1).text_or_id).contains("\"l\" = \"l\" - ?"));
            EXPECT_TRUE(target->text_of(all.at(i + 2).text_or_id).contains("[SCYLLA_TIMEUUID_LIST_INDEX(?)] = ?"));
            const Bytes first = all.at(i + 2).parameters.values[2].bytes();
            const Bytes second = all.at(i + 3).parameters.values[2].bytes();
            EXPECT_EQ(to_hex(first.substr(0, 8)) + " " + to_hex(second.substr(0, 8)),
                      "9ab0c001f66811de 9ab0c002f66811de");
            identities.emplace(first);
            ++puts;
        }
        return !all.empty() && puts < 100 ? Answer(ScriptedNode::error(ErrorCode::unavailable, "")) : Answer();
    });
    EXPECT_GT(puts, row_count);
    EXPECT_EQ(identities.size(), puts);
}

}  // namespace
}  // namespace cqlferry::cql::testing
