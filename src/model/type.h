#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/cell.h"

namespace cqlferry {

/// Numbered as in the protocol, which has no number for vectors.
enum class Kind : uint16_t {
    custom = 0x00,
    ascii = 0x01,
    bigint = 0x02,
    blob = 0x03,
    boolean = 0x04,
    counter = 0x05,
    decimal = 0x06,
    float64 = 0x07,
    float32 = 0x08,
    int32 = 0x09,
    timestamp = 0x0B,
    uuid = 0x0C,
    text = 0x0D,
    varint = 0x0E,
    timeuuid = 0x0F,
    inet = 0x10,
    date = 0x11,
    time = 0x12,
    smallint = 0x13,
    tinyint = 0x14,
    duration = 0x15,
    list = 0x20,
    map = 0x21,
    set = 0x22,
    user = 0x30,
    tuple = 0x31,
    vector = 0xFFFF,
};

/// How deep types may nest.
constexpr int max_type_depth = 64;

struct Type {
    Kind kind = Kind::blob;
    std::vector<Type> parts;          ///< The element; key and value; or the fields.
    std::vector<std::string> fields;  ///< A user type's field names.
    std::string name;                 ///< A user type's name, or a custom type's class.
    size_t dimension = 0;             ///< Of a vector.
    bool frozen = false;

    bool is_collection() const { return kind == Kind::list || kind == Kind::map || kind == Kind::set; }
    /// Whether a column of this type has a cell, with its own times, for each element or field.
    bool is_multi_cell() const { return !frozen && (is_collection() || kind == Kind::user); }
    /// Whether it is a list with a cell for each element, which every write makes anew.
    bool is_multi_cell_list() const { return kind == Kind::list && !frozen; }
    /// Whether this type or one inside it is of that kind.
    bool contains(Kind wanted) const;
    /// The type of the item at that index of `items_of`.
    const Type& item(size_t index) const { return parts[index % parts.size()]; }
};

/// The CQL name of a kind that takes no parameters, and the reverse.
std::string_view name_of(Kind kind);
std::optional<Kind> simple_kind(std::string_view name);

/// The size of every non-empty value of that kind, or 0 if it varies.
size_t width_of(Kind kind);

/// The items of a non-empty collection, tuple, vector or user type. A map's are key, value, key, value.
std::vector<Cell> items_of(const Type& type, Bytes value);

/// A big-endian, two's-complement number of one to eight bytes.
int64_t integer_of(Bytes value);

/// The shortest big-endian, two's-complement form.
std::string varint_of(__int128 number);

}  // namespace cqlferry
