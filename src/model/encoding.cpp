#include "model/encoding.h"

#include "base/error.h"

namespace cqlferry {

uint64_t ByteReader::unsigned_vint() {
    const auto first = number<uint8_t>();
    const int extra = std::countl_one(first);
    uint64_t value = first & (0xFFU >> extra);
    for (const unsigned char byte : take(extra)) value = value << 8 | byte;
    return value;
}

int64_t ByteReader::signed_vint() {
    const uint64_t zigzag = unsigned_vint();
    return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
}

void ByteWriter::grow(size_t size) { buffer_.resize(std::max(size_ + size + 64, buffer_.size() * 3 / 2)); }

void ByteReader::ended_early() { fail("malformed CQL data: it ends in the middle of a value"); }

}  // namespace cqlferry
