#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "cql/client/config.h"

// Sockets, TLS and timers, behind a header that is quick to compile.

namespace cqlferry::cql {

struct Dial {
    Address address;
    std::vector<std::string> names;  ///< TLS: what the certificate may name, besides the host
    uint16_t local_port = 0;
};

/// Why a connection ended, or could not be made.
struct Breakdown {
    enum class Cause {
        network,  ///< May pass by itself
        refusal,  ///< The login or a certificate
        version,  ///< The server lacks our protocol version
    };

    Cause cause = Cause::network;
    std::string message;
};

/// A stream of bytes to a server. Used on the network's thread only. Destroying it closes it, with no more events.
class Link {
public:
    class Events {
    public:
        virtual ~Events() = default;
        virtual void connected(const std::string& ip, bool loopback) = 0;
        virtual void received(Bytes bytes) = 0;
        /// Replaces `bytes` with what there is to send.
        virtual void take_output(std::string& bytes) = 0;
        /// How long to let further input gather before reading again.
        virtual Duration read_pause() const = 0;
        virtual void broke(const Breakdown& breakdown) = 0;
    };

    virtual ~Link() = default;
    /// Arranges for `take_output` to be called once the thread has done its other work, so that writes coalesce.
    virtual void flush() = 0;
};

/// One thread that runs all of a session's input and output.
class Network {
public:
    using Task = std::move_only_function<void()>;

    explicit Network(const TlsConfig& tls);
    ~Network();

    /// Any thread.
    void post(Task task);
    /// Runs a task on the network's thread, and waits for its result. Any other thread.
    template <class Function>
    auto run(Function function) {
        std::packaged_task task(std::move(function));
        auto result = task.get_future();
        post(std::move(task));
        return result.get();
    }

    /// Runs a task again and again.
    void every(Duration period, Task task);
    /// The network's thread only. `events` must outlive the link.
    std::unique_ptr<Link> dial(const Dial& dial, Link::Events& events);
    /// Ends the thread. No task runs after this returns.
    void stop();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The name that an address's reverse DNS record gives, if that name leads back to the address. Blocks.
std::optional<std::string> confirmed_name(const std::string& ip);

}  // namespace cqlferry::cql
