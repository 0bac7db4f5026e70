#include "connectors/cql/compare_schema.h"

#include <fmt/format.h>

#include <set>

#include "base/strings.h"
#include "connectors/cql/translate.h"
#include "cql/lang/ddl.h"
#include "cql/lang/lexer.h"
#include "cql/lang/types.h"

namespace cqlferry::cql {
namespace {

bool same_bytes(const Type& target, const Type& source) {
    if (target.kind == Kind::text && source.kind == Kind::ascii) return true;
    if (target.kind != source.kind || target.dimension != source.dimension) return false;
    if (target.kind == Kind::custom) return target.name == source.name;
    if (target.parts.size() < source.parts.size()) return false;
    for (size_t i = 0; i < source.parts.size(); ++i) {
        // Fields are stored by position, so another order would swap values.
        if (source.kind == Kind::user && target.fields[i] != source.fields[i]) return false;
        if (!same_bytes(target.parts[i], source.parts[i])) return false;
    }
    return true;
}

void report(std::string difference, bool is_problem, SchemaPlan& plan) {
    if (is_problem) plan.problems.push_back(difference);
    plan.differences.push_back(std::move(difference));
}

void report_types(const std::string& what, const Type& wanted, const Type& existing, bool matters, SchemaPlan& plan) {
    if (with_fields(wanted) == with_fields(existing)) return;
    const bool holds = can_hold(existing, wanted);
    report(fmt::format("{} is {} on the target, {} the source's {}", what, with_fields(existing),
                       holds ? "which holds" : "which cannot hold", with_fields(wanted)),
           matters && !holds, plan);
}

Option normalized(Option option) {
    if (auto* map = std::get_if<TextMap>(&option)) {
        for (auto& [key, value] : *map) {
            if (key == "class" || key == "sstable_compression") value = short_name(value);
        }
    }
    return option;
}

/// A server adds its defaults to a map.
bool satisfies(const Option& existing, const Option& wanted) {
    const auto* have = std::get_if<TextMap>(&existing);
    const auto* want = std::get_if<TextMap>(&wanted);
    return have && want ? std::ranges::includes(*have, *want) : existing == wanted;
}

}  // namespace

bool can_hold(const Type& target, const Type& source) {
    return (target.kind == Kind::uuid && source.kind == Kind::timeuuid) ||
           (target.is_multi_cell() == source.is_multi_cell() && same_bytes(target, source));
}

bool is_alike(const Index& a, const Index& b) {
    const auto essence = [](const Index& index) {
        std::string target = join(lex(index.target), " ", &Lexeme::text);
        if (target.starts_with("values ( ")) target = target.substr(9, target.size() - 11);
        const std::string kind = lower(short_name(index.class_name));
        return std::pair(target, kind == "sai" ? "storageattachedindex" : kind);
    };
    return essence(a) == essence(b);
}

bool is_alike(const View& a, const View& b) {
    const auto essence = [](const View& view) {
        std::set<std::string> columns;
        for (const Column& column : view.all_columns ? std::vector<Column>() : view.table.columns)
            columns.insert(column.name);
        std::multiset<std::string> where;  // Releases differ in how they order and quote it.
        for (const Lexeme& lexeme : lex(view.where)) where.insert(lexeme.text);
        return std::tuple(view.table.name, primary_key(view.table), columns, where);
    };
    return essence(a) == essence(b);
}

void compare_types(const std::string& name, const Type& wanted, const Type& existing, SchemaPlan& plan) {
    report_types("type " + name, wanted, existing, false, plan);
}

void compare_tables(const Table& wanted, const Table& existing, SchemaPlan& plan) {
    const std::string table = wanted.full_name();
    if (primary_key(wanted) != primary_key(existing)) {
        report(fmt::format("{} has the primary key {} on the target, and {} on the source", table,
                           primary_key(existing), primary_key(wanted)),
               true, plan);
    }
    for (const Column& column : wanted.columns) {
        const std::string name = table + "." + column.name;
        const Column* other = existing.find(column.name);
        if (!other) {
            report(fmt::format("column {} is missing on the target, so its values would be dropped: add it, or use "
                               "--rename or --drop",
                               name),
                   true, plan);
            continue;
        }
        report_types("column " + name, column.type, other->type, true, plan);
        if (!column.in_key() && !other->in_key() && column.role != other->role) {
            report(fmt::format("column {} is static on one side only", name), true, plan);
        }
        if (column.descending != other->descending)
            report(fmt::format("column {} has the other clustering order on the target", name), false, plan);
        if (column.mask != other->mask)
            report(fmt::format("column {} is not masked alike on both sides", name), false, plan);
    }
    for (const Column& column : existing.columns) {
        if (!wanted.find(column.name))
            report(fmt::format("column {}.{} is only on the target", table, column.name), false, plan);
    }
}

void compare_options(const std::string& name, const Options& wanted, const Options& existing, SchemaPlan& plan) {
    for (const auto& [option, value] : wanted) {
        const auto other = existing.find(option);
        if (other != existing.end() && satisfies(normalized(other->second), normalized(value))) continue;
        // Servers leave these out of their schema tables when they have their default.
        if (other == existing.end() && !std::holds_alternative<TextMap>(value) && option != "cdc") continue;
        if (other == existing.end() && value == Option("false")) continue;
        plan.differences.push_back(fmt::format("{} has {} = {} on the target, not {}", name, option,
                                               other == existing.end() ? "nothing" : to_cql(other->second),
                                               to_cql(value)));
    }
}

}  // namespace cqlferry::cql
