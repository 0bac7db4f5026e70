#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"

// Turns messages into a stream of bytes and back: envelopes, protocol 5's frames, and LZ4. It serves either end of a
// connection, and knows no sockets.

namespace cqlferry::cql {

enum class Opcode : uint8_t {
    error = 0x00,
    startup = 0x01,
    ready = 0x02,
    authenticate = 0x03,
    options = 0x05,
    supported = 0x06,
    query = 0x07,
    result = 0x08,
    prepare = 0x09,
    execute = 0x0A,
    register_events = 0x0B,
    event = 0x0C,
    batch = 0x0D,
    auth_challenge = 0x0E,
    auth_response = 0x0F,
    auth_success = 0x10,
};

struct Header {
    static constexpr size_t size = 9;
    static constexpr uint8_t compressed = 0x01;
    static constexpr uint8_t traced = 0x02;
    static constexpr uint8_t has_payload = 0x04;
    static constexpr uint8_t has_warnings = 0x08;

    uint8_t version = 4;
    bool is_response = false;
    uint8_t flags = 0;
    int16_t stream = 0;
    Opcode opcode = Opcode::error;
};

/// The protocol's limit on a message.
constexpr size_t max_body_size = size_t{256} << 20;

/// What the two ends agreed in STARTUP. It applies from the message after READY or AUTHENTICATE.
struct Framing {
    bool frames = false;  ///< Protocol 5
    bool lz4 = false;
};

/// Appends a frame of protocol 5: `payload` with its sizes and checksums. `plain_size` is zero unless it is compressed.
void seal_frame(std::string& to, Framing framing, Bytes payload, uint64_t plain_size, bool self_contained);

class Encoder {
public:
    void set_framing(Framing framing) { framing_ = framing; }

    void add(Header header, Bytes body);
    bool empty() const { return output_.empty() && frame_.empty(); }
    /// Replaces `bytes` with everything added since the last call.
    void take(std::string& bytes);

private:
    void close_frame();
    void append_frame(Bytes payload, bool self_contained);

    Framing framing_;
    std::string frame_;  // Whole envelopes that will share a frame.
    std::string output_;
    std::string scratch_;
};

class Decoder {
public:
    class Receiver {
    public:
        virtual ~Receiver() = default;
        /// Asked before memory is spent on a body. If not, the body is passed over and `receive` is not called.
        virtual bool wants(const Header& header, size_t size) = 0;
        virtual void receive(const Header& header, std::string body) = 0;
    };

    /// May be called from `receive`.
    void set_framing(Framing framing) { framing_ = framing; }

    /// Takes the next bytes of the stream, cut anywhere. Throws if they are corrupt, and is then of no further use.
    void feed(Bytes bytes, Receiver& receiver);

private:
    void feed_frame(Bytes& bytes, Receiver& receiver);
    void feed_envelope(Bytes& bytes, Receiver& receiver);
    void finish_envelope(Receiver& receiver);

    Framing framing_;
    std::string frame_;  // The start of a frame that has not all arrived.
    std::string scratch_;
    std::string head_;  // Likewise of an envelope's header; whole while its body is arriving.
    Header header_;
    std::string body_;
    size_t missing_ = 0;
    bool wanted_ = false;
};

}  // namespace cqlferry::cql
