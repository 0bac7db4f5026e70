#include "cql/testing/listener.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/error.h"
#include "cql/wire/requests.h"

namespace cqlferry::cql::testing {
namespace {

class Conversation : Decoder::Receiver {
public:
    explicit Conversation(Listener::Responder responder) : responder_(std::move(responder)) {}

    void run(int socket) {
        std::string input(size_t{256} << 10, '\0');
        std::string output;
        for (ssize_t size = 0; (size = recv(socket, input.data(), input.size(), 0)) > 0;) {
            decoder_.feed(Bytes(input).substr(0, size), *this);
            encoder_.take(output);
            if (send(socket, output.data(), output.size(), MSG_NOSIGNAL) != std::ssize(output)) return;
        }
    }

private:
    bool wants(const Header&, size_t) override { return true; }

    void receive(const Header& header, std::string body) override {
        const Message request{header, std::move(body)};
        const Message reply = responder_(request);
        encoder_.add({header.version, true, reply.header.flags, header.stream, reply.header.opcode}, reply.body);
        if (reply.header.opcode != Opcode::ready || header.opcode != Opcode::startup) return;
        const Framing framing{header.version >= 5, decode_startup(request.body).contains("COMPRESSION")};
        encoder_.set_framing(framing);
        decoder_.set_framing(framing);
    }

    Listener::Responder responder_;
    Encoder encoder_;
    Decoder decoder_;
};

void turn_on(int socket, int level, int option) {
    const int on = 1;
    setsockopt(socket, level, option, &on, sizeof on);
}

}  // namespace

Listener::Listener(const std::string& address, uint16_t port, Acceptor acceptor)
    : acceptor_(std::move(acceptor)), socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(port)};
    auto* generic = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    turn_on(socket_, SOL_SOCKET, SO_REUSEADDR);
    if (!address.starts_with("127.") || inet_pton(AF_INET, address.c_str(), &place.sin_addr) != 1 ||
        bind(socket_, generic, size) != 0 || listen(socket_, 64) != 0 || getsockname(socket_, generic, &size) != 0) {
        fail("cannot listen on the loopback address {}:{}", address, port);
    }
    port_ = ntohs(place.sin_port);
    accepting_ = std::jthread([this] { accept_all(); });
}

Listener::~Listener() {
    shutdown(socket_, SHUT_RDWR);
    accepting_.join();
    drop_connections();
    threads_.clear();
    for (const int client : clients_) close(client);
    close(socket_);
}

void Listener::drop_connections() {
    const std::scoped_lock lock(mutex_);
    for (const int client : clients_) shutdown(client, SHUT_RDWR);
}

void Listener::accept_all() {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    for (int client = 0; (client = accept(socket_, reinterpret_cast<sockaddr*>(&peer), &size)) >= 0;) {
        turn_on(client, IPPROTO_TCP, TCP_NODELAY);
        const std::scoped_lock lock(mutex_);
        clients_.push_back(client);
        threads_.emplace_back(
            [client, responder = acceptor_(ntohs(peer.sin_port))] { Conversation(responder).run(client); });
    }
}

}  // namespace cqlferry::cql::testing
