#include "mapping/mapping.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "cql/lang/lexer.h"

namespace cqlferry {
namespace {

bool matches_any(const std::vector<std::string>& globs, const std::string& name) {
    return std::ranges::any_of(globs, [&](const std::string& glob) { return matches_glob(glob, name); });
}

template <class Item>
const Item* find_named(const std::vector<Item>& items, const std::string& typed) {
    for (const std::string& name : cql::readings_of(typed)) {
        if (const auto found = std::ranges::find(items, name, &Item::name); found != items.end()) return &*found;
    }
    return nullptr;
}

bool has_view(const Schema& schema, const std::string& glob) {
    return std::ranges::any_of(schema.tables, [&](const Table& table) {
        return std::ranges::any_of(table.views, [&](const View& view) { return matches_glob(glob, view.table.name); });
    });
}

std::string table_names(const Schema& schema) { return join(schema.tables, ", ", &Table::name); }

std::vector<TableRule> choose_tables(const Schema& source, const MappingRules& rules) {
    std::vector<TableRule> chosen = rules.tables;
    for (TableRule& rule : chosen) {
        const Table* table = find_named(source.tables, rule.from);
        if (!table && has_view(source, rule.from))
            refuse("{} is a view: copy its table, and the view follows", rule.from);
        if (!table) refuse("keyspace {} has no table {}; it has: {}", source.keyspace, rule.from, table_names(source));
        rule.from = table->name;
    }
    if (chosen.empty()) {
        for (const Table& table : source.tables) chosen.push_back({.from = table.name});
    }
    for (const std::string& glob : rules.include) {
        if (std::ranges::any_of(chosen, [&](const TableRule& rule) { return matches_glob(glob, rule.from); })) continue;
        refuse("--tables {} matches no table of {}; it has: {}", glob, source.keyspace, table_names(source));
    }
    for (const std::string& glob : rules.exclude) {
        const auto matches = [&](const Table& table) { return matches_glob(glob, table.name); };
        if (glob.find_first_of("*?[") != std::string::npos || std::ranges::any_of(source.tables, matches) ||
            has_view(source, glob))
            continue;
        refuse("--exclude {} names no table of {}; it has: {}", glob, source.keyspace, table_names(source));
    }
    std::erase_if(chosen, [&](const TableRule& rule) {
        return (!rules.include.empty() && !matches_any(rules.include, rule.from)) ||
               matches_any(rules.exclude, rule.from);
    });
    if (chosen.empty() && !source.tables.empty()) refuse("no table of {} is left to copy", source.keyspace);
    return chosen;
}

/// Calls `apply(rule, column)` for each chosen table that has the column named by `[TABLE.]COLUMN`.
void for_column(const Schema& source, std::vector<TableRule>& chosen, const std::string& path, const auto& apply) {
    bool found = false;
    for (TableRule& rule : chosen) {
        const bool qualified = path.starts_with(rule.from + ".");
        const Column* column =
            find_named(source.find(rule.from)->columns, path.substr(qualified ? rule.from.size() + 1 : 0));
        if (column) apply(rule, column->name);
        found |= column != nullptr;
    }
    if (!found) refuse("none of the chosen tables has a column {}", path);
}

/// Gives each rule the job's own settings, with every column named as the source has it.
void complete_rules(const Schema& source, const MappingRules& rules, std::vector<TableRule>& chosen) {
    for (TableRule& rule : chosen) {
        const auto exact = [&](const std::string& name) {
            const Column* column = find_named(source.find(rule.from)->columns, name);
            if (!column) refuse("table {} has no column {}", rule.from, name);
            return column->name;
        };
        for (const auto& [from, to] : std::exchange(rule.renames, {})) rule.renames[exact(from)] = to;
        for (std::string& name : rule.drops) name = exact(name);
        if (rule.to.empty()) rule.to = rules.target_table.empty() ? rule.from : rules.target_table;
        rule.filter += (rule.filter.empty() || rules.filter.empty() ? "" : "\nAND ") + rules.filter;
    }
    // What names a table comes last, and so wins.
    std::vector<std::pair<std::string, std::string>> renames(rules.renames.begin(), rules.renames.end());
    std::ranges::stable_partition(renames, [](const auto& rename) { return !rename.first.contains('.'); });
    for (const auto& [path, to] : renames) {
        for_column(source, chosen, path, [&](TableRule& rule, const std::string& name) { rule.renames[name] = to; });
    }
    for (const std::string& path : rules.drops) {
        for_column(source, chosen, path, [](TableRule& rule, const std::string& name) { rule.drops.push_back(name); });
    }
}

class TableMapper {
public:
    TableMapper(const TableRule& rule, const MappingRules& rules, Schema& wanted)
        : rule_(rule), rules_(rules), wanted_(wanted) {}

    Table map(Table table) {
        for (const Column& column : table.columns) {
            if (column.in_key() && is_dropped(column.name)) {
                refuse("{}.{} is in the primary key, so it cannot be dropped", table.name, column.name);
            }
        }
        map_columns(table, rule_.to);
        table.row_expiry_column = is_dropped(table.row_expiry_column) ? "" : rule_.renamed(table.row_expiry_column);
        std::erase_if(table.indexes, [&](const Index& index) { return leave_out("index", index.name, index.target); });
        std::erase_if(table.views, [&](const View& view) { return leave_out("view", view.table.name, view.where); });
        for (Index& index : table.indexes) {
            index.name = dependent_name(index.name);
            index.target = rule_.with_new_names(index.target);
        }
        for (View& view : table.views) {
            map_columns(view.table, dependent_name(view.table.name));
            view.where = rule_.with_new_names(view.where);
        }
        return table;
    }

private:
    bool is_dropped(const std::string& column) const { return std::ranges::contains(rule_.drops, column); }

    /// Names are unique in a keyspace, where a renamed table may come to stand beside its original.
    std::string dependent_name(const std::string& name) const {
        if (rule_.to == rule_.from) return name;
        return rule_.to + "_" + name.substr(name.starts_with(rule_.from + "_") ? rule_.from.size() + 1 : 0);
    }

    void map_columns(Table& table, const std::string& name) const {
        table.keyspace = wanted_.keyspace;
        table.name = name;
        std::erase_if(table.columns, [&](const Column& column) { return is_dropped(column.name); });
        std::set<std::string> names;
        for (Column& column : table.columns) {
            column.name = rule_.renamed(column.name);
            if (!names.insert(column.name).second) refuse("two columns of {} would be named {}", name, column.name);
        }
    }

    bool leave_out(std::string_view kind, const std::string& name, const std::string& text) {
        const bool unwanted = matches_any(rules_.without, name) || matches_any(rules_.without, dependent_name(name)) ||
                              (kind == "view" && matches_any(rules_.exclude, name));
        const bool broken = cql::rename_columns(text, [&](const std::string& column) {
                                return is_dropped(column) ? "" : column;
                            }) != text;
        if (unwanted || broken)
            wanted_.not_carried.push_back(
                fmt::format("{} {}{}", kind, name, broken ? ", which needs a dropped column" : ""));
        return unwanted || broken;
    }

    const TableRule& rule_;
    const MappingRules& rules_;
    Schema& wanted_;
};

bool uses(const Type& type, const std::string& user_type) {
    return (type.kind == Kind::user && type.name == user_type) ||
           std::ranges::any_of(type.parts, [&](const Type& part) { return uses(part, user_type); });
}

bool uses(const Table& table, const std::string& user_type) {
    return std::ranges::any_of(table.columns, [&](const Column& column) { return uses(column.type, user_type); });
}

}  // namespace

std::string TableRule::with_new_names(const std::string& text) const {
    return cql::rename_columns(text, [&](const std::string& name) { return renamed(name); });
}

Mapping map_schema(const Schema& source, const Schema& target, const MappingRules& rules) {
    std::vector<TableRule> chosen = choose_tables(source, rules);
    complete_rules(source, rules, chosen);
    Mapping mapping{source};
    Schema& wanted = mapping.wanted;
    wanted.keyspace = target.keyspace;
    wanted.tables.clear();
    for (TableRule& rule : chosen) {
        const Table* existing = rule.to == rule.from ? target.find(rule.to) : find_named(target.tables, rule.to);
        rule.to = existing ? existing->name : cql::readings_of(rule.to)[0];
        if (wanted.find(rule.to)) refuse("several tables would be copied to {}", rule.to);
        Table table = TableMapper(rule, rules, wanted).map(*source.find(rule.from));
        mapping.tables.push_back({rule, existing ? Widening::fit(table, *existing, mapping.differences) : Widening()});
        wanted.tables.push_back(std::move(table));
    }
    if (chosen.size() < source.tables.size()) {
        std::erase_if(wanted.types, [&](const Type& type) {
            return std::ranges::none_of(wanted.tables, [&](const Table& table) { return uses(table, type.name); });
        });
    }
    return mapping;
}

}  // namespace cqlferry
