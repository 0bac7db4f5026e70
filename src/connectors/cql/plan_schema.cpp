#include "connectors/cql/plan_schema.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "connectors/cql/compare_schema.h"
#include "connectors/cql/translate.h"
#include "cql/lang/ddl.h"

namespace cqlferry::cql {
namespace {

bool cdc_is_on(const Options& options) {
    if (!options.contains("cdc")) return false;
    const auto* map = std::get_if<TextMap>(&options.at("cdc"));
    return map ? map->contains("enabled") && map->at("enabled") == "true" : options.at("cdc") == Option("true");
}

int replicas_needed(Consistency consistency, int factor) {
    switch (consistency) {
        case Consistency::one:
        case Consistency::local_one: return 1;
        case Consistency::two: return 2;
        case Consistency::three: return 3;
        case Consistency::all: return factor;
        default: return factor / 2 + 1;
    }
}

class Planner {
public:
    Planner(const Schema& wanted, const Schema& existing, const Server& target, const SchemaChoices& choices)
        : wanted_(wanted), existing_(existing), target_(target), choices_(choices) {}

    SchemaPlan plan(Consistency consistency) {
        plan_keyspace(consistency);
        for (const Type& type : wanted_.types) plan_type(type);
        for (const Table& table : wanted_.tables) plan_table(table);
        for (const std::string& what : wanted_.not_carried) plan_.changes["not created"].push_back(what);
        return plan_;
    }

private:
    void note(const Changes& changes, const std::string& name) {
        for (const std::string& change : changes) plan_.changes[change].push_back(name);
    }

    void create(std::string_view kind, const std::string& name, std::string statement, std::vector<std::string>& when) {
        plan_.differences.push_back(fmt::format("{} {} is missing on the target", kind, name));
        when.push_back(std::move(statement));
    }

    void plan_keyspace(Consistency consistency) {
        Changes changes;
        const auto replication = translate_replication(wanted_.replication, choices_.data_centres, target_, changes);
        if (!existing_.replication.empty()) {
            if (replication) {
                compare_options("keyspace " + wanted_.keyspace, {{"replication", *replication}},
                                {{"replication", existing_.replication}}, plan_);
            }
            check_replicas(existing_.replication, consistency);
            return;
        }
        if (!replication) {
            plan_.problems.push_back(replication.error());
            return;
        }
        Options more;
        if (target_.has_tablets && (!target_.is_scylla_from({2025, 4}) || has_views_or_indexes())) {
            more["tablets"] = "{'enabled': false}";
            changes.emplace_back(
                "tablets are turned off, since with them this release restricts conditional writes, views or indexes");
        }
        note(changes, wanted_.keyspace);
        const Schema keyspace{wanted_.keyspace, *replication, wanted_.durable_writes};
        create("keyspace", wanted_.keyspace, create_keyspace(keyspace, more), plan_.before_data);
        check_replicas(*replication, consistency);
    }

    bool has_views_or_indexes() const {
        return std::ranges::any_of(wanted_.tables,
                                   [](const Table& t) { return !t.views.empty() || !t.indexes.empty(); });
    }

    void check_replicas(const TextMap& replication, Consistency consistency) {
        const bool local = consistency == Consistency::local_one || consistency == Consistency::local_quorum;
        int factor = 0;
        int nodes = 0;
        plan_.copies = 0;
        const std::map<std::string, int> factors = replication_factors(replication);
        for (const auto& [name, count] : factors) {
            int members = 0;
            for (const auto& [other, size] : target_.nodes_by_data_centre)
                members += name.empty() || name == other ? size : 0;
            plan_.copies += std::min(count, members);
            if (local && !name.empty() && name != target_.data_centre) continue;
            factor += count;
            nodes += std::min(count, members);
        }
        if (factors.empty() || nodes >= replicas_needed(consistency, factor)) return;
        plan_.problems.push_back(
            fmt::format("keyspace {} with replication = {} would have {} of the {} replicas that {} needs, seen from "
                        "data centre {}: "
                        "create or alter the keyspace on the target to fit its nodes, or change --target-consistency "
                        "or --target-dc",
                        wanted_.keyspace, to_cql(replication), nodes, replicas_needed(consistency, factor),
                        name_of(consistency), target_.data_centre));
    }

    void plan_type(const Type& type) {
        const std::string name = wanted_.keyspace + "." + type.name;
        const auto other = std::ranges::find(existing_.types, type.name, &Type::name);
        if (other != existing_.types.end()) {
            compare_types(name, type, *other, plan_);
        } else if (type.contains(Kind::vector) && !has_vectors()) {
            plan_.changes["not created, since the target has no vectors"].push_back(name);
        } else {
            create("type", name, create_type(wanted_.keyspace, type), plan_.before_data);
        }
    }

    bool has_vectors() const { return target_.is_cassandra_from({5, 0}) || target_.is_scylla_from({2025, 2}); }

    /// The type as a new column would have it, given the user types that exist.
    Type as_created(Type type) const {
        const auto other = std::ranges::find(existing_.types, type.name, &Type::name);
        if (type.kind == Kind::user && other != existing_.types.end()) {
            type.fields = other->fields;
            type.parts = other->parts;
        } else {
            for (Type& part : type.parts) part = as_created(part);
        }
        return type;
    }

    void plan_table(Table table) {
        const Table* other = existing_.find(table.name);
        Changes changes;
        table.options = translate_options(table.options, wanted_.from_scylla, target_, changes);
        check_features(table, other, changes);
        if (other) {
            compare_tables(table, *other, plan_);
            Changes ignored;
            compare_options(table.full_name(), table.options,
                            translate_options(other->options, target_.is_scylla, target_, ignored), plan_);
            if (target_.is_scylla && cdc_is_on(other->options)) {
                plan_.problems.push_back(table.full_name() +
                                         " has CDC on, which refuses old write times: turn it off for the copy");
            }
        } else {
            note(changes, table.full_name());
            create_new(table);
        }
        // Also for a table that exists: an earlier run may have created it and stopped before this step.
        if (cdc_is_on(table.options) && !(other && cdc_is_on(other->options))) {
            plan_.after_data.push_back(alter_table(table, {{"cdc", table.options.at("cdc")}}));
        }
        for (const Index& index : table.indexes) plan_index(table, index, other);
        for (const View& view : table.views) plan_view(table, view, other);
    }

    void create_new(Table table) {
        Table created = table;
        for (Column& column : created.columns) column.type = as_created(column.type);
        compare_tables(table, created, plan_);
        table.options.erase("cdc");
        create("table", table.full_name(), create_table(table), plan_.before_data);
    }

    /// Takes from the table what the target lacks, where that is harmless or allowed.
    void check_features(Table& table, const Table* other, Changes& changes) {
        const bool has_masks =
            target_.is_cassandra_from({5, 0}) && target_.setting({"dynamic_data_masking_enabled"}) != "false";
        for (Column& column : table.columns) {
            const std::string name = table.full_name() + "." + column.name;
            if (column.type.contains(Kind::vector) && !has_vectors()) {
                plan_.problems.push_back(
                    fmt::format("column {} has vectors, which {} lacks; --drop leaves it out", name, target_.name()));
            }
            const Column* theirs = other ? other->find(column.name) : nullptr;
            if (column.mask.empty() || (has_masks && (!theirs || !theirs->mask.empty()))) continue;
            if (!choices_.allow_unmasked) {
                plan_.problems.push_back(
                    fmt::format("column {} is masked on the source, and would be readable on the "
                                "target; --allow unmasked accepts that",
                                name));
            }
            changes.push_back(fmt::format("the mask of {} is left out", column.name));
            column.mask.clear();
        }
        if (!table.row_expiry_column.empty() && !target_.is_scylla) {
            if (!choices_.allow_no_row_expiry) {
                plan_.problems.push_back(
                    fmt::format("rows of {} expire by their column {}, and would stay for ever on the "
                                "target; --allow no-row-expiry accepts that",
                                table.full_name(), table.row_expiry_column));
            }
            changes.push_back(fmt::format("rows no longer expire by {}", std::exchange(table.row_expiry_column, "")));
        }
        if (table.compact && target_.is_scylla) {
            table.compact = false;
            changes.emplace_back("COMPACT STORAGE is left out, so deleting a row's last value leaves its key");
        }
    }

    void plan_index(const Table& table, const Index& wanted, const Table* other) {
        const std::string name = table.keyspace + "." + wanted.name;
        Changes changes;
        const std::optional<Index> index = translate_index(wanted, table, target_, changes);
        const auto serves = [&](const Index& theirs) {
            return index && (theirs.name == index->name ||
                             (theirs.target == index->target && theirs.class_name == index->class_name));
        };
        if (other && std::ranges::any_of(other->indexes, serves)) return;
        note(changes, name);
        if (!index) return;
        for (const Table& third : existing_.tables) {
            if (!std::ranges::contains(third.indexes, index->name, &Index::name)) continue;
            plan_.problems.push_back(
                fmt::format("the name of index {} is taken on table {}; --exclude {} leaves it out", name, third.name,
                            index->name));
        }
        create("index", name, create_index(table, *index), plan_.after_data);
    }

    void plan_view(const Table& table, View view, const Table* other) {
        const std::string name = view.table.full_name();
        if (other && std::ranges::any_of(other->views, [&](const View& v) { return v.table.name == view.table.name; }))
            return;
        if (target_.setting({"materialized_views_enabled", "enable_materialized_views"}) == "false") {
            plan_.problems.push_back(
                fmt::format("view {} needs materialized_views_enabled on the target; --exclude {} leaves it out", name,
                            view.table.name));
        }
        Changes changes;
        view.table.options.erase("cdc");
        view.table.options = translate_options(view.table.options, wanted_.from_scylla, target_, changes);
        note(changes, name);
        create("view", name, create_view(table, view), plan_.after_data);
    }

    const Schema& wanted_;
    const Schema& existing_;
    const Server& target_;
    const SchemaChoices& choices_;
    SchemaPlan plan_;
};

}  // namespace

SchemaPlan plan_schema(const Schema& wanted, const Schema& existing, const Server& target, const SchemaChoices& choices,
                       Consistency consistency) {
    return Planner(wanted, existing, target, choices).plan(consistency);
}

}  // namespace cqlferry::cql
