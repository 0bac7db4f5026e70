#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "model/cell.h"

namespace cqlferry {

/// Takes CQL's primitive encodings off the front of some bytes. Throws if they end early.
class ByteReader {
public:
    explicit ByteReader(Bytes bytes) : rest_(bytes) {}

    Bytes rest() const { return rest_; }
    bool done() const { return rest_.empty(); }

    Bytes take(size_t size) {
        if (size > rest_.size()) [[unlikely]]
            ended_early();
        const Bytes taken(rest_.data(), size);
        rest_.remove_prefix(size);
        return taken;
    }

    template <std::integral T>
    T number() {
        return load_big<T>(take(sizeof(T)).data());
    }

    /// A number of items that follow, each of at least one byte.
    size_t count() {
        const size_t count = number<uint32_t>();
        if (count > rest_.size()) ended_early();
        return count;
    }

    Bytes string() { return take(number<uint16_t>()); }

    Cell cell() {
        const auto length = number<int32_t>();
        if (length >= 0) return {take(length).data(), length};
        return length == -2 ? Cell::absent() : Cell::null();
    }

    uint64_t unsigned_vint();
    int64_t signed_vint();

private:
    [[noreturn]] static void ended_early();

    Bytes rest_;
};

/// Builds CQL's primitive encodings.
class ByteWriter {
public:
    size_t size() const { return size_; }
    Bytes bytes() const { return {buffer_.data(), size_}; }
    void clear() { size_ = 0; }

    /// Adds `size` bytes for the caller to fill. The pointer holds until the next call.
    char* extend(size_t size) {
        if (size_ + size > buffer_.size()) [[unlikely]]
            grow(size);
        size_ += size;
        return buffer_.data() + size_ - size;
    }

    ByteWriter& raw(Bytes bytes) {
        std::ranges::copy(bytes, extend(bytes.size()));
        return *this;
    }

    template <std::integral T>
    ByteWriter& number(T value) {
        store_big(extend(sizeof value), value);
        return *this;
    }

    /// Overwrites a number that was written at `offset`.
    template <std::integral T>
    void patch(size_t offset, T value) {
        store_big(buffer_.data() + offset, value);
    }

    ByteWriter& string(Bytes text) { return number(static_cast<uint16_t>(text.size())).raw(text); }

    ByteWriter& cell(Cell cell) {
        char* to = extend(4 + cell.size());
        store_big(to, cell.length);
        if (cell.length > 0) std::memcpy(to + 4, cell.data, cell.size());
        return *this;
    }

    template <std::integral T>
    ByteWriter& number_cell(T value) {
        return number<int32_t>(sizeof value).number(value);
    }

    /// Hands over the bytes and starts afresh.
    std::string release() {
        buffer_.resize(std::exchange(size_, 0));
        return std::exchange(buffer_, {});
    }

private:
    void grow(size_t size);

    std::string buffer_;
    size_t size_ = 0;
};

}  // namespace cqlferry
