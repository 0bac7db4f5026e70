#include "mapping/condition.h"

#include <algorithm>
#include <ranges>
#include <regex>

#include "base/error.h"
#include "base/strings.h"
#include "cql/lang/lexer.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

/// Splits at the commas that are outside quotes and brackets, and trims.
std::vector<std::string> split_values(const std::string& text) {
    std::vector<std::string> values(1);
    int depth = 0;
    bool in_quotes = false;
    for (const char c : text) {
        in_quotes ^= c == '\'';
        if (!in_quotes) depth += int{std::string_view("([{").contains(c)} - int{std::string_view(")]}").contains(c)};
        if (c == ',' && !in_quotes && depth == 0) {
            values.emplace_back();
        } else if (c != ' ' || !values.back().empty()) {
            values.back() += c;
        }
    }
    for (std::string& value : values) value.erase(value.find_last_not_of(' ') + 1);
    return values;
}

std::string literal_for(const Type& type, const std::string& typed) {
    constexpr std::array quoted_kinds{Kind::ascii, Kind::text, Kind::inet, Kind::date, Kind::time, Kind::timestamp};
    const bool has_quotes = typed.size() > 1 && typed.starts_with('\'') && typed.ends_with('\'');
    return has_quotes || !std::ranges::contains(quoted_kinds, type.kind) ? typed : quote_text(typed);
}

}  // namespace

std::string condition_on_target(const std::string& condition, const TableRule& rule) {
    const std::vector<cql::Lexeme> lexemes = cql::lex(condition);
    std::vector<std::string> kept;
    for (size_t first = 0, end = 0; first < lexemes.size(); first = ++end) {
        bool is_dropped = false;
        for (int ands = 0; end < lexemes.size() && (!lexemes[end].is("and") || ands-- > 0); ++end) {
            ands += lexemes[end].is("between");
            is_dropped |= lexemes[end].is_name() && std::ranges::contains(rule.drops, lexemes[end].text);
        }
        if (!is_dropped && end > first) kept.emplace_back(lexemes[first].source.begin(), lexemes[end - 1].source.end());
    }
    return rule.with_new_names(join(kept, " AND "));
}

std::string condition_for_key(const std::string& typed, const Table& source, const TableRule& rule) {
    const auto key = std::span(source.columns).first(source.partition_key_size());
    const auto source_name = [&](const std::string& name) {
        const auto renamed = std::ranges::find(rule.renames, name, [](const auto& entry) { return entry.second; });
        return renamed == rule.renames.end() || source.find(name) ? name : renamed->first;
    };
    const auto wrong = [&] {
        refuse("--key needs the whole partition key of {}, as in --key \"{}\"", source.name,
               join(key, " AND ", [](const Column& column) { return column.name + " = ..."; }));
    };

    std::smatch start;
    static const std::regex relation(R"(^\s*("[^"]+"|\w+)\s*=)");
    if (std::regex_search(typed, start, relation) && source.find(source_name(cql::readings_of(start[1]).back()))) {
        std::string condition = cql::rename_columns(typed, source_name);
        const std::vector<cql::Lexeme> lexemes = cql::lex(condition);
        for (const Column& column : key) {
            const auto pins = [&](const auto& a, const auto& b) {
                return a.is_name() && a.text == column.name && b.is("=");
            };
            if (std::ranges::adjacent_find(lexemes, pins) == lexemes.end()) wrong();
        }
        return condition;
    }
    const std::vector<std::string> values = key.size() == 1 ? std::vector{typed} : split_values(typed);
    if (values.size() != key.size()) wrong();
    return join(std::views::zip(key, values), " AND ", [](const auto& pair) {
        const auto& [column, value] = pair;
        return quote_name(column.name) + " = " + literal_for(column.type, value);
    });
}

}  // namespace cqlferry
