#include "connectors/cql/catalog.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "cql/lang/ddl.h"
#include "cql/lang/lexer.h"
#include "cql/lang/types.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

/// ScyllaDB keeps its own options in `extensions`: a count, then keys and values, all sized in little-endian.
std::optional<TextMap> decode_extension(Bytes bytes) {
    try {
        ByteReader in(bytes);
        const auto text = [&] { return std::string(in.take(std::byteswap(in.number<uint32_t>()))); };
        TextMap entries;
        for (auto left = std::byteswap(in.number<uint32_t>()); left > 0; --left) {
            const std::string key = text();
            entries[key] = text();
        }
        return in.done() ? std::optional(entries) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string mask_of(const Record& record, const UserTypes& user_types) {
    const std::vector<std::string> types = record.list("function_argument_types");
    const std::vector<std::string> nulls = record.list("function_argument_nulls");
    std::vector<std::string> arguments = record.list("function_argument_values");
    using enum Kind;
    for (auto [argument, type_name, is_null] : std::views::zip(arguments, types, nulls)) {
        const Type type = parse_type(type_name, user_types);
        if (integer_of(is_null) != 0) {
            argument = "null";
        } else if (std::ranges::contains(std::array{text, ascii, inet, date, time, timestamp}, type.kind)) {
            argument = quote_text(argument);
        } else if (type.kind == blob ||
                   (type.is_collection() && !argument.starts_with('[') && !argument.starts_with('{'))) {
            argument = to_literal(type, Cell::of(from_hex(argument)));
        }
    }
    return fmt::format("{}({})", qualified(record.text("function_keyspace"), record.text("function_name")),
                       join(arguments, ", "));
}

/// ScyllaDB stores a local index's target as JSON, and a plain name without its quotes.
std::string index_target(const Table& table, const std::string& stored) {
    if (table.find(stored)) return quote_name(stored);
    const auto json = nlohmann::json::parse(stored, nullptr, false);
    if (!json.is_object() || !json.contains("pk") || !json.contains("ck")) return stored;
    const auto names = [&](const char* key) {
        return join(json[key].get<std::vector<std::string>>(), ", ", quote_name);
    };
    return fmt::format("({}), {}", names("pk"), names("ck"));
}

/// Removes the columns that the server adds to a table with compact storage.
void uncover_compact(Table& table, const std::vector<std::string>& flags) {
    const bool dense = std::ranges::contains(flags, "dense");
    table.compact = dense || !std::ranges::contains(flags, "compound");
    if (!table.compact) return;
    const bool disguised = !dense && table.count(Role::clustering) > 0;
    std::erase_if(table.columns, [&](const Column& column) {
        return disguised ? column.role == Role::clustering || column.role == Role::regular
                         : column.type.name.ends_with(".EmptyType");
    });
    for (Column& column : table.columns) {
        if (column.role == Role::static_value) column.role = Role::regular;
    }
}

class CatalogReader {
public:
    CatalogReader(Session& session, const Server& server, const Patience& patience)
        : session_(session), server_(server), patience_(patience) {}

    Schema read(const std::string& keyspace) {
        schema_ = {.keyspace = keyspace, .from_scylla = server_.is_scylla};
        const std::vector<Record> found = keyspace.empty() ? std::vector<Record>() : records("keyspaces");
        if (found.empty()) return schema_;
        schema_.replication = found[0].map("replication");
        schema_.durable_writes = found[0].number("durable_writes", 1) != 0;
        for (const Record& type : records("types")) type_records_[type.text("type_name")] = type;
        for (const auto& [name, record] : type_records_) user_type(name);
        read_columns();
        read_tables();
        read_indexes();
        read_views();
        for (const std::string kind : {"function", "aggregate", "trigger"}) {
            for (const Record& record : optional_records(kind + "s")) {
                schema_.not_carried.push_back(kind + " " + record.text(kind + "_name"));
            }
        }
        return schema_;
    }

private:
    std::string select(const std::string& table) const {
        return fmt::format("SELECT * FROM system_schema.{} WHERE keyspace_name = {}", table,
                           quote_text(schema_.keyspace));
    }
    std::vector<Record> records(const std::string& table) { return session_.query(select(table), patience_); }
    std::vector<Record> optional_records(const std::string& table) {
        return session_.try_query(select(table), patience_).value_or(std::vector<Record>());
    }

    Type type_of(const std::string& text) {
        return parse_type(text, [&](const std::string& name) { return user_type(name); });
    }

    Type user_type(const std::string& name) {
        if (const auto known = std::ranges::find(schema_.types, name, &Type::name); known != schema_.types.end())
            return *known;
        if (name == "empty" && !type_records_.contains(name))
            return {.kind = Kind::custom, .name = "org.apache.cassandra.db.marshal.EmptyType"};
        if (!type_records_.contains(name)) refuse("keyspace {} uses the unknown type {}", schema_.keyspace, name);
        const Record& record = type_records_.at(name);
        Type type{.kind = Kind::user, .fields = record.list("field_names"), .name = name};
        for (const std::string& field : record.list("field_types")) type.parts.push_back(type_of(field));
        return schema_.types.emplace_back(std::move(type));
    }

    void read_columns() {
        std::map<std::pair<std::string, std::string>, std::string> masks;
        if (server_.is_cassandra_from({5, 0})) {
            for (const Record& mask : records("column_masks"))
                masks[{mask.text("table_name"), mask.text("column_name")}] =
                    mask_of(mask, [&](const std::string& name) { return user_type(name); });
        }
        static const std::map<std::string, Role> roles{{"partition_key", Role::partition_key},
                                                       {"clustering", Role::clustering},
                                                       {"static", Role::static_value},
                                                       {"regular", Role::regular}};
        std::vector<Record> all = records("columns");
        std::ranges::stable_sort(
            all, {}, [](const Record& r) { return std::pair(roles.at(r.text("kind")), r.number("position")); });
        for (const Record& record : all) {
            const std::string table = record.text("table_name");
            const std::string name = record.text("column_name");
            columns_[table].push_back({name, type_of(record.text("type")), roles.at(record.text("kind")),
                                       lower(record.text("clustering_order")) == "desc", masks[{table, name}]});
        }
    }

    Table table_of(const Record& record, const std::string& name) {
        static const std::set<std::string> not_options{
            "keyspace_name", "table_name",      "view_name",           "id",          "flags", "extensions",
            "base_table_id", "base_table_name", "include_all_columns", "where_clause"};
        Table table{.keyspace = schema_.keyspace, .name = name, .id = record.text("id"), .columns = columns_[name]};
        for (const auto& [option, field] : record.fields()) {
            // From 4.0 on these two are columns that mean nothing.
            if (not_options.contains(option) ||
                (option.ends_with("read_repair_chance") && server_.is_cassandra_from({4, 0})))
                continue;
            table.options[option] = field.type.kind == Kind::map ? Option(record.map(option))
                                                                 : to_literal(field.type, Cell::of(field.bytes));
        }
        for (const auto& [option, bytes] : record.map("extensions")) {
            const auto entries = server_.is_scylla ? decode_extension(bytes) : std::nullopt;
            if (!entries) {
                schema_.not_carried.push_back(fmt::format("option {} of {}", option, name));
            } else if (option != "scylla_tags") {
                table.options[option] = *entries;
            } else {
                for (const auto& [tag, value] : *entries) {
                    if (tag == "system:ttl_attribute") {
                        table.row_expiry_column = value;
                    } else {
                        schema_.not_carried.push_back(fmt::format("tag {} of {}", tag, name));
                    }
                }
            }
        }
        return table;
    }

    void read_tables() {
        for (const Record& record : records("tables")) {
            const std::string name = record.text("table_name");
            if (server_.is_scylla && (name.ends_with("_scylla_cdc_log") || name.ends_with("$paxos"))) continue;
            uncover_compact(schema_.tables.emplace_back(table_of(record, name)), record.list("flags"));
        }
    }

    Table* base(const std::string& name) {
        const auto found = std::ranges::find(schema_.tables, name, &Table::name);
        return found == schema_.tables.end() ? nullptr : &*found;
    }

    void read_indexes() {
        for (const Record& record : optional_records("indexes")) {
            Table* table = base(record.text("table_name"));
            if (!table) continue;
            TextMap options = record.map("options");
            Index index{record.text("index_name"), index_target(*table, options["target"]), options["class_name"]};
            options.erase("target");
            options.erase("class_name");
            if (!index.class_name.empty()) index.options = std::move(options);
            table->indexes.push_back(std::move(index));
        }
    }

    void read_views() {
        for (const Record& record : optional_records("views")) {
            const std::string name = record.text("view_name");
            Table* table = base(record.text("base_table_name"));
            const auto backs = [&](const Index& index) { return server_.is_scylla && name == index.name + "_index"; };
            if (!table || std::ranges::any_of(table->indexes, backs)) continue;
            View view{table_of(record, name), record.text("where_clause"), record.number("include_all_columns") != 0};
            view.table.options.erase("default_time_to_live");  // A view has its table's.
            table->views.push_back(std::move(view));
        }
    }

    Session& session_;
    const Server& server_;
    const Patience& patience_;
    Schema schema_;
    std::map<std::string, Record> type_records_;
    std::map<std::string, std::vector<Column>> columns_;
};

}  // namespace

Schema read_schema(Session& session, const Server& server, const std::string& keyspace, const Patience& patience) {
    const std::vector<std::string> names = readings_of(keyspace);
    for (const std::string& name : names) {
        Schema schema = CatalogReader(session, server, patience).read(name);
        if (!schema.replication.empty()) return schema;
    }
    return {.keyspace = names[0], .from_scylla = server.is_scylla};
}

std::vector<std::string> list_keyspaces(Session& session, const Patience& patience) {
    std::vector<std::string> names;
    for (const Record& record : session.query("SELECT keyspace_name FROM system_schema.keyspaces", patience)) {
        const std::string name = record.text("keyspace_name");
        if (name != "system" && !name.starts_with("system_")) names.push_back(name);
    }
    std::ranges::sort(names);
    return names;
}

std::string where_table(const Table& table) {
    return fmt::format(" WHERE keyspace_name = {} AND table_name = {}", quote_text(table.keyspace),
                       quote_text(table.name));
}

std::string current_id(Session& session, const Table& table, const Patience& patience) {
    const auto records = session.query("SELECT id FROM system_schema.tables" + where_table(table), patience);
    return records.empty() ? "" : to_hex(records[0].text("id"));
}

}  // namespace cqlferry::cql
