#pragma once

#include <future>
#include <list>
#include <thread>

#include "cql/testing/channel.h"

namespace cqlferry::cql::testing {

/// Takes connections on a loopback address, with a thread for each.
class Listener {
public:
    /// Serves one connection, which is cut when this returns or throws.
    using Conversation = std::function<void(Channel& client)>;
    using Acceptor = std::function<Conversation(uint16_t client_port)>;

    /// Port 0 takes a free one.
    Listener(const std::string& address, uint16_t port, Acceptor acceptor);
    /// Cuts the connections, and waits for their conversations.
    ~Listener();

    uint16_t port() const { return port_; }
    void drop_connections();

private:
    struct Client {
        explicit Client(int socket) : channel(socket) {}

        Channel channel;
        std::future<void> conversation;
    };

    void accept_all();

    Acceptor acceptor_;
    int socket_ = -1;
    uint16_t port_ = 0;
    std::mutex mutex_;
    std::list<Client> clients_;
    std::jthread accepting_;
};

inline bool has_ended(const std::future<void>& task) {
    return task.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace cqlferry::cql::testing
