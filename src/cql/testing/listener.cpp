#include "cql/testing/listener.h"

#include <unistd.h>

#include <iostream>

#include "base/error.h"

namespace cqlferry::cql::testing {
namespace {

void converse(const Listener::Conversation& conversation, Channel& client) {
    try {
        conversation(client);
    } catch (const std::exception& error) {
        std::cerr << fmt::format("a connection was given up: {}\n", error.what());
    }
    client.cut();
}

}  // namespace

Listener::Listener(const std::string& address, uint16_t port, Acceptor acceptor) : acceptor_(std::move(acceptor)) {
    sockaddr_in place = loopback(address, port);
    auto* generic = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    const int on = 1;
    socket_ = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(socket_, generic, size) != 0 || listen(socket_, 64) != 0 || getsockname(socket_, generic, &size) != 0) {
        close(socket_);
        fail("cannot listen on the loopback address {}:{}", address, port);
    }
    port_ = ntohs(place.sin_port);
    accepting_ = std::jthread([this] { accept_all(); });
}

Listener::~Listener() {
    shutdown(socket_, SHUT_RDWR);
    accepting_.join();
    drop_connections();
    clients_.clear();
    close(socket_);
}

void Listener::drop_connections() {
    const std::scoped_lock lock(mutex_);
    for (const Client& client : clients_) client.channel.cut();
}

void Listener::accept_all() {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    for (int accepted = 0; (accepted = accept(socket_, reinterpret_cast<sockaddr*>(&peer), &size)) >= 0;) {
        const std::scoped_lock lock(mutex_);
        clients_.remove_if([](const Client& client) { return has_ended(client.conversation); });
        Client& client = clients_.emplace_back(accepted);
        client.conversation =
            std::async(std::launch::async, converse, acceptor_(ntohs(peer.sin_port)), std::ref(client.channel));
    }
}

}  // namespace cqlferry::cql::testing
