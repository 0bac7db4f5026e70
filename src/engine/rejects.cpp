#include "engine/rejects.h"

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

using Json = nlohmann::ordered_json;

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

std::string format_rejects(const Table& table, const Batch& batch, std::span<const Rejection> rejections) {
    std::string lines;
    for (const auto& [index, reason] : rejections) {
        const Row& row = batch.row(index);
        Json cells = Json::array();
        for (size_t column = 0; column < batch.width(); ++column) {
            const Cell cell = batch.cells(index)[column];
            if (!cell.is_absent()) cells.push_back(to_json(table.columns[column], cell, row.times));
        }
        for (const Part& part : batch.parts(index)) {
            cells.push_back(to_json(table.columns[part.column], part.value, part.times));
        }
        const Json line{{"version", format_version},
                        {"table", table.full_name()},
                        {"key", describe_key(table, batch.cells(index))},
                        {"reason", reason},
                        {"marker", row.kind == Row::Kind::regular ? to_json(row.times) : Json()},
                        {"cells", cells}};
        lines += line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
    }
    return lines;
}

uint64_t append_rejects(const std::filesystem::path& file, Bytes lines) {
    File out(file);
    out.append(lines);
    out.sync();
    return std::filesystem::file_size(file);
}

void rewind_rejects(const std::filesystem::path& file, uint64_t size) {
    if (size == 0) {
        std::filesystem::remove(file);
    } else if (std::filesystem::exists(file) && std::filesystem::file_size(file) > size) {
        std::filesystem::resize_file(file, size);
    }
}

}  // namespace cqlferry
