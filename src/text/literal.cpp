#include "text/literal.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <format>

#include "base/error.h"
#include "base/strings.h"
#include "model/big_number.h"
#include "model/encoding.h"
#include "text/address.h"

namespace cqlferry {
namespace {

namespace chrono = std::chrono;

std::string hex_literal(Bytes bytes) { return "0x" + to_hex(bytes); }

template <class Float, class Bits>
std::string float_literal(Bytes bytes) {
    const auto number = std::bit_cast<Float>(load_big<Bits>(bytes.data()));
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
    const std::string digits = fmt::format("{}", number);
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string decimal_literal(Bytes bytes) {
    ByteReader in(bytes);
    const int64_t scale = in.number<int32_t>();
    const Digits unscaled = Digits::of(in.rest());
    std::string digits = unscaled.magnitude;
    if (scale < 0 || scale > std::ssize(digits) + 6) return fmt::format("{}E{:+}", unscaled.text(), -scale);
    if (scale >= std::ssize(digits)) digits.insert(0, scale + 1 - digits.size(), '0');
    if (scale > 0) digits.insert(digits.size() - scale, ".");
    return (unscaled.sign < 0 ? "-" : "") + digits;
}

bool has_four_digit_year(chrono::duration<double> since_1970) {
    using namespace chrono;
    return since_1970 >= sys_days(1583y / 1 / 1).time_since_epoch() &&
           since_1970 < sys_days(10000y / 1 / 1).time_since_epoch();
}

std::string timestamp_literal(int64_t number) {
    const chrono::milliseconds time(number);
    return has_four_digit_year(time) ? std::format("'{:%FT%TZ}'", chrono::sys_time(time)) : std::to_string(number);
}

std::string date_literal(uint32_t number) {
    const chrono::days day(int64_t{number} - (int64_t{1} << 31));
    return has_four_digit_year(day) ? std::format("'{:%F}'", chrono::sys_days(day)) : std::to_string(number);
}

std::string time_literal(int64_t number) {
    const chrono::nanoseconds time(number);
    return number >= 0 && time < chrono::days(1) ? std::format("'{:%T}'", time) : std::to_string(number);
}

std::string duration_literal(Bytes bytes) {
    ByteReader in(bytes);
    std::string text;
    bool negative = false;
    for (const char* unit : {"mo", "d", "ns"}) {
        const __int128 count = in.signed_vint();
        negative |= count < 0;
        if (count != 0) text += fmt::format("{}{}", count < 0 ? -count : count, unit);
    }
    return text.empty() ? "0s" : (negative ? "-" : "") + text;
}

std::string uuid_literal(Bytes bytes) {
    std::string text = to_hex(bytes);
    for (const size_t place : {8, 13, 18, 23}) text.insert(place, "-");
    return text;
}

std::string composite_literal(const Type& type, Bytes bytes) {
    const std::vector<Cell> items = items_of(type, bytes);
    std::string text;
    for (size_t i = 0; i < items.size(); ++i) {
        if (i > 0) text += type.kind == Kind::map && i % 2 == 1 ? ": " : ", ";
        if (type.kind == Kind::user) text += quote_name(type.fields[i]) + ": ";
        text += to_literal(type.item(i), items[i]);
    }
    if (type.kind == Kind::tuple) return "(" + text + ")";
    return type.kind == Kind::list || type.kind == Kind::vector ? "[" + text + "]" : "{" + text + "}";
}

std::string literal(const Type& type, Bytes bytes) {
    if (type.kind == Kind::text || type.kind == Kind::ascii) return quote_text(bytes);
    const size_t width = width_of(type.kind);
    if (bytes.empty() || (width && bytes.size() != width)) return hex_literal(bytes);
    if (!type.parts.empty()) return composite_literal(type, bytes);
    switch (type.kind) {
        case Kind::tinyint:
        case Kind::smallint:
        case Kind::int32:
        case Kind::bigint:
        case Kind::counter: return std::to_string(integer_of(bytes));
        case Kind::boolean: return bytes[0] ? "true" : "false";
        case Kind::varint: return Digits::of(bytes).text();
        case Kind::decimal: return decimal_literal(bytes);
        case Kind::float32: return float_literal<float, uint32_t>(bytes);
        case Kind::float64: return float_literal<double, uint64_t>(bytes);
        case Kind::timestamp: return timestamp_literal(integer_of(bytes));
        case Kind::date: return date_literal(load_big<uint32_t>(bytes.data()));
        case Kind::time: return time_literal(integer_of(bytes));
        case Kind::duration: return duration_literal(bytes);
        case Kind::uuid:
        case Kind::timeuuid: return uuid_literal(bytes);
        case Kind::inet: return quote_text(address_text(bytes));
        default: return hex_literal(bytes);
    }
}

}  // namespace

std::string quote_name(std::string_view name) { return quoted(name, '"'); }
std::string quote_text(std::string_view text) { return quoted(text, '\''); }

std::string to_literal(const Type& type, Cell value) {
    if (!value.has_value()) return "null";
    try {
        return literal(type, value.bytes());
    } catch (const Error&) {
        return hex_literal(value.bytes());
    }
}

std::string describe_key(const Table& table, std::span<const Cell> cells) {
    std::string text;
    for (size_t i = 0; i < cells.size() && table.columns[i].in_key() && cells[i].has_value(); ++i) {
        const Column& column = table.columns[i];
        text.append(i > 0 ? " AND " : "").append(column.name).append(" = ") += to_literal(column.type, cells[i]);
    }
    return text;
}

}  // namespace cqlferry
