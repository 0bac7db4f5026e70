#pragma once

#include <map>
#include <random>
#include <set>

#include "base/time.h"
#include "cql/testing/channel.h"
#include "cql/wire/responses.h"

namespace cqlferry::cql::testing {

enum class Fault {
    none,
    delay,       ///< Forwarded after a pause
    timeout,     ///< Answered with a timeout, and never forwarded
    lost_reply,  ///< Answered with a timeout once the node has answered
    late,        ///< Answered with a timeout at once, and forwarded after a pause
    cut,         ///< The connection is cut in place of forwarding.
    cut_reply,   ///< The connection is cut once the node has answered.
    overloaded,
    unavailable,
    unprepared,
};

struct FaultRule {
    Fault fault = Fault::none;
    double rate = 0;
    /// Opcodes; or `read`, an EXECUTE of a SELECT; or `write`, any other EXECUTE or a BATCH.
    std::set<std::string> requests{"execute", "batch"};

    /// `FAULT=RATE[:REQUEST,...]`
    static FaultRule parse(const std::string& text);
};

/// Draws what becomes of each request, and counts the faults. Safe for any thread.
class FaultPlan {
public:
    struct Settings {
        uint64_t seed = 0;
        Duration longest_delay;
        Duration longest_lateness;
        /// A request meets one fault at most, so the rates that apply to it should add up to 1 or less.
        std::vector<FaultRule> rules;
    };

    struct Verdict {
        Fault fault = Fault::none;
        Duration pause{};
        ServerError error;  ///< For a fault that answers
    };

    explicit FaultPlan(Settings settings) : settings_(std::move(settings)), random_(settings_.seed) {}

    Verdict draw(const Message& request);
    /// Tells which statement an id stands for.
    void learn(std::string id, Bytes text);
    void count(Fault fault);
    /// A JSON object with the count of every fault.
    std::string report();

private:
    const Settings settings_;
    std::mutex mutex_;
    std::mt19937_64 random_;
    std::set<std::string, std::less<>> selects_;
    std::map<Fault, uint64_t> counts_;
};

}  // namespace cqlferry::cql::testing
