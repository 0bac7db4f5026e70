#include "connectors/cql/sink.h"

#include <fmt/format.h>

#include <ranges>

#include "base/error.h"
#include "base/strings.h"
#include "connectors/cql/catalog.h"
#include "connectors/cql/list_guard.h"
#include "cql/lang/ddl.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

PackLimits pack_limits(const Server& server) {
    const auto bytes = server.number_setting("batch_size_warn_threshold_in_kb", server.is_scylla ? 32 : 5) * 1024;
    const auto partitions = server.number_setting("unlogged_batch_across_partitions_warn_threshold", 10);
    // A server that allows more gains nothing from it.
    return {static_cast<size_t>(std::clamp(partitions, 1.0, 10.0)), static_cast<size_t>(std::min(bytes, 32768.0))};
}

/// A periodic commit log may fall half a period behind before it holds writes back.
Duration unsynced_time(const Server& server) {
    if (server.setting({"commitlog_sync"}).value_or("periodic") != "periodic") return 0s;
    const double period = server.number_setting("commitlog_sync_period_in_ms", 10'000);
    return from_seconds((period + server.number_setting("periodic_commitlog_sync_lag_block_in_ms", period / 2)) /
                        1000) +
           1s;
}

Duration straggler_time(const Server& server, const Table& table) {
    const double timeout = table.has_counters() ? server.number_setting("counter_write_request_timeout_in_ms", 5000)
                                                : server.number_setting("write_request_timeout_in_ms", 2000);
    return from_seconds(timeout / 1000) + 500ms;
}

ColumnDrops column_drops(Session& session, const Table& table, const Patience& patience) {
    ColumnDrops drops;
    for (const Record& drop :
         session.query("SELECT * FROM system_schema.dropped_columns" + where_table(table), patience))
        drops[drop.text("column_name")] = WriteTime{drop.number("dropped_time") * 1000};
    return drops;
}

class ClusterTableSink : public TableSink {
public:
    ClusterTableSink(Session& session, const Server& server, const Schema& schema, Table table, Duration clock_skew,
                     const Patience& patience)
        : table_(std::move(table)),
          existing_(*schema.find(table_.name)),
          is_scylla_(server.is_scylla),
          context_{
              session, table_, Statements(session, table_), Router(session, schema.replication, existing_.id),
              pack_limits(server), static_cast<size_t>(server.number_setting("max_mutation_size_in_kb", 16384) * 1024),
              // A delete that was written to both sides shields the target only until it is purged.
              std::max<Duration>(std::chrono::seconds(existing_.number_option("gc_grace_seconds", 864'000)) / 2, 2s),
              straggler_time(server, table_),
              Screen(table_, column_drops(session, table_, patience), server.is_scylla)},
          lists_(context_, {clock_skew, twins_from(clock_skew, patience)}) {
        // They may be those of a process that was killed just now, and kept its state elsewhere.
        if (table_.has_counters() && !is_empty(patience)) lists_.expect_stragglers();
    }

    WriteResult write(const Batch& batch, const Patience& patience) override { return lists_.write(batch, patience); }
    void expect_stragglers() override { lists_.expect_stragglers(); }

    Moment stragglers_until() const override { return lists_.stragglers_until(); }

    std::string mark(const Patience& patience) override {
        // Each node has its own time for a truncation, and one that is down now may show a later one afterwards.
        const auto a_while_ago = context_.session.time_at(Clock::now() - 1min).time_since_epoch() / 1ms;
        return fmt::format("{} {}", current_id(context_.session, table_, patience),
                           std::max({truncated_at(patience), column_dropped_at(patience), a_while_ago}));
    }

    std::optional<std::string> lost_since(const std::string& mark, const Patience& patience) override {
        const std::vector<std::string> fields = split(mark, ' ');
        if (fields.at(0) != current_id(context_.session, table_, patience)) return "it was dropped on the target";
        if (truncated_at(patience) > parse_number<int64_t>(fields.at(1))) return "it was truncated on the target";
        if (column_dropped_at(patience) > parse_number<int64_t>(fields.at(1))) return "it lost a column on the target";
        return std::nullopt;
    }

    bool is_empty(const Patience& patience) final {
        const std::string text = fmt::format("SELECT {} FROM {} LIMIT 1", column_list(table_, 1), qualified(table_));
        const Reply reply = context_.session.call(
            {.body = encode_query(context_.session.version(), text, {context_.session.config().consistency}),
             .housekeeping = true},
            patience);
        return reply.ok() && decode_rows(reply.body).row_count == 0;
    }

private:
    WriteTime twins_from(Duration clock_skew, const Patience& patience) {
        const Instant before = context_.session.time_at(Clock::now() - 2 * clock_skew);
        const bool has_lists =
            std::ranges::any_of(table_.columns, [](const Column& c) { return c.type.kind == Kind::list; });
        return has_lists && is_empty(patience) ? write_time_at(before) : WriteTime{INT64_MIN};
    }

    /// The latest time, in milliseconds, at which a column that we write was dropped.
    int64_t column_dropped_at(const Patience& patience) {
        int64_t latest = 0;
        for (const auto& [name, time] : column_drops(context_.session, table_, patience)) {
            if (std::ranges::contains(table_.columns, name, &Column::name))
                latest = std::max(latest, std::to_underlying(time) / 1000);
        }
        return latest;
    }

    /// The latest time, in milliseconds, at which any node has truncated the table.
    int64_t truncated_at(const Patience& patience) {
        const std::string id = to_literal({.kind = Kind::uuid}, Cell::of(existing_.id));
        const std::string text = is_scylla_ ? "SELECT truncated_at FROM system.truncated WHERE table_uuid = " + id
                                            : "SELECT truncated_at FROM system.local";
        int64_t latest = 0;
        for (const auto answers = context_.session.query_each(text, patience);
             const Record& record : answers | std::views::join) {
            // Cassandra has a place in the commit log before the time.
            const std::string bytes =
                is_scylla_ ? record.text("truncated_at") : record.map("truncated_at")[existing_.id];
            if (bytes.size() >= 8) latest = std::max(latest, integer_of(Bytes(bytes).substr(bytes.size() - 8)));
        }
        return latest;
    }

    const Table table_;
    const Table existing_;
    const bool is_scylla_;
    WriteContext context_;
    ListGuard lists_;
};

class ClusterSink : public Sink {
public:
    ClusterSink(SinkConfig config, const Patience& patience)
        : config_(std::move(config)),
          session_(config_.cluster, Window::for_writes, patience),
          server_(Server::of(session_, patience)),
          schema_(read_schema(session_, server_, config_.keyspace, patience)) {}

    const Schema& schema() const override { return schema_; }

    SchemaPlan plan(const Schema& wanted) override {
        return plan_schema(wanted, schema_, server_, config_.choices, config_.cluster.consistency);
    }

    void apply(const std::vector<std::string>& statements, const Patience& patience) override {
        if (statements.empty()) return;
        for (size_t i = 0; i < statements.size(); ++i) {
            patience.check_stop();
            patience.waiting(fmt::format("changing the target's schema, {} of {}", i + 1, statements.size()));
            session_.query(statements[i], patience);
        }
        session_.await_schema(patience);
        schema_ = read_schema(session_, server_, quote_name(schema_.keyspace), patience);
    }

    std::unique_ptr<TableSink> open(const Table& table, const Patience& patience) override {
        if (!schema_.find(table.name))
            refuse("the target has no table {}; is that the name of a view?", table.full_name());
        return std::make_unique<ClusterTableSink>(session_, server_, schema_, table, config_.clock_skew, patience);
    }

    Durability durability() override {
        Liveness liveness = session_.liveness();
        const Moment safe_before =
            schema_.durable_writes ? liveness.heard_after - unsynced_time(server_) : Moment::min();
        return {liveness.losses, safe_before, std::move(liveness.incarnations)};
    }

    void confirm(const Patience& patience) override { session_.confirm_liveness(patience); }
    size_t parallelism() const override { return server_.parallelism(); }
    std::string location() const override { return cluster_identity(session_) + schema_.keyspace; }

private:
    const SinkConfig config_;
    Session session_;
    const Server server_;
    Schema schema_;
};

}  // namespace

std::unique_ptr<Sink> connect_sink(SinkConfig config, const Patience& patience) {
    return std::make_unique<ClusterSink>(std::move(config), patience);
}

}  // namespace cqlferry::cql
