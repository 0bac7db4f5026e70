#pragma once

#include <condition_variable>

#include "cql/testing/fault_plan.h"
#include "cql/testing/listener.h"

namespace cqlferry::cql::testing {

/// Carries one client's connection to a node, with the faults that the plan draws.
class FaultyLink {
public:
    FaultyLink(Channel& client, const sockaddr_in& node, FaultPlan& plan) : client_(client), node_(node), plan_(plan) {}

    /// Returns once the client has gone, and the node has answered all that was held back or under way.
    void run();

private:
    struct Forwarded {
        Header header;
        FaultPlan::Verdict verdict;
        std::string text;  ///< Of a PREPARE
    };

    void on_request(Message request);
    void on_reply(Message reply);
    void forward(const Message& request, const FaultPlan::Verdict& verdict);
    void forward_later(Message request, const FaultPlan::Verdict& verdict);
    void refuse(const Header& request, const ServerError& error);
    void relay_replies();
    void await_answers();

    Channel& client_;
    Channel node_;
    FaultPlan& plan_;

    std::mutex mutex_;
    std::condition_variable answered_;
    /// By stream. The link numbers its own, since the client uses a stream again once a fault has answered on it.
    std::map<int16_t, Forwarded> forwarded_;
    int16_t last_stream_ = 0;
    bool node_has_gone_ = false;
    std::list<std::future<void>> held_back_;
};

}  // namespace cqlferry::cql::testing
