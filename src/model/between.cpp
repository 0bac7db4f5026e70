#include "model/between.h"

#include <boost/locale/encoding_utf.hpp>
#include <numeric>

#include "model/order.h"

namespace cqlferry {
namespace {

using Bound = std::optional<std::string>;
using Rank = unsigned __int128;

constexpr Rank ones(size_t bits) { return ~Rank{0} >> (128 - bits); }

Rank unsigned_of(Bytes bytes) {
    Rank number = 0;
    for (const unsigned char byte : bytes) number = number << 8 | byte;
    return number;
}

std::string bytes_of(Rank number, size_t width) { return big_endian(number).substr(16 - width); }

/// Numbers the values of a kind in their order, from 0 to `last`. Varints and decimals are covered as far as they are
/// whole numbers of 64 bits, with decimals counted in millionths.
class Ranking {
public:
    explicit Ranking(Kind kind) : kind_(kind), width_(width_of(kind) ? width_of(kind) : 8) {}

    Rank last() const { return kind_ == Kind::boolean ? 1 : ones(kind_ == Kind::timeuuid ? 124 : 8 * width_); }

    Rank rank(Bytes value) const {
        const Rank bits = unsigned_of(value);
        switch (kind_) {
            case Kind::boolean:
            case Kind::date:
            case Kind::time: return bits;
            case Kind::float32:
            case Kind::float64: return bits & sign() ? ~bits & last() : bits | sign();
            case Kind::timeuuid: return Rank{time_of_uuid(value)} << 64 | (static_cast<uint64_t>(bits) ^ signed_bytes);
            case Kind::uuid: {
                const Rank version = bits >> 76 & 0xF;
                const Rank high = version == 1 ? time_of_uuid(value) : bits >> 80 << 12 | (bits >> 64 & 0xFFF);
                return version << 124 | high << 64 | static_cast<uint64_t>(bits);
            }
            case Kind::decimal: value.remove_prefix(std::min<size_t>(4, value.size())); [[fallthrough]];
            default: return (static_cast<Rank>(integer_of(value)) + sign()) & last();
        }
    }

    std::string value(Rank rank) const {
        const Rank high = rank >> 64 & ones(60);
        const auto low = static_cast<uint64_t>(rank);
        switch (kind_) {
            case Kind::boolean:
            case Kind::date:
            case Kind::time: return bytes_of(rank, width_);
            case Kind::float32:
            case Kind::float64: return bytes_of(rank & sign() ? rank ^ sign() : ~rank, width_);
            case Kind::timeuuid: return time_uuid(high, low ^ signed_bytes);
            case Kind::uuid:
                if (rank >> 124 == 1) return time_uuid(high, low);
                return big_endian(high >> 12 << 80 | rank >> 124 << 76 | (high & 0xFFF) << 64 | low);
            case Kind::varint: return varint_of(static_cast<__int128>(rank - sign()));
            case Kind::decimal: return big_endian<int32_t>(6) + varint_of(static_cast<__int128>(rank - sign()));
            default: return bytes_of(rank ^ sign(), width_);
        }
    }

private:
    static constexpr uint64_t signed_bytes = 0x8080808080808080;

    Rank sign() const { return Rank{1} << (8 * width_ - 1); }

    static std::string time_uuid(Rank time, uint64_t rest) {
        return big_endian((time & ones(32)) << 96 | (time >> 32 & 0xFFFF) << 80 | (time >> 48 | 0x1000) << 64 | rest);
    }

    Kind kind_;
    size_t width_;
};

Bound ranked_between(Kind kind, const Bound& low, const Bound& high) {
    const Ranking ranking(kind);
    if ((low && ranking.rank(*low) == ranking.last()) || (high && ranking.rank(*high) == 0)) return std::nullopt;
    const Rank first = low ? ranking.rank(*low) + 1 : 0;
    const Rank last = high ? ranking.rank(*high) - 1 : ranking.last();
    return first > last ? Bound() : ranking.value(std::midpoint(first, last));
}

/// A short string of digits up to `top` that sorts between two others.
std::u32string digits_between(const std::u32string& low, std::optional<std::u32string> high, char32_t top) {
    std::u32string result;
    for (size_t i = 0;; ++i) {
        const int64_t below = i < low.size() ? int64_t{low[i]} : -1;
        const int64_t above = high && i < high->size() ? (*high)[i] : int64_t{top} + 1;
        if (above - below > 1) {
            // Most text is ASCII, so settle that first.
            int64_t digit = below < 0x7F && above > 0x100 ? 0x7F : std::midpoint(below, above);
            if (digit >= 0xD800 && digit < 0xE000) digit = below < 0xD7FF ? 0xD7FF : 0xE000;
            if (digit < above) return result + static_cast<char32_t>(digit);
        }
        if (below < 0) return result + static_cast<char32_t>(above);
        result += static_cast<char32_t>(below);
        if (below != above) high.reset();
    }
}

Bound string_between(Kind kind, const Bound& low, const Bound& high) {
    using boost::locale::conv::utf_to_utf;
    const auto digits = [&](const std::string& bytes) {
        if (kind == Kind::text) return utf_to_utf<char32_t>(bytes);
        std::u32string result;
        for (const unsigned char byte : bytes) result += byte;
        return result;
    };
    const char32_t top = kind == Kind::text ? 0x10FFFF : kind == Kind::ascii ? 0x7F : 0xFF;
    const std::u32string middle = digits_between(digits(low.value_or("")), high.transform(digits), top);
    return kind == Kind::text ? utf_to_utf<char>(middle) : std::string(middle.begin(), middle.end());
}

}  // namespace

Bound value_between(const Type& type, const Bound& low, const Bound& high) {
    const Kind kind = type.kind;
    Bound middle;
    if (kind == Kind::text || kind == Kind::ascii || kind == Kind::blob) {
        middle = string_between(kind, low, high);
    } else if (width_of(kind) || kind == Kind::varint || kind == Kind::decimal) {
        middle = ranked_between(kind, low, high);
    }
    const auto before = [&](const Bound& a, const Bound& b) {
        return !a || !b || compare(type, Cell::of(*a), Cell::of(*b)) < 0;
    };
    return before(low, middle) && before(middle, high) ? middle : std::nullopt;
}

}  // namespace cqlferry
