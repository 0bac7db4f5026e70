#include "mapping/widen.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace cqlferry {
namespace {

bool is_wider(Kind to, Kind from) {
    constexpr std::array integers{Kind::tinyint, Kind::smallint, Kind::int32, Kind::bigint, Kind::varint};
    const auto* wide = std::ranges::find(integers, to);
    return (wide != integers.end() && std::ranges::find(integers, from) < wide) ||
           (to == Kind::float64 && from == Kind::float32);
}

void widen(Cell& cell, Kind to, Batch& batch) {
    if (cell.length <= 0) return;
    const int64_t number = integer_of(cell.bytes());
    if (to == Kind::varint) {
        cell = batch.keep(varint_of(number));
    } else if (to == Kind::float64) {
        cell =
            batch.keep(big_endian(std::bit_cast<int64_t>(double{std::bit_cast<float>(static_cast<int32_t>(number))})));
    } else {
        cell = batch.keep(big_endian(number).substr(8 - width_of(to)));
    }
}

}  // namespace

Widening Widening::fit(Table& table, const Table& existing, std::vector<std::string>& differences) {
    Widening widening;
    for (size_t i = 0; i < table.columns.size(); ++i) {
        Type& type = table.columns[i].type;
        const Column* other = existing.find(table.columns[i].name);
        if (!other || !is_wider(other->type.kind, type.kind)) continue;
        differences.push_back(fmt::format("column {}.{} is {} on the target, which holds the source's {}",
                                          table.full_name(), other->name, name_of(other->type.kind),
                                          name_of(type.kind)));
        widening.columns_[i] = type.kind = other->type.kind;
    }
    return widening;
}

void Widening::operator()(Batch& batch) const {
    for (const auto& [column, kind] : columns_) {
        for (size_t row = 0; row < batch.size(); ++row) widen(batch.cells(row)[column], kind, batch);
        for (Part& part : batch.all_parts()) {
            if (part.column == column) widen(part.value, kind, batch);
        }
    }
}

}  // namespace cqlferry
