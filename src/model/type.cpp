#include "model/type.h"

#include <algorithm>
#include <array>

#include "model/encoding.h"

namespace cqlferry {
namespace {

struct Simple {
    Kind kind;
    std::string_view name;
    size_t width;
};

constexpr auto simple_types = std::to_array<Simple>({
    {Kind::ascii, "ascii", 0},         {Kind::bigint, "bigint", 8},   {Kind::blob, "blob", 0},
    {Kind::boolean, "boolean", 1},     {Kind::counter, "counter", 8}, {Kind::decimal, "decimal", 0},
    {Kind::float64, "double", 8},      {Kind::float32, "float", 4},   {Kind::int32, "int", 4},
    {Kind::timestamp, "timestamp", 8}, {Kind::uuid, "uuid", 16},      {Kind::text, "text", 0},
    {Kind::text, "varchar", 0},        {Kind::varint, "varint", 0},   {Kind::timeuuid, "timeuuid", 16},
    {Kind::inet, "inet", 0},           {Kind::date, "date", 4},       {Kind::time, "time", 8},
    {Kind::smallint, "smallint", 2},   {Kind::tinyint, "tinyint", 1}, {Kind::duration, "duration", 0},
});

/// The size of a vector's element if it is stored without a length, or 0. Servers count four kinds of one size as
/// varying.
size_t packed_width(const Type& type) {
    switch (type.kind) {
        case Kind::vector: return type.dimension * packed_width(type.parts[0]);
        case Kind::tinyint:
        case Kind::smallint:
        case Kind::date:
        case Kind::time: return 0;
        default: return width_of(type.kind);
    }
}

}  // namespace

bool Type::contains(Kind wanted) const {
    return kind == wanted || std::ranges::any_of(parts, [&](const Type& part) { return part.contains(wanted); });
}

std::string_view name_of(Kind kind) {
    const auto* found = std::ranges::find(simple_types, kind, &Simple::kind);
    return found == simple_types.end() ? "" : found->name;
}

std::optional<Kind> simple_kind(std::string_view name) {
    const auto* found = std::ranges::find(simple_types, name, &Simple::name);
    return found == simple_types.end() ? std::nullopt : std::optional(found->kind);
}

size_t width_of(Kind kind) {
    const auto* found = std::ranges::find(simple_types, kind, &Simple::kind);
    return found == simple_types.end() ? 0 : found->width;
}

std::vector<Cell> items_of(const Type& type, Bytes value) {
    ByteReader in(value);
    std::vector<Cell> items;
    if (type.kind == Kind::vector) {
        const size_t width = packed_width(type.parts[0]);
        while (items.size() < type.dimension) items.push_back(Cell::of(in.take(width ? width : in.unsigned_vint())));
    } else if (type.is_collection()) {
        items.resize(in.count() * type.parts.size());
        for (Cell& item : items) item = in.cell();
    } else {
        // A value that was written before its type gained a field ends early.
        while (!in.done() && items.size() < type.parts.size()) items.push_back(in.cell());
    }
    return items;
}

int64_t integer_of(Bytes value) {
    uint64_t number = value.empty() || static_cast<int8_t>(value[0]) >= 0 ? 0 : ~uint64_t{0};
    for (const unsigned char byte : value) number = number << 8 | byte;
    return static_cast<int64_t>(number);
}

std::string varint_of(__int128 number) {
    std::string bytes(1, static_cast<char>(number));
    while (number < -128 || number > 127) bytes.insert(0, 1, static_cast<char>(number >>= 8));
    return bytes;
}

}  // namespace cqlferry
