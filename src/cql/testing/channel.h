#pragma once

#include <netinet/in.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "cql/wire/framing.h"

namespace cqlferry::cql::testing {

struct Message {
    Header header;
    std::string body;
};

inline Header reply_header(const Header& request, Opcode opcode, uint8_t flags = 0) {
    return {request.version, true, flags, request.stream, opcode};
}

/// Throws unless the address is in 127.0.0.0/8.
sockaddr_in loopback(const std::string& address, uint16_t port);

/// Either end of a connection, as messages. It takes its framing from the STARTUP that passes through it. One thread
/// may receive while any number send.
class Channel {
public:
    /// Takes over a connected socket.
    explicit Channel(int socket);
    /// Connects.
    explicit Channel(const sockaddr_in& place);
    ~Channel();

    /// Hands over each message until the connection ends.
    void receive_all(const std::function<void(Message)>& handle);
    /// For `handle` alone: the replies to all that one read brought leave together.
    void reply(const Header& header, Bytes body);
    /// A failure cuts the connection.
    void send(const Header& header, Bytes body);
    void cut() const;

private:
    void add(const Header& header, Bytes body);
    void flush();
    void follow_handshake(const Header& header, Bytes body, auto& codec);

    const int socket_;
    std::atomic<Framing> agreed_;
    bool has_replies_ = false;
    std::mutex sending_;
    Encoder encoder_;
    std::string output_;
};

}  // namespace cqlferry::cql::testing
