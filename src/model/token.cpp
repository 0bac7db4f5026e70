#include "model/token.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <limits>

#include "base/error.h"
#include "base/strings.h"
#include "model/type.h"

namespace cqlferry {
namespace {

constexpr __int128 largest = std::numeric_limits<__int128>::max();

uint64_t avalanche(uint64_t h) {
    h = (h ^ h >> 33) * 0xff51afd7ed558ccd;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53;
    return h ^ h >> 33;
}

/// The first half of MurmurHash3 x64 128, as Cassandra computes it: the bytes after the last whole block count as
/// signed, so no library's version fits.
int64_t murmur3(Bytes key) {
    constexpr uint64_t c1 = 0x87c37b91114253d5;
    constexpr uint64_t c2 = 0x4cf5ad432745937f;
    const auto mix_low = [](uint64_t k) { return std::rotl(k * c1, 31) * c2; };
    const auto mix_high = [](uint64_t k) { return std::rotl(k * c2, 33) * c1; };
    uint64_t low = 0;
    uint64_t high = 0;
    Bytes rest = key;
    for (; rest.size() >= 16; rest.remove_prefix(16)) {
        low = (std::rotl(low ^ mix_low(load_little<uint64_t>(rest.data())), 27) + high) * 5 + 0x52dce729;
        high = (std::rotl(high ^ mix_high(load_little<uint64_t>(&rest[8])), 31) + low) * 5 + 0x38495ab5;
    }
    std::array<uint64_t, 2> tail{};
    for (size_t i = 0; i < rest.size(); ++i)
        tail[i / 8] ^= static_cast<uint64_t>(integer_of(rest.substr(i, 1))) << i % 8 * 8;
    low ^= mix_low(tail[0]) ^ key.size();
    high ^= mix_high(tail[1]) ^ key.size();
    low += high;
    high += low;
    return static_cast<int64_t>(avalanche(low) + avalanche(high));
}

/// The absolute value of the key's MD5. One digest in 2^128 gives 2^127, which is taken as one less.
__int128 random_token(Bytes key) {
    static const EVP_MD* const md5 = EVP_MD_fetch(nullptr, "MD5", nullptr);
    std::array<unsigned char, 16> digest{};
    if (!EVP_Digest(key.data(), key.size(), digest.data(), nullptr, md5, nullptr)) fail("OpenSSL offers no MD5");
    const auto number = std::byteswap(std::bit_cast<__int128>(digest));
    return number >= 0 ? number : -std::max(number, -largest);
}

}  // namespace

std::string to_string(Token token) { return fmt::format("{}", token.value); }

std::optional<Token> parse_token(std::string_view text) {
    if (text == "170141183460469231731687303715884105728") return Token{largest};
    return parse_number<__int128>(text).transform([](__int128 value) { return Token{value}; });
}

std::optional<Partitioner> partitioner_named(std::string_view name) {
    if (name.ends_with("Murmur3Partitioner")) return Partitioner::murmur3;
    if (name.ends_with("RandomPartitioner")) return Partitioner::random;
    return std::nullopt;
}

TokenRange whole_ring(Partitioner partitioner) {
    return partitioner == Partitioner::murmur3 ? TokenRange{{INT64_MIN}, {INT64_MAX}} : TokenRange{{-1}, {largest}};
}

Bytes serialize_key(std::span<const Cell> key, std::string& scratch) {
    if (key.size() == 1) return key[0].bytes();
    scratch.clear();
    for (const Cell part : key) {
        scratch += big_endian(static_cast<uint16_t>(part.size()));
        scratch += part.bytes();
        scratch += '\0';
    }
    return scratch;
}

Token token_of(Partitioner partitioner, Bytes serialized_key) {
    if (partitioner == Partitioner::random) return {random_token(serialized_key)};
    const int64_t hash = murmur3(serialized_key);
    return {hash == INT64_MIN ? INT64_MAX : hash};
}

std::string encode_token(Partitioner partitioner, Token token) {
    if (partitioner == Partitioner::murmur3) return big_endian(static_cast<int64_t>(token.value));
    return token.value == largest ? std::string("\0\x80", 2) + std::string(15, '\0') : varint_of(token.value);
}

}  // namespace cqlferry
