#include "connectors/cql/translate.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "connectors/cql/plan_schema.h"
#include "cql/lang/ddl.h"

// Translations between Cassandra's releases are tested on real servers. These are the ones with ScyllaDB.

namespace cqlferry::cql {
namespace {

Server scylla(Server::Version version) {
    return {.is_scylla = true,
            .version = version,
            .has_tablets = true,
            .nodes_by_data_centre = {{"eu", 3}},
            .data_centre = "eu"};
}

Server cassandra() { return {.version = {5, 0}, .nodes_by_data_centre = {{"eu", 3}}, .data_centre = "eu"}; }

/// Also checks that a change is reported exactly when there is one.
std::string translated(const std::string& name, const Option& value, const Server& target) {
    Changes changes;
    const Options result =
        translate_options({{name, value}, {"default_time_to_live", "8640000"}}, !target.is_scylla, target, changes);
    const bool same = result.contains(name) && result.at(name) == value;
    EXPECT_NE(join(changes, "\n").starts_with(name), same) << name;
    return result.contains(name) ? to_cql(result.at(name)) : "left out";
}

TEST(Translate, CassandraToScylla) {
    const Server target = scylla({2025, 1});
    for (const char* name :
         {"additional_write_policy", "read_repair", "memtable", "allow_auto_snapshot", "cdc", "read_repair_chance"}) {
        EXPECT_EQ(translated(name, "true", target), "left out");
    }
    EXPECT_EQ(translated("gc_grace_seconds", "5", target), "5");
    EXPECT_EQ(translated("memtable_flush_period_in_ms", "5", target), "60000");
    EXPECT_EQ(translated("speculative_retry", "'99p'", target), "'99.0PERCENTILE'");
    EXPECT_EQ(translated("speculative_retry", "'MAX(50ms,99.9p)'", target), "'99.9PERCENTILE'");
    EXPECT_EQ(translated("speculative_retry", "'NEVER'", target), "'NONE'");
    EXPECT_EQ(translated("compression", TextMap{{"enabled", "false"}}, target), "{'sstable_compression': ''}");
    EXPECT_EQ(
        translated("compression",
                   TextMap{{"class", "LZ4Compressor"}, {"chunk_length_in_kb", "256"}, {"lz4_compressor_type", "high"}},
                   target),
        "{'chunk_length_in_kb': '128', 'sstable_compression': 'LZ4Compressor'}");
    const TextMap unified{{"class", "UnifiedCompactionStrategy"}, {"scaling_parameters", "T4"}};
    EXPECT_EQ(translated("compaction", unified, target), "{'class': 'IncrementalCompactionStrategy'}");
    EXPECT_EQ(translated("compaction", unified, scylla({6, 2})), "{'class': 'SizeTieredCompactionStrategy'}");
    EXPECT_EQ(translated("compaction", TextMap{{"class", "TimeWindowCompactionStrategy"}, {"log_all", "true"}}, target),
              "{'class': 'TimeWindowCompactionStrategy', 'compaction_window_size': '2'}");
}

TEST(Translate, ScyllaToCassandra) {
    for (const char* name : {"tombstone_gc", "per_partition_rate_limit", "cdc"}) {
        EXPECT_EQ(translated(name, TextMap{{"enabled", "true"}}, cassandra()), "left out");
    }
    EXPECT_EQ(translated("compression", TextMap{}, cassandra()), "{'enabled': 'false'}");
    EXPECT_EQ(translated("compression", TextMap{{"sstable_compression", "ZstdWithDictsCompressor"}}, cassandra()),
              "{'class': 'ZstdCompressor'}");
    EXPECT_EQ(translated("compaction", TextMap{{"class", "IncrementalCompactionStrategy"}, {"sstable_size_in_mb", "9"}},
                         cassandra()),
              "{'class': 'SizeTieredCompactionStrategy'}");
    EXPECT_EQ(translated("caching", TextMap{{"keys", "ALL"}, {"rows_per_partition", "ALL"}, {"enabled", "true"}},
                         cassandra()),
              "{'keys': 'ALL', 'rows_per_partition': 'NONE'}");
    EXPECT_EQ(translated("speculative_retry", "'99.0PERCENTILE'", cassandra()), "'99p'");
}

Schema shop() {
    Table table{
        .keyspace = "shop", .name = "t", .columns = {{"k", {Kind::int32}, Role::partition_key}, {"v", {Kind::int32}}}};
    return {.keyspace = "shop",
            .replication = {{"class", "SimpleStrategy"}, {"replication_factor", "3"}},
            .tables = {table}};
}

SchemaPlan plan(const Schema& wanted, const Server& target, const SchemaChoices& choices = {}) {
    return plan_schema(wanted, {.keyspace = "shop"}, target, choices, Consistency::local_quorum);
}

TEST(PlanSchema, ScyllaGetsNetworkTopologyAndTabletsOnlyWhereTheyDoAll) {
    const std::string keyspace =
        "CREATE KEYSPACE IF NOT EXISTS \"shop\" WITH replication = {'class': 'NetworkTopologyStrategy', 'eu': '3'}";
    EXPECT_EQ(plan(shop(), scylla({2025, 4})).before_data.at(0), keyspace);
    EXPECT_EQ(plan(shop(), scylla({2025, 1})).before_data.at(0), keyspace + "\n    AND tablets = {'enabled': false}");
    EXPECT_TRUE(plan(shop(), scylla({2025, 1})).before_data.at(1).contains("tombstone_gc = {'mode': 'timeout'}"));
}

TEST(PlanSchema, RowExpiryNeedsConsentToBeLost) {
    Schema schema = shop();
    schema.tables[0].row_expiry_column = "v";
    EXPECT_EQ(plan(schema, cassandra()).problems.size(), 1);
    EXPECT_TRUE(plan(schema, cassandra(), {.allow_no_row_expiry = true}).problems.empty());
    EXPECT_TRUE(plan(schema, scylla({2026, 2})).before_data.at(1).contains("\"v\" int TTL"));
}

TEST(PlanSchema, CdcComesAfterTheDataAndIndexesFindTheirLike) {
    Schema schema = shop();
    schema.from_scylla = true;
    schema.tables[0].options["cdc"] = TextMap{{"enabled", "true"}};
    schema.tables[0].indexes = {{"local", "(\"k\"), \"v\""}, {"words", "\"v\"", "fulltext_index"}};
    const SchemaPlan same = plan(schema, scylla({2026, 2}));
    EXPECT_FALSE(same.before_data.at(1).contains("cdc"));
    EXPECT_EQ(same.after_data.at(0), "ALTER TABLE \"shop\".\"t\" WITH cdc = {'enabled': 'true'}");
    EXPECT_EQ(plan(schema, cassandra()).after_data,
              std::vector<std::string>{"CREATE INDEX IF NOT EXISTS \"local\" ON \"shop\".\"t\" (\"v\")"});
    EXPECT_EQ(plan_schema(schema, schema, scylla({2026, 2}), {}, Consistency::one).problems.size(), 1);
}

}  // namespace
}  // namespace cqlferry::cql
