#include "cql/testing/faulty_link.h"

#include "base/error.h"

namespace cqlferry::cql::testing {
namespace {

/// A node that takes longer than this over a request has given up on it.
constexpr Duration longest_answer = 15s;

/// Runs `job`, and then `cleanup` whether or not that threw.
void and_finally(const auto& job, const auto& cleanup) {
    try {
        job();
    } catch (...) {
        cleanup();
        throw;
    }
    cleanup();
}

}  // namespace

void FaultyLink::run() {
    auto replies = std::async(std::launch::async, [this] { relay_replies(); });
    and_finally([this] { client_.receive_all([this](Message request) { on_request(std::move(request)); }); },
                [this] {
                    await_answers();
                    node_.cut();
                });
    replies.get();
}

void FaultyLink::relay_replies() {
    and_finally([this] { node_.receive_all([this](Message reply) { on_reply(std::move(reply)); }); },
                [this] {
                    client_.cut();
                    const std::scoped_lock lock(mutex_);
                    node_has_gone_ = true;
                    answered_.notify_all();
                });
}

void FaultyLink::await_answers() {
    held_back_.clear();
    std::unique_lock lock(mutex_);
    answered_.wait_for(lock, longest_answer, [this] { return forwarded_.empty() || node_has_gone_; });
}

void FaultyLink::on_request(Message request) {
    const FaultPlan::Verdict verdict = plan_.draw(request);
    plan_.count(verdict.fault);
    switch (verdict.fault) {
        case Fault::none:
        case Fault::lost_reply:
        case Fault::cut_reply: forward(request, verdict); break;
        case Fault::late: refuse(request.header, verdict.error); [[fallthrough]];
        case Fault::delay: forward_later(std::move(request), verdict); break;
        case Fault::cut: client_.cut(); break;
        case Fault::timeout:
        case Fault::overloaded:
        case Fault::unavailable:
        case Fault::unprepared: refuse(request.header, verdict.error); break;
    }
}

void FaultyLink::forward(const Message& request, const FaultPlan::Verdict& verdict) {
    Header header = request.header;
    {
        const std::scoped_lock lock(mutex_);
        if (forwarded_.size() > INT16_MAX) fail("every stream to the node is in use");
        while (forwarded_.contains(last_stream_)) last_stream_ = static_cast<int16_t>((last_stream_ + 1) & INT16_MAX);
        header.stream = last_stream_;
        const Bytes text = header.opcode == Opcode::prepare ? decode_prepare(request.body) : "";
        forwarded_[header.stream] = {request.header, verdict, std::string(text)};
    }
    node_.send(header, request.body);
}

void FaultyLink::forward_later(Message request, const FaultPlan::Verdict& verdict) {
    held_back_.remove_if(has_ended);
    held_back_.push_back(std::async(std::launch::async, [this, request = std::move(request), verdict] {
        std::this_thread::sleep_for(verdict.pause);
        forward(request, verdict);
    }));
}

void FaultyLink::refuse(const Header& request, const ServerError& error) {
    client_.send(reply_header(request, Opcode::error), encode_error(error));
}

void FaultyLink::on_reply(Message reply) {
    std::unique_lock lock(mutex_);
    const auto entry = forwarded_.extract(reply.header.stream);
    answered_.notify_all();
    lock.unlock();
    if (!entry) {  // An event
        client_.send(reply.header, reply.body);
        return;
    }
    const auto& [request, verdict, text] = entry.mapped();
    if (request.opcode == Opcode::prepare && reply.header.opcode == Opcode::result) {
        Bytes body = reply.body;
        take_preamble(reply.header, body);
        plan_.learn(decode_prepared(request.version, body).statement.id, text);
    }
    if (verdict.fault == Fault::lost_reply) {
        refuse(request, verdict.error);
    } else if (verdict.fault == Fault::cut_reply) {
        client_.cut();
    } else if (verdict.fault != Fault::late) {
        reply.header.stream = request.stream;
        client_.send(reply.header, reply.body);
    }
}

}  // namespace cqlferry::cql::testing
