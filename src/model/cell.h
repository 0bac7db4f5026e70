#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace cqlferry {

/// A view of one CQL-encoded value, which may be empty; or a null, which deletes; or nothing at all.
/// `length` is what the protocol sends.
struct Cell {
    const char* data = nullptr;
    int32_t length = -2;

    static Cell of(Bytes bytes) { return {bytes.data(), static_cast<int32_t>(bytes.size())}; }
    static Cell null() { return {nullptr, -1}; }
    static Cell absent() { return {}; }

    bool has_value() const { return length >= 0; }
    bool is_absent() const { return length == -2; }
    size_t size() const { return has_value() ? length : 0; }
    Bytes bytes() const { return {data, size()}; }

    friend bool operator==(Cell a, Cell b) { return a.length == b.length && a.bytes() == b.bytes(); }
};

}  // namespace cqlferry
