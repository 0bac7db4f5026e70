#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "cql/wire/framing.h"

namespace cqlferry::cql::testing {

struct Message {
    Header header;
    std::string body;
};

/// Serves the protocol's framing on a loopback address, with a thread for each connection.
class Listener {
public:
    /// Answers one connection's requests. It only has to set a reply's opcode, flags and body.
    using Responder = std::function<Message(const Message& request)>;
    using Acceptor = std::function<Responder(uint16_t client_port)>;

    /// Port 0 takes a free one.
    Listener(const std::string& address, uint16_t port, Acceptor acceptor);
    ~Listener();

    uint16_t port() const { return port_; }
    void drop_connections();

private:
    void accept_all();

    Acceptor acceptor_;
    int socket_;
    uint16_t port_ = 0;
    std::mutex mutex_;
    std::vector<int> clients_;
    std::list<std::jthread> threads_;
    std::jthread accepting_;
};

}  // namespace cqlferry::cql::testing
