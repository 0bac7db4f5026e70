#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cql/client/network.h"
#include "cql/client/record.h"
#include "cql/client/reply.h"
#include "cql/client/scylla.h"

namespace cqlferry::cql {

/// One connection: the handshake, then requests matched to their replies. Lives on the network's thread.
class Connection : Link::Events, Decoder::Receiver {
public:
    using Callback = std::move_only_function<void(Reply&&)>;

    class Owner {
    public:
        virtual ~Owner() = default;
        virtual void ready(Connection& connection) = 0;
        /// Called once, before the open requests fail. The connection must not be destroyed inside any callback.
        virtual void ended(Connection& connection, const Breakdown& breakdown) = 0;
        virtual void cluster_changed() = 0;
    };

    struct Limits {
        Duration timeout = 30s;
        size_t reply_size = max_body_size;
    };

    Connection(Network& network, const ClusterConfig& config, int version, const Dial& dial, Owner& owner);

    /// The callback runs exactly once, and never inside this call. The connection must be open.
    void send(Opcode opcode, Bytes body, Limits limits, Callback callback);
    /// Ends the connection if an answer is overdue.
    void check(Moment now);
    void close(const Breakdown& breakdown);

    bool is_open() const { return link_ != nullptr; }
    bool is_ready() const { return ready_; }
    bool is_idle() const { return free_.size() == slots_.size(); }
    /// The server was alive after this moment.
    Moment heard_after() const { return heard_after_; }
    const std::string& ip() const { return ip_; }
    const Extensions& extensions() const { return extensions_; }
    /// The node's row of system.local.
    const Record& local() const { return local_; }

private:
    struct Slot {
        Callback callback;
        Moment sent_at;
        Limits limits;
    };

    using Step = void (Connection::*)(const Reply&);
    void shake(Opcode opcode, Bytes body, Step next);
    void on_supported(const Reply& reply);
    void on_started(const Reply& reply);
    void on_login(const Reply& reply);
    void on_registered(const Reply& reply);
    void on_local(const Reply& reply);

    void connected(const std::string& ip, bool loopback) override;
    void received(Bytes bytes) override;
    void take_output(std::string& bytes) override { encoder_.take(bytes); }
    Duration read_pause() const override;
    void broke(const Breakdown& breakdown) override { close(breakdown); }

    bool wants(const Header& header, size_t size) override;
    void receive(const Header& header, std::string body) override;
    bool is_awaited(int16_t stream) const;
    void complete(int16_t stream, Reply&& reply);

    const ClusterConfig& config_;
    const uint8_t version_;
    Owner& owner_;
    const Moment opened_at_ = Clock::now();
    std::unique_ptr<Link> link_;
    Encoder encoder_;
    Decoder decoder_;
    std::vector<Slot> slots_;  // By stream
    std::vector<int16_t> free_;
    bool lz4_ = false;
    bool ready_ = false;
    size_t last_reply_size_ = 0;
    Moment heard_after_;
    std::string ip_;
    Extensions extensions_;
    Record local_;
};

}  // namespace cqlferry::cql
