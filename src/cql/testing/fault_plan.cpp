#include "cql/testing/fault_plan.h"

#include <ranges>

#include "base/error.h"
#include "base/strings.h"

namespace cqlferry::cql::testing {
namespace {

constexpr auto fault_names = std::to_array<std::pair<std::string_view, Fault>>({
    {"delay", Fault::delay},
    {"timeout", Fault::timeout},
    {"lost_reply", Fault::lost_reply},
    {"late", Fault::late},
    {"cut", Fault::cut},
    {"cut_reply", Fault::cut_reply},
    {"overloaded", Fault::overloaded},
    {"unavailable", Fault::unavailable},
    {"unprepared", Fault::unprepared},
});
constexpr auto request_names =
    std::to_array<std::string_view>({"query", "prepare", "execute", "batch", "read", "write"});

/// What the rules and the errors need to know of a request.
struct Subject {
    std::string opcode;
    std::string effect;
    Consistency consistency = Consistency::one;
    std::vector<Bytes> ids;
};

Subject subject_of(const Message& request, const std::set<std::string, std::less<>>& selects) {
    const int version = request.header.version;
    switch (request.header.opcode) {
        case Opcode::prepare: return {"prepare"};
        case Opcode::query: return {"query", "", decode_query(version, request.body).parameters.consistency};
        case Opcode::execute: {
            const DecodedStatement statement = decode_execute(version, request.body);
            const Bytes id = statement.text_or_id;
            return {"execute", selects.contains(id) ? "read" : "write", statement.parameters.consistency, {id}};
        }
        case Opcode::batch: {
            Subject batch{"batch", "write"};
            for (const DecodedStatement& statement : decode_batch(request.body)) {
                batch.consistency = statement.parameters.consistency;
                if (statement.prepared) batch.ids.push_back(statement.text_or_id);
            }
            return batch;
        }
        default: return {};
    }
}

bool applies(const FaultRule& rule, const Subject& subject) {
    return (rule.requests.contains(subject.opcode) || rule.requests.contains(subject.effect)) &&
           (rule.fault != Fault::unprepared || !subject.ids.empty());
}

ServerError error_for(Fault fault, const Subject& subject, double luck) {
    ByteWriter details;
    if (fault == Fault::overloaded) return {ErrorCode::overloaded, "the proxy is overloaded"};
    if (fault == Fault::unprepared) {
        details.string(subject.ids[static_cast<size_t>(luck * static_cast<double>(subject.ids.size()))]);
        return {ErrorCode::unprepared, "the proxy has forgotten a statement", details.release()};
    }
    details.number(std::to_underlying(subject.consistency));
    if (fault == Fault::unavailable) {
        details.number<int32_t>(1).number<int32_t>(0);  // Needed, and alive
        return {ErrorCode::unavailable, "the proxy has no replica", details.release()};
    }
    details.number<int32_t>(0).number<int32_t>(1);  // Answered, and needed
    if (subject.effect != "write")
        return {ErrorCode::read_timeout, "the proxy's read timed out", details.number<uint8_t>(0).release()};
    details.string(subject.opcode == "batch" ? "UNLOGGED_BATCH" : "SIMPLE");
    return {ErrorCode::write_timeout, "the proxy's write timed out", details.release()};
}

}  // namespace

FaultRule FaultRule::parse(const std::string& text) {
    const std::vector<std::string> sides = split(text, '=');
    const std::vector<std::string> fields = split(sides.size() == 2 ? sides[1] : "", ':');
    if (sides.size() != 2 || fields.empty() || fields.size() > 2) refuse("{} is not FAULT=RATE[:REQUEST,...]", text);
    const auto named = std::ranges::find(fault_names, sides[0], [](const auto& entry) { return entry.first; });
    if (named == fault_names.end()) refuse("the faults are {}", join(fault_names | std::views::keys, ", "));
    FaultRule rule{named->second, parse_number<double>(fields[0]).value_or(-1)};
    if (rule.rate != std::clamp(rule.rate, 0.0, 1.0)) refuse("the rate in {} is not between 0 and 1", text);
    if (fields.size() == 2) rule.requests = split(fields[1], ',') | std::ranges::to<std::set>();
    for (const std::string& name : rule.requests) {
        if (!std::ranges::contains(request_names, name)) refuse("the requests are {}", join(request_names, ", "));
    }
    return rule;
}

FaultPlan::Verdict FaultPlan::draw(const Message& request) {
    const std::scoped_lock lock(mutex_);
    const Subject subject = subject_of(request, selects_);
    if (subject.opcode.empty()) return {};
    std::uniform_real_distribution share;
    double left = share(random_);
    for (const FaultRule& rule : settings_.rules) {
        if (applies(rule, subject)) left -= rule.rate;
        if (left >= 0) continue;
        const double luck = share(random_);
        const Duration longest = rule.fault == Fault::late ? settings_.longest_lateness : settings_.longest_delay;
        return {rule.fault, from_seconds(luck * in_seconds(longest)), error_for(rule.fault, subject, luck)};
    }
    return {};
}

void FaultPlan::learn(std::string id, Bytes text) {
    const std::scoped_lock lock(mutex_);
    if (lower(text.substr(0, 6)) == "select") selects_.insert(std::move(id));
}

void FaultPlan::count(Fault fault) {
    const std::scoped_lock lock(mutex_);
    ++counts_[fault];
}

std::string FaultPlan::report() {
    const std::scoped_lock lock(mutex_);
    const auto entry = [&](const auto& name) { return fmt::format("\"{}\":{}", name.first, counts_[name.second]); };
    return "{" + join(fault_names, ",", entry) + "}";
}

}  // namespace cqlferry::cql::testing
