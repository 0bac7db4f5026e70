#include "cql/wire/framing.h"

#include <libdeflate.h>
#include <lz4.h>

#include <array>
#include <utility>

#include "base/error.h"
#include "model/encoding.h"

namespace cqlferry::cql {
namespace {

constexpr size_t max_payload = (1 << 17) - 1;
constexpr size_t header_crc_size = 3;
constexpr size_t payload_crc_size = 4;

size_t frame_fields_size(Framing framing) { return framing.lz4 ? 5 : 3; }

uint32_t crc24(uint64_t fields, size_t size) {
    uint32_t crc = 0x875060;
    for (; size > 0; --size, fields >>= 8) {
        crc ^= (fields & 0xFF) << 16;
        for (int bit = 0; bit < 8; ++bit) crc = crc & 0x800000 ? crc << 1 ^ 0x1974F0B : crc << 1;
    }
    return crc;
}

uint32_t crc32(Bytes payload) {
    static const uint32_t start = libdeflate_crc32(0, "\xFA\x2D\x55\xCA", 4);
    return payload.empty() ? start : libdeflate_crc32(start, payload.data(), payload.size());
}

void append_little(std::string& to, uint64_t number, size_t size) {
    to.append(std::bit_cast<std::array<char, 8>>(number).data(), size);
}

uint64_t read_little(Bytes bytes) {
    uint64_t number = 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
}

void append_compressed(std::string& to, Bytes plain) {
    const size_t start = to.size();
    const int room = LZ4_compressBound(static_cast<int>(plain.size()));
    to.resize_and_overwrite(start + room, [&](char* data, size_t) {
        return start + LZ4_compress_default(plain.data(), data + start, static_cast<int>(plain.size()), room);
    });
}

void decompress(Bytes compressed, size_t size, std::string& to) {
    int written = 0;
    to.resize_and_overwrite(size, [&](char* data, size_t) {
        written =
            LZ4_decompress_safe(compressed.data(), data, static_cast<int>(compressed.size()), static_cast<int>(size));
        return std::max(written, 0);
    });
    if (std::cmp_not_equal(written, size)) fail("corrupt LZ4 data");
}

void append_header(std::string& to, const Header& header, size_t body_size) {
    std::array<char, Header::size> bytes{static_cast<char>(header.version | (header.is_response ? 0x80 : 0)),
                                         static_cast<char>(header.flags)};
    store_big(&bytes[2], header.stream);
    bytes[4] = static_cast<char>(header.opcode);
    store_big(&bytes[5], static_cast<uint32_t>(body_size));
    to.append(bytes.data(), bytes.size());
}

size_t checked_body_size(size_t size) {
    if (size > max_body_size) fail("a message of {} bytes is over the protocol's limit", size);
    return size;
}

/// Moves bytes to `partial` until it has `size` of them, and says whether it does.
bool fill(std::string& partial, size_t size, Bytes& bytes) {
    const size_t taken = std::min(bytes.size(), size - std::min(size, partial.size()));
    partial.append(bytes.substr(0, taken));
    bytes.remove_prefix(taken);
    return partial.size() >= size;
}

}  // namespace

void seal_frame(std::string& to, Framing framing, Bytes payload, uint64_t plain_size, bool self_contained) {
    const uint64_t fields = payload.size() | plain_size << 17 | uint64_t{self_contained} << (framing.lz4 ? 34 : 17);
    append_little(to, fields, frame_fields_size(framing));
    append_little(to, crc24(fields, frame_fields_size(framing)), header_crc_size);
    to += payload;
    append_little(to, crc32(payload), payload_crc_size);
}

void Encoder::add(Header header, Bytes body) {
    if (!framing_.frames) {
        if (framing_.lz4 && !body.empty()) {
            header.flags |= Header::compressed;
            scratch_ = big_endian(static_cast<uint32_t>(body.size()));
            append_compressed(scratch_, body);
            body = scratch_;
        }
        append_header(output_, header, body.size());
        output_ += body;
        return;
    }
    if (frame_.size() + Header::size + body.size() > max_payload) close_frame();
    append_header(frame_, header, body.size());
    if (fill(frame_, max_payload, body) && !body.empty()) {
        append_frame(frame_, false);
        frame_.clear();
        for (size_t at = 0; at < body.size(); at += max_payload) append_frame(body.substr(at, max_payload), false);
    }
}

void Encoder::take(std::string& bytes) {
    close_frame();
    bytes.clear();
    bytes.swap(output_);
}

void Encoder::close_frame() {
    if (!frame_.empty()) append_frame(frame_, true);
    frame_.clear();
}

void Encoder::append_frame(Bytes payload, bool self_contained) {
    uint64_t plain_size = 0;
    if (framing_.lz4) {
        scratch_.clear();
        append_compressed(scratch_, payload);
        if (scratch_.size() < payload.size()) plain_size = std::exchange(payload, scratch_).size();
    }
    seal_frame(output_, framing_, payload, plain_size, self_contained);
}

void Decoder::feed(Bytes bytes, Receiver& receiver) {
    while (!bytes.empty()) framing_.frames ? feed_frame(bytes, receiver) : feed_envelope(bytes, receiver);
}

void Decoder::feed_frame(Bytes& bytes, Receiver& receiver) {
    const size_t fields_size = frame_fields_size(framing_);
    const size_t head_size = fields_size + header_crc_size;
    if (!fill(frame_, head_size, bytes)) return;
    const uint64_t fields = read_little(Bytes(frame_).substr(0, fields_size));
    if (read_little(Bytes(frame_).substr(fields_size, header_crc_size)) != crc24(fields, fields_size)) {
        fail("a frame's header fails its checksum");
    }
    const size_t size = fields & max_payload;
    Bytes rest = bytes.substr(0, size + payload_crc_size);
    if (frame_.size() == head_size && rest.size() == size + payload_crc_size) {
        bytes.remove_prefix(rest.size());
    } else if (fill(frame_, head_size + size + payload_crc_size, bytes)) {
        rest = Bytes(frame_).substr(head_size);
    } else {
        return;
    }
    Bytes payload = rest.substr(0, size);
    if (read_little(rest.substr(size)) != crc32(payload)) fail("a frame fails its checksum");
    if (const size_t plain_size = framing_.lz4 ? fields >> 17 & max_payload : 0) {
        decompress(payload, plain_size, scratch_);
        payload = scratch_;
    }
    while (!payload.empty()) feed_envelope(payload, receiver);
    frame_.clear();
}

void Decoder::feed_envelope(Bytes& bytes, Receiver& receiver) {
    if (head_.size() < Header::size) {
        if (!fill(head_, Header::size, bytes)) return;
        ByteReader in(head_);
        const auto version = in.number<uint8_t>();
        header_ = {static_cast<uint8_t>(version & 0x7F), version >= 0x80, in.number<uint8_t>(), in.number<int16_t>(),
                   Opcode{in.number<uint8_t>()}};
        if (header_.version < 3 || header_.version > 6) fail("the other end does not speak the CQL protocol");
        if (framing_.frames) header_.flags &= ~Header::compressed;
        missing_ = checked_body_size(in.number<uint32_t>());
        wanted_ = receiver.wants(header_, missing_);
        if (wanted_) body_.reserve(missing_);
    }
    const Bytes arrived = bytes.substr(0, missing_);
    if (wanted_) body_ += arrived;
    bytes.remove_prefix(arrived.size());
    missing_ -= arrived.size();
    if (missing_ == 0) finish_envelope(receiver);
}

void Decoder::finish_envelope(Receiver& receiver) {
    head_.clear();
    std::string body = std::exchange(body_, {});
    if (!wanted_) return;
    if (header_.flags & Header::compressed) {
        ByteReader in(body);
        const size_t size = checked_body_size(in.number<uint32_t>());
        if (!receiver.wants(header_, size)) return;
        std::string plain;
        decompress(in.rest(), size, plain);
        body = std::move(plain);
    }
    receiver.receive(header_, std::move(body));
}

}  // namespace cqlferry::cql
