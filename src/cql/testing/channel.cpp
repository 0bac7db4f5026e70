#include "cql/testing/channel.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/error.h"
#include "cql/wire/requests.h"

namespace cqlferry::cql::testing {
namespace {

class Collector : public Decoder::Receiver {
public:
    explicit Collector(std::function<void(Message)> handle) : handle_(std::move(handle)) {}

private:
    bool wants(const Header&, size_t) override { return true; }
    void receive(const Header& header, std::string body) override { handle_({header, std::move(body)}); }

    std::function<void(Message)> handle_;
};

}  // namespace

sockaddr_in loopback(const std::string& address, uint16_t port) {
    sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(port)};
    if (!address.starts_with("127.") || inet_pton(AF_INET, address.c_str(), &place.sin_addr) != 1)
        fail("{} is not a loopback address", address);
    return place;
}

Channel::Channel(int socket) : socket_(socket) {
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Channel::Channel(const sockaddr_in& place) : Channel(socket(AF_INET, SOCK_STREAM, 0)) {
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0)
        fail("cannot connect to the node: {}", std::generic_category().message(errno));
}

Channel::~Channel() { close(socket_); }

/// Each direction changes its framing after its last message of the exchange that STARTUP begins.
void Channel::follow_handshake(const Header& header, Bytes body, auto& codec) {
    const Opcode opcode = header.opcode;
    if (opcode == Opcode::startup) agreed_ = {header.version >= 5, decode_startup(body).contains("COMPRESSION")};
    if (opcode == Opcode::startup || opcode == Opcode::ready || opcode == Opcode::authenticate)
        codec.set_framing(agreed_);
}

void Channel::receive_all(const std::function<void(Message)>& handle) {
    Decoder decoder;
    Collector collector([&](Message message) {
        message.header.flags &= ~Header::compressed;
        follow_handshake(message.header, message.body, decoder);
        handle(std::move(message));
    });
    std::string input(size_t{256} << 10, '\0');
    for (ssize_t size = 0; (size = recv(socket_, input.data(), input.size(), 0)) > 0;) {
        decoder.feed(Bytes(input).substr(0, size), collector);
        if (std::exchange(has_replies_, false)) flush();
    }
}

void Channel::reply(const Header& header, Bytes body) {
    add(header, body);
    has_replies_ = true;
}

void Channel::send(const Header& header, Bytes body) {
    add(header, body);
    flush();
}

void Channel::add(const Header& header, Bytes body) {
    const std::scoped_lock lock(sending_);
    encoder_.add(header, body);
    follow_handshake(header, body, encoder_);
}

void Channel::flush() {
    const std::scoped_lock lock(sending_);
    encoder_.take(output_);
    if (::send(socket_, output_.data(), output_.size(), MSG_NOSIGNAL) != std::ssize(output_)) cut();
}

void Channel::cut() const { shutdown(socket_, SHUT_RDWR); }

}  // namespace cqlferry::cql::testing
