#include "connectors/cql/source.h"

#include <fmt/format.h>

#include <ranges>

#include "base/error.h"
#include "base/strings.h"
#include "connectors/cql/catalog.h"
#include "connectors/cql/masks.h"
#include "connectors/cql/reader.h"
#include "cql/lang/ddl.h"
#include "cql/lang/types.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

/// What decides a table's rows; nothing if there is no table.
std::string outline(const Table* table) {
    if (!table) return "";
    return to_hex(table->id) +
           join(table->columns, "", [](const Column& c) { return ", " + c.name + " " + with_fields(c.type); });
}

/// The table with the selection's columns first, in its order.
Table arranged(Table table, const Selection& selection) {
    std::ranges::stable_sort(table.columns, {}, [&](const Column& column) {
        return std::ranges::find(selection.columns, column.name) - selection.columns.begin();
    });
    return table;
}

Selection dropping_the_rest(const Table& table, Selection selection) {
    for (const Column& column : table.columns) {
        if (!selection.columns.empty() && !std::ranges::contains(selection.columns, column.name))
            selection.dropped.push_back(column.name);
    }
    return selection;
}

UnreadableTimes rules_for(const Selection& selection, UnreadableTimes rules) {
    rules.for_comparing = selection.for_comparing;
    return rules;
}

class Cluster {
public:
    Cluster(SourceConfig given, const Patience& patience)
        : config(std::move(given)),
          session(config.cluster, Window::for_pages, patience),
          server(Server::of(session, patience)),
          schema(read_schema(session, server, config.keyspace, patience)) {}

    TokenRange scope() const {
        const Partitioner own = session.partitioner();
        return config.tokens && config.tokens_for.value_or(own) == own ? *config.tokens : whole_ring(own);
    }

    std::string outline_now(const std::string& table, const Patience& patience) {
        const std::scoped_lock lock(mutex_);
        const std::string version = join(session.query("SELECT schema_version FROM system.local", patience), "",
                                         [](const Record& local) { return local.text("schema_version"); });
        if (std::exchange(latest_version_, version) != version)
            latest_ = read_schema(session, server, quote_name(schema.keyspace), patience);
        return outline(latest_.find(table));
    }

    const SourceConfig config;
    const Moment started_at = Clock::now();
    Session session;
    const Server server;
    const Schema schema;

private:
    std::mutex mutex_;
    std::optional<std::string> latest_version_;
    Schema latest_;
};

class ClusterTable : public TableSource {
public:
    ClusterTable(Cluster& cluster, const Table& table, const Selection& selection, Consistency consistency,
                 const Patience& patience)
        : cluster_(cluster),
          outline_(outline(&table)),
          table_(arranged(table, selection)),
          selection_(dropping_the_rest(table, selection)),
          context_{cluster.session,
                   table_,
                   rules_for(selection, cluster.config.unreadable),
                   consistency,
                   cluster.started_at,
                   Scan(cluster.session, table_, selection_, patience),
                   Regions(table_, cluster.session.partitioner(), cluster.scope()),
                   Router(cluster.session, cluster.schema.replication, table.id)} {
        context_.listed = context_.scan.listed_partitions(patience);
        refuse_masked(cluster.session, cluster.server, table, selection_, patience);
        refuse_if_bound_to_guess();
    }

    std::vector<Unit> units(const Patience& /*patience*/) override { return to_units({{cluster_.scope()}}); }
    const Regions* regions() const override { return &context_.regions; }

    std::unique_ptr<Reader> read(const Unit& unit, const ReadContext& context) override {
        return std::make_unique<RegionReader>(context_, Regions::from_unit(unit), context);
    }

    std::vector<Unit> divide(const Unit& unit, size_t count) override {
        return to_units(Regions::divide(Regions::from_unit(unit), count));
    }

    std::vector<Unit> narrow(const Unit& unit) override {
        const std::vector<Region> parts = context_.regions.narrow(Regions::from_unit(unit));
        // A filter on the clustering key can rule out slices.
        const auto accepted = [&](const Region& part) {
            return context_.scan.prepare(part.slice, Scan::Form::rows, part.unfiltered, {}).has_value();
        };
        return std::ranges::all_of(parts, accepted) ? to_units(parts) : std::vector<Unit>();
    }

    std::string describe(const Unit& unit) const override {
        return context_.regions.describe(Regions::from_unit(unit));
    }

    std::string identity(const Patience& patience) override {
        refuse_masked(cluster_.session, cluster_.server, context_.table, selection_, patience);
        if (cluster_.outline_now(table_.name, patience) == outline_) return outline_;
        throw Error(Error::Kind::unfinished, fmt::format("{} was altered on the {}, and has to be read again",
                                                         table_.full_name(), cluster_.config.cluster.side));
    }

    std::optional<double> stored_bytes(const Patience& patience) override {
        double mebibytes = 0;
        const auto answers = cluster_.session.query_each(
            "SELECT mebibytes FROM system_views.disk_usage" + where_table(context_.table), patience);
        for (const Record& record : answers | std::views::join)
            mebibytes += static_cast<double>(record.number("mebibytes"));
        std::map<std::string, int> factors = replication_factors(cluster_.schema.replication);
        const auto copies =
            std::min<size_t>(factors.contains("") ? factors[""] : factors[cluster_.server.data_centre], answers.size());
        // It counts whole mebibytes, of flushed data, of the whole table.
        if (mebibytes < 16 || copies == 0 || cluster_.config.tokens || !selection_.where.empty()) return std::nullopt;
        return mebibytes * (1 << 20) / static_cast<double>(copies);
    }

private:
    std::vector<Unit> to_units(const std::vector<Region>& regions) const {
        return regions | std::views::transform([&](const Region& r) { return context_.regions.to_unit(r); }) |
               std::ranges::to<std::vector>();
    }

    /// Without protocol 5 it is known before the first row that the user has to choose.
    void refuse_if_bound_to_guess() const {
        if (cluster_.session.version() >= 5 || cluster_.config.unreadable.ttl != UnreadableTimes::Ttl::ask) return;
        const Scan& scan = context_.scan;
        if (selection_.for_comparing || scan.is_timeless()) return;
        std::vector<std::string> unreadable;
        for (const auto* columns : {&scan.statics(), &scan.regulars()}) {
            for (const ScanColumn& column : *columns) {
                if (column.timing == Timing::unreadable) unreadable.push_back(column.column->name);
            }
        }
        if (unreadable.empty() && !scan.regulars().empty()) return;
        refuse("{} cannot say whether {} {} expire. {}", cluster_.server.name(),
               unreadable.empty() ? "the rows of" : "the values of " + join(unreadable, ", ") + " in",
               context_.table.full_name(), UnreadableTimes::advice);
    }

    Cluster& cluster_;
    const std::string outline_;
    const Table table_;
    const Selection selection_;
    ScanContext context_;
};

class ClusterSource : public Source {
public:
    ClusterSource(SourceConfig config, const Patience& patience) : cluster_(std::move(config), patience) {
        const std::string& keyspace = cluster_.config.keyspace;
        if (cluster_.schema.replication.empty()) {
            refuse("{}; its keyspaces are: {}",
                   keyspace.empty() ? "the source needs a keyspace, as in cql://HOST/KEYSPACE"
                                    : "the source has no keyspace " + keyspace,
                   join(list_keyspaces(cluster_.session, patience), ", "));
        }
        const TokenRange ring = whole_ring(cluster_.session.partitioner());
        if (cluster_.scope().after < ring.after || cluster_.scope().last > ring.last) {
            refuse("--tokens must lie within the source's ring, {}:{}", to_string(ring.after), to_string(ring.last));
        }
    }

    const Schema& schema() const override { return cluster_.schema; }

    std::unique_ptr<TableSource> open(const Selection& selection, const Patience& patience) override {
        const Table& table = *cluster_.schema.find(selection.table);
        const ClusterConfig& config = cluster_.config.cluster;
        const Consistency consistency = selection.from_all_replicas ? Consistency::all : config.consistency;
        if (const auto shortfall = cluster_.server.shortfall(cluster_.schema.replication, consistency)) {
            refuse("on the {}, keyspace {} {}: {}", config.side, table.keyspace, *shortfall,
                   selection.from_all_replicas ? "counters can only be written where every replica can be read"
                                               : fmt::format("change --{0}-consistency or --{0}-dc", config.side));
        }
        return std::make_unique<ClusterTable>(cluster_, table, selection, consistency, patience);
    }

    size_t parallelism() const override { return cluster_.server.parallelism(); }
    std::string location() const override { return cluster_identity(cluster_.session) + cluster_.schema.keyspace; }

private:
    Cluster cluster_;
};

}  // namespace

std::unique_ptr<Source> connect_source(SourceConfig config, const Patience& patience) {
    return std::make_unique<ClusterSource>(std::move(config), patience);
}

}  // namespace cqlferry::cql
