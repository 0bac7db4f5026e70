#include "model/schema.h"

#include <algorithm>

#include "base/strings.h"

namespace cqlferry {

size_t Table::count(Role role) const { return std::ranges::count(columns, role, &Column::role); }

const Column* Table::find(std::string_view column) const {
    const auto found = std::ranges::find(columns, column, &Column::name);
    return found == columns.end() ? nullptr : &*found;
}

bool Table::has_index_on(const std::string& column) const {
    return std::ranges::any_of(indexes, [&](const Index& index) {
        std::string words = " " + index.target + " ";
        std::ranges::replace_if(words, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
        return words.contains(" " + column + " ") || index.target.contains(quoted(column, '"'));
    });
}

int64_t Table::number_option(const std::string& option, int64_t otherwise) const {
    const auto found = options.find(option);
    const auto* literal = found == options.end() ? nullptr : std::get_if<std::string>(&found->second);
    return literal ? parse_number<int64_t>(*literal).value_or(otherwise) : otherwise;
}

const Table* Schema::find(std::string_view table) const {
    const auto found = std::ranges::find(tables, table, &Table::name);
    return found == tables.end() ? nullptr : &*found;
}

}  // namespace cqlferry
