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

bool is_valid_name(const std::string& name, size_t longest) {
    return !name.empty() && name.size() <= longest &&
           std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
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
        if (!is_valid_name(wanted_.keyspace, 48) || wanted_.keyspace == "system" ||
            wanted_.keyspace.starts_with("system_")) {
            plan_.problems.push_back(
                fmt::format("{} cannot be the target's keyspace: the name must have at most 48 letters, digits "
                            "and _, and not be one of the server's own",
                            wanted_.keyspace));
        }
        Changes changes;
        const auto replication = translate_replication(wanted_.replication, choices_.data_centres, target_, changes);
        if (!existing_.replication.empty()) {
            const auto options = [](const TextMap& map, bool durable) {
                return Options{{"replication", map}, {"durable_writes", durable ? "true" : "false"}};
            };
            compare_options("keyspace " + wanted_.keyspace,
                            options(replication.value_or(TextMap()), wanted_.durable_writes),
                            options(existing_.replication, existing_.durable_writes), plan_);
            check_replicas(existing_.replication, consistency);
            return;
        }
        if (!replication) {
            plan_.problems.push_back(replication.error());
            return;
        }
        Options more;
        if (target_.has_tablets && (!target_.is_scylla_from({2025, 4}) || needs_vnodes())) {
            more["tablets"] = "{'enabled': false}";
            changes.emplace_back(
                "tablets are turned off, since with them this release restricts conditional writes, counters, views or "
                "indexes");
        }
        note(changes, wanted_.keyspace);
        const Schema keyspace{wanted_.keyspace, *replication, wanted_.durable_writes};
        create("keyspace", wanted_.keyspace, create_keyspace(keyspace, more), plan_.before_data);
        check_replicas(*replication, consistency);
    }

    bool needs_vnodes() const {
        return std::ranges::any_of(wanted_.tables, [&](const Table& t) {
            return !t.views.empty() || !t.indexes.empty() ||
                   (t.columns.back().type.kind == Kind::counter && !target_.is_scylla_from({2026, 1}));
        });
    }

    void check_replicas(const TextMap& replication, Consistency consistency) {
        plan_.copies = target_.copies(replication);
        if (const auto shortfall = target_.shortfall(replication, consistency)) {
            plan_.problems.push_back(
                fmt::format("on the target, keyspace {} {}: create or alter the keyspace there to fit its nodes, "
                            "or change --target-consistency or --target-dc",
                            wanted_.keyspace, *shortfall));
        }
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
            Options theirs = translate_options(other->options, target_.is_scylla, target_, ignored);
            if (other->options.contains("tombstone_gc") &&
                theirs["tombstone_gc"] != other->options.at("tombstone_gc")) {
                theirs["tombstone_gc"] = other->options.at("tombstone_gc");
                plan_
                    .changes
                        ["while the application deletes rows on both sides, set tombstone_gc = {'mode': 'timeout'} on"]
                    .push_back(table.full_name());
            }
            compare_options(table.full_name(), table.options, theirs, plan_);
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
        const size_t longest = target_.is_scylla || target_.is_cassandra_from({5, 0}) ? 192 : 48;
        if (!is_valid_name(table.name, longest)) {
            plan_.problems.push_back(fmt::format(
                "'{}' cannot name a table: the target takes up to {} letters, digits and _", table.name, longest));
        }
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
            // Users' functions are not carried over, so neither are masks that call one.
            const bool stays_masked = theirs ? !theirs->mask.empty() : column.mask.starts_with("\"system\".");
            if (column.mask.empty() || (has_masks && stays_masked)) continue;
            if (!choices_.allow_unmasked) {
                plan_.problems.push_back(
                    fmt::format("column {} is masked on the source, and would be readable on the "
                                "target; --allow unmasked accepts that",
                                name));
            }
            changes.push_back(fmt::format("the mask of {} is left out", column.name));
            column.mask.clear();
        }
        if (!table.row_expiry_column.empty() &&
            (other ? other->row_expiry_column != table.row_expiry_column : !target_.is_scylla_from({2026, 1}))) {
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
        if (index && other &&
            std::ranges::any_of(other->indexes, [&](const Index& theirs) { return is_alike(theirs, *index); }))
            return;
        note(changes, name);
        if (!index) return;
        const auto has_name = [&](const Table& t) {
            return std::ranges::contains(t.indexes, index->name, &Index::name);
        };
        if (std::ranges::any_of(existing_.tables, has_name)) report_taken("index", name, index->name);
        create("index", name, create_index(table, *index), plan_.after_data);
    }

    void plan_view(const Table& table, View view, const Table* other) {
        const std::string name = view.table.full_name();
        if (other && std::ranges::any_of(other->views, [&](const View& theirs) { return is_alike(theirs, view); }))
            return;
        const auto has_name = [&](const Table& t) {
            return t.name == view.table.name ||
                   std::ranges::any_of(t.views, [&](const View& v) { return v.table.name == view.table.name; });
        };
        if (std::ranges::any_of(existing_.tables, has_name)) report_taken("view", name, view.table.name);
        Changes changes;
        const auto enabled = target_.setting({"materialized_views_enabled", "enable_materialized_views"});
        if (enabled == "false") {
            plan_.problems.push_back(
                fmt::format("view {} needs materialized_views_enabled on the target; --without {} leaves it out", name,
                            view.table.name));
        } else if (!enabled && target_.is_cassandra_from({4, 0})) {
            changes.emplace_back(
                "not checked, since this role cannot read the target's settings: that views are enabled");
        }
        view.table.options.erase("cdc");
        view.table.options = translate_options(view.table.options, wanted_.from_scylla, target_, changes);
        note(changes, name);
        create("view", name, create_view(table, view), plan_.after_data);
    }

    void report_taken(std::string_view kind, const std::string& full_name, const std::string& name) {
        plan_.problems.push_back(
            fmt::format("the target has something else under the name of {} {}; --without {} leaves it out", kind,
                        full_name, name));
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
