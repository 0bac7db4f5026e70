#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace cqlferry {

/// A view of binary data. `std::string` is the owning form.
using Bytes = std::string_view;

static_assert(std::endian::native == std::endian::little);

template <std::integral T>
T load_little(const char* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <std::integral T>
T load_big(const char* from) {
    return std::byteswap(load_little<T>(from));
}

template <std::integral T>
void store_big(char* to, T value) {
    value = std::byteswap(value);
    std::memcpy(to, &value, sizeof value);
}

template <std::integral T>
std::string big_endian(T value) {
    std::string bytes(sizeof value, '\0');
    store_big(bytes.data(), value);
    return bytes;
}

std::string to_hex(Bytes bytes);
/// Throws on anything but pairs of hex digits.
std::string from_hex(std::string_view hex);

}  // namespace cqlferry
