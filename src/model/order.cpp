#include "model/order.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "model/big_number.h"

namespace cqlferry {
namespace {

std::weak_ordering compare_varints(Bytes a, Bytes b) {
    const auto rank = [](Bytes bytes) {
        const bool negative = static_cast<int8_t>(bytes[0]) < 0;
        bytes.remove_prefix(std::min(bytes.find_first_not_of(negative ? '\xFF' : '\0'), bytes.size()));
        return std::pair(negative ? -std::ssize(bytes) - 1 : std::ssize(bytes), bytes);
    };
    return rank(a) <=> rank(b);
}

std::weak_ordering compare_decimals(Bytes a, Bytes b) {
    const Digits x = Digits::of(a.substr(4));
    const Digits y = Digits::of(b.substr(4));
    if (x.sign != y.sign || x.sign == 0) return x.sign <=> y.sign;
    // Where the first digit stands, then the digits without the zeros at their end.
    const auto size = [](Bytes digits, Bytes decimal) {
        return std::pair(std::ssize(digits) - load_big<int32_t>(decimal.data()),
                         digits.substr(0, digits.find_last_not_of('0') + 1));
    };
    return x.sign > 0 ? size(x.magnitude, a) <=> size(y.magnitude, b) : size(y.magnitude, b) <=> size(x.magnitude, a);
}

/// As Java orders them: -0 before 0, and every NaN last.
template <class Float, class Bits>
std::weak_ordering compare_floats(Bytes a, Bytes b) {
    const auto x = std::bit_cast<Float>(load_big<Bits>(a.data()));
    const auto y = std::bit_cast<Float>(load_big<Bits>(b.data()));
    if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
    return std::strong_order(x, y);
}

std::weak_ordering compare_timeuuids(Bytes a, Bytes b) {
    // After the time, each byte counts as signed.
    const auto rest = [](Bytes uuid) { return load_big<uint64_t>(&uuid[8]) ^ 0x8080808080808080; };
    return std::pair(time_of_uuid(a), rest(a)) <=> std::pair(time_of_uuid(b), rest(b));
}

std::weak_ordering compare_uuids(Bytes a, Bytes b) {
    const auto rank = [](Bytes uuid) {
        const int version = static_cast<uint8_t>(uuid[6]) >> 4;
        return std::tuple(version, version == 1 ? time_of_uuid(uuid) : 0, uuid);
    };
    return rank(a) <=> rank(b);
}

std::weak_ordering compare_items(const Type& type, Bytes a, Bytes b) {
    std::vector<Cell> x = items_of(type, a);
    std::vector<Cell> y = items_of(type, b);
    if (type.kind == Kind::tuple || type.kind == Kind::user) {
        x.resize(type.parts.size(), Cell::null());
        y.resize(type.parts.size(), Cell::null());
    }
    for (size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
        if (const auto order = compare(type.item(i), x[i], y[i]); order != 0) return order;
    }
    return x.size() <=> y.size();
}

}  // namespace

uint64_t time_of_uuid(Bytes uuid) {
    return uint64_t{load_big<uint16_t>(&uuid[6]) & 0x0FFFU} << 48 | uint64_t{load_big<uint16_t>(&uuid[4])} << 32 |
           load_big<uint32_t>(uuid.data());
}

std::weak_ordering compare(const Type& type, Cell a, Cell b) {
    if (a.length <= 0 || b.length <= 0) return a.length <=> b.length;
    const Bytes x = a.bytes();
    const Bytes y = b.bytes();
    if (!type.parts.empty()) return compare_items(type, x, y);
    // Values of the wrong size can be stored by tools that skip validation.
    if (const size_t width = width_of(type.kind); width && (x.size() != width || y.size() != width)) return x <=> y;
    switch (type.kind) {
        case Kind::tinyint:
        case Kind::smallint:
        case Kind::int32:
        case Kind::bigint:
        case Kind::timestamp: return integer_of(x) <=> integer_of(y);
        case Kind::boolean: return (x[0] != 0) <=> (y[0] != 0);
        case Kind::varint: return compare_varints(x, y);
        case Kind::decimal: return x.size() < 4 || y.size() < 4 ? x <=> y : compare_decimals(x, y);
        case Kind::float32: return compare_floats<float, uint32_t>(x, y);
        case Kind::float64: return compare_floats<double, uint64_t>(x, y);
        case Kind::timeuuid: return compare_timeuuids(x, y);
        case Kind::uuid: return compare_uuids(x, y);
        default: return x <=> y;
    }
}

}  // namespace cqlferry
