#include "cql/lang/ddl.h"

#include <fmt/format.h>

#include <span>

#include "base/strings.h"
#include "cql/lang/types.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

std::string quoted_name(const Column& column) { return quote_name(column.name); }

std::span<const Column> clustering_of(const Table& table) {
    return std::span(table.columns).subspan(table.partition_key_size(), table.count(Role::clustering));
}

std::string with(std::vector<std::string> clauses, const Options& options) {
    for (const auto& [name, value] : options) clauses.push_back(name + " = " + to_cql(value));
    return clauses.empty() ? "" : " WITH " + join(clauses, "\n    AND ");
}

std::string properties(const Table& table) {
    std::vector<std::string> clauses;
    if (table.compact) clauses.emplace_back("COMPACT STORAGE");
    if (const auto clustering = clustering_of(table); !clustering.empty()) {
        const auto order = [](const Column& c) { return quoted_name(c) + (c.descending ? " DESC" : " ASC"); };
        clauses.push_back("CLUSTERING ORDER BY (" + join(clustering, ", ", order) + ")");
    }
    return with(clauses, table.options);
}

}  // namespace

std::string qualified(std::string_view keyspace, std::string_view name) {
    return quote_name(keyspace) + "." + quote_name(name);
}

std::string column_list(const Table& table, size_t count) {
    return join(std::span(table.columns).first(count), ", ", quoted_name);
}

std::string to_cql(const Option& option) {
    if (const auto* literal = std::get_if<std::string>(&option)) return *literal;
    const auto entry = [](const auto& pair) { return quote_text(pair.first) + ": " + quote_text(pair.second); };
    return "{" + join(std::get<TextMap>(option), ", ", entry) + "}";
}

std::string primary_key(const Table& table) {
    std::string text = column_list(table, table.partition_key_size());
    if (table.partition_key_size() > 1) text = "(" + text + ")";
    for (const Column& column : clustering_of(table)) text += ", " + quoted_name(column);
    return "(" + text + ")";
}

std::string create_keyspace(const Schema& schema, const Options& more) {
    Options options = more;
    if (!schema.durable_writes) options["durable_writes"] = "false";
    return "CREATE KEYSPACE IF NOT EXISTS " + quote_name(schema.keyspace) +
           with({"replication = " + to_cql(schema.replication)}, options);
}

std::string create_type(std::string_view keyspace, const Type& type) {
    std::vector<std::string> fields;
    fields.reserve(type.parts.size());
    for (size_t i = 0; i < type.parts.size(); ++i) {
        fields.push_back("    " + quote_name(type.fields[i]) + " " + to_cql(type.parts[i]));
    }
    return fmt::format("CREATE TYPE IF NOT EXISTS {} (\n{}\n)", qualified(keyspace, type.name), join(fields, ",\n"));
}

std::string create_table(const Table& table) {
    std::string text = "CREATE TABLE IF NOT EXISTS " + qualified(table) + " (\n";
    for (const Column& column : table.columns) {
        text += "    " + quoted_name(column) + " " + to_cql(column.type);
        if (column.role == Role::static_value) text += " STATIC";
        if (column.name == table.row_expiry_column) text += " TTL";
        if (!column.mask.empty()) text += " MASKED WITH " + column.mask;
        text += ",\n";
    }
    return text + "    PRIMARY KEY " + primary_key(table) + "\n)" + properties(table);
}

std::string alter_table(const Table& table, const Options& options) {
    return "ALTER TABLE " + qualified(table) + with({}, options);
}

std::string create_index(const Table& table, const Index& index) {
    const bool custom = !index.class_name.empty();
    std::string text = fmt::format("CREATE {}INDEX IF NOT EXISTS {} ON {} ({})", custom ? "CUSTOM " : "",
                                   quote_name(index.name), qualified(table), index.target);
    if (custom) text += " USING " + quote_text(index.class_name);
    return index.options.empty() ? text : text + " WITH OPTIONS = " + to_cql(index.options);
}

std::string create_view(const Table& table, const View& view) {
    return fmt::format(
        "CREATE MATERIALIZED VIEW IF NOT EXISTS {} AS\n    SELECT {} FROM {}\n    WHERE {}\n    PRIMARY KEY {}{}",
        qualified(view.table), view.all_columns ? "*" : column_list(view.table, view.table.columns.size()),
        qualified(table), view.where, primary_key(view.table), properties(view.table));
}

}  // namespace cqlferry::cql
