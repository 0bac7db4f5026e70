#include "connectors/cql/statements.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "cql/lang/ddl.h"
#include "text/literal.h"

namespace cqlferry::cql {

Statements::Statements(Session& session, const Table& table)
    : session_(session),
      table_(table),
      partition_key_size_(table.partition_key_size()),
      key_size_(table.key_size()),
      prepared_(index(Form::select, table.columns.size())) {
    for (uint32_t i = 0; i < table.columns.size(); ++i) {
        const Column& column = table.columns[i];
        const bool is_static = column.role == Role::static_value;
        if (!is_static && (column.in_key() || !column.type.is_multi_cell()))
            columns_[std::to_underlying(Form::insert)].push_back(i);
        if (!column.in_key() && !is_list(i)) {
            columns_[std::to_underlying(is_static ? Form::update_static : Form::update_regular)].push_back(i);
        }
    }
}

const Prepared* Statements::prepare(Form form, size_t column, const Patience& patience) {
    return prepared_[index(form, column)] = session_.prepare(text(form, column), patience).get();
}

std::string Statements::text(Form form, size_t column) const {
    const std::string table = qualified(table_);
    const std::string name = quote_name(table_.columns[column].name);
    const bool timed = !table_.has_counters();
    const auto update = [&](const std::string& assignments, size_t key_size) {
        return fmt::format("UPDATE {}{} SET {}{}", table, timed ? " USING TIMESTAMP ? AND TTL ?" : "", assignments,
                           where(key_size));
    };
    const auto erase = [&](const std::string& what) {
        return fmt::format("DELETE {} FROM {}{}{}", what, table, timed ? " USING TIMESTAMP ?" : "",
                           where(key_size(column)));
    };
    switch (form) {
        case Form::insert:
            return fmt::format("INSERT INTO {} ({}) VALUES ({}) USING TIMESTAMP ? AND TTL ?", table,
                               join(columns(form), ", ", [&](size_t i) { return quote_name(table_.columns[i].name); }),
                               join(columns(form), ", ", [](size_t) { return "?"; }));
        case Form::update_regular:
        case Form::update_static:
            return update(join(columns(form), ", ", [&](size_t i) { return assignment(i); }),
                          key_size(columns(form)[0]));
        case Form::update: return update(assignment(column), key_size(column));
        case Form::remove: return update(fmt::format("{0} = {0} - ?", name), key_size(column));
        case Form::erase: return erase(name);
        case Form::erase_row: return erase("");
        case Form::put: return update(name + "[SCYLLA_TIMEUUID_LIST_INDEX(?)] = ?", key_size(column));
        case Form::select: return fmt::format("SELECT {} FROM {}{} LIMIT 1", name, table, where(key_size(column)));
    }
    std::unreachable();
}

/// Assigning a whole collection would also write a tombstone, and give all its elements one time.
std::string Statements::assignment(size_t column) const {
    const Type& type = table_.columns[column].type;
    const std::string name = quote_name(table_.columns[column].name);
    if (!type.is_multi_cell() && type.kind != Kind::counter) return name + " = ?";
    if (type.kind == Kind::user) {
        return join(type.fields, ", ",
                    [&](const std::string& field) { return name + "." + quote_name(field) + " = ?"; });
    }
    return type.kind == Kind::list ? fmt::format("{0} = ? + {0}", name) : fmt::format("{0} = {0} + ?", name);
}

std::string Statements::where(size_t key_size) const {
    return " WHERE " + join(std::span(table_.columns).first(key_size), " AND ",
                            [](const Column& column) { return quote_name(column.name) + " = ?"; });
}

}  // namespace cqlferry::cql
