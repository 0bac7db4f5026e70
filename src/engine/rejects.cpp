#include "engine/rejects.h"

#include "text/json.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

constexpr int format_version = 1;

Json to_json(const Times& times) {
    return {{"write_time", std::to_underlying(times.written)},
            {"expires", times.expires == never ? Json() : Json(times.expires.time_since_epoch().count())}};
}

Json to_json(const Column& column, Cell value, const Times& times) {
    Json json{{"column", column.name},
              {"value", to_literal(column.type, value)},
              {"hex", value.has_value() ? Json(to_hex(value.bytes())) : Json()}};
    if (!column.in_key()) json.update(to_json(times));
    return json;
}

}  // namespace

std::string format_reject(const Table& table, RowView row, const std::string& reason) {
    Json cells = Json::array();
    for (size_t column = 0; column < row.cells().size(); ++column) {
        const Cell cell = row.cells()[column];
        if (!cell.is_absent()) cells.push_back(to_json(table.columns[column], cell, row.times()));
    }
    for (const Part& part : row.parts()) cells.push_back(to_json(table.columns[part.column], part.value, part.times));
    return to_line({{"version", format_version},
                    {"table", table.full_name()},
                    {"key", describe_key(table, row.cells())},
                    {"reason", reason},
                    {"marker", row.kind() == Row::Kind::regular ? to_json(row.times()) : Json()},
                    {"cells", cells}}) +
           "\n";
}

}  // namespace cqlferry
