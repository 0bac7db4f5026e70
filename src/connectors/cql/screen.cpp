#include "connectors/cql/screen.h"

#include <fmt/format.h>

#include <algorithm>

namespace cqlferry::cql {
namespace {

/// Cassandra decodes the elements of a bound list, and an empty number, UUID or address becomes a null.
bool spoils_empty_elements(const Type& type) {
    if (type.kind != Kind::list || !type.parts[0].parts.empty()) return false;
    const Kind element = type.parts[0].kind;
    return element != Kind::ascii && element != Kind::text && element != Kind::blob;
}

}  // namespace

Screen::Screen(const Table& table, const ColumnDrops& drops, bool is_scylla) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
        const Column& column = table.columns[i];
        Watched watched{&column, std::nullopt, !is_scylla && spoils_empty_elements(column.type)};
        if (drops.contains(column.name)) watched.dropped_at = drops.at(column.name);
        if (watched.dropped_at || watched.spoils_empty_elements) watched_.emplace(i, watched);
    }
}

std::optional<std::string> Screen::objection(const Batch& batch, size_t row) const {
    for (const auto& [column, watched] : watched_) {
        if (auto why = watched.objection(batch.cells(row)[column], batch.row(row).times.written)) return why;
        for (const Part& part : batch.parts(row)) {
            if (part.column != column) continue;
            if (auto why = watched.objection(part.value, part.times.written)) return why;
        }
    }
    return std::nullopt;
}

std::optional<std::string> Screen::Watched::objection(Cell value, WriteTime written) const {
    if (!value.has_value()) return std::nullopt;
    if (dropped_at && written <= *dropped_at) {
        return fmt::format("column {} was once dropped on the target, and hides older values; recreate the table",
                           column->name);
    }
    if (spoils_empty_elements && value.length > 0 &&
        std::ranges::contains(items_of(column->type, value.bytes()), 0, &Cell::length)) {
        return fmt::format("list {} has an empty element, which Cassandra would turn into a null", column->name);
    }
    return std::nullopt;
}

}  // namespace cqlferry::cql
