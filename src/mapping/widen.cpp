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

/// From the other kind of float, or from an integer of which the last eight bytes count.
std::string convert(Bytes value, Kind to) {
    const int64_t number = integer_of(value);
    switch (to) {
        case Kind::varint: return varint_of(number);
        case Kind::float64:
            return big_endian(std::bit_cast<int64_t>(double{std::bit_cast<float>(static_cast<int32_t>(number))}));
        case Kind::float32:
            return big_endian(std::bit_cast<int32_t>(static_cast<float>(std::bit_cast<double>(number))));
        default: return big_endian(number).substr(8 - width_of(to));
    }
}

/// Of a value that is valid as `text` for `ascii`, or as `uuid` for `timeuuid`.
bool can_hold(const Type& type, Cell value) {
    if (value.length <= 0) return true;
    if (type.kind == Kind::ascii) return std::ranges::none_of(value.bytes(), [](char c) { return c & 0x80; });
    if (type.kind == Kind::timeuuid) return (value.data[6] & 0xF0) == 0x10;
    if (type.parts.empty()) return true;
    size_t index = 0;
    return std::ranges::all_of(items_of(type, value.bytes()),
                               [&](Cell item) { return can_hold(type.item(index++), item); });
}

void widen(Cell& cell, Kind to, Batch& batch) {
    if (cell.length > 0) cell = batch.keep(convert(cell.bytes(), to));
}

}  // namespace

Widening Widening::fit(Table& table, const Table& existing, std::vector<std::string>& differences) {
    Widening widening;
    for (size_t i = 0; i < table.columns.size(); ++i) {
        Type& type = table.columns[i].type;
        const Column* other = existing.find(table.columns[i].name);
        if (table.columns[i].in_key() && (type.contains(Kind::ascii) || type.kind == Kind::timeuuid))
            widening.choosy_keys_[i] = type;
        if (!other || !is_wider(other->type.kind, type.kind)) continue;
        differences.push_back(fmt::format("column {}.{} is {} on the target, which holds the source's {}",
                                          table.full_name(), other->name, name_of(other->type.kind),
                                          name_of(type.kind)));
        widening.columns_[i] = {std::exchange(type.kind, other->type.kind), other->type.kind};
    }
    return widening;
}

void Widening::operator()(Batch& batch) const {
    for (const auto& [column, change] : columns_) {
        if (column >= batch.width()) break;  // It has only keys.
        const Kind kind = change.to;
        for (size_t row = 0; row < batch.size(); ++row) widen(batch.cells(row)[column], kind, batch);
        for (Part& part : batch.all_parts()) {
            if (part.column == column) widen(part.value, kind, batch);
        }
    }
}

std::optional<Key> Widening::undo(const Key& key) const {
    if (choosy_keys_.empty() && columns_.empty()) return key;
    std::vector<Cell> cells = key.cells();
    for (const auto& [column, type] : choosy_keys_) {
        if (!can_hold(type, cells[column])) return std::nullopt;
    }
    Batch narrowed;
    for (const auto& [column, change] : columns_) {
        if (column >= cells.size() || cells[column].length <= 0) continue;
        const Cell narrow = narrowed.keep(convert(cells[column].bytes(), change.from));
        if (convert(narrow.bytes(), change.to) != std::exchange(cells[column], narrow).bytes()) return std::nullopt;
    }
    return Key(cells);
}

}  // namespace cqlferry
