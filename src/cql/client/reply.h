#pragma once

#include <string>

#include "base/time.h"
#include "cql/wire/responses.h"

namespace cqlferry::cql {

/// What became of a request, sorted by what its sender can do next.
enum class Outcome {
    ok,
    late,          ///< Not sent, because its deadline passed in the queue.
    unavailable,   ///< Not applied: too few nodes are up. Wait.
    overloaded,    ///< Shed by the server, or by ScyllaDB's limit on a partition. Slow down.
    disconnected,  ///< The connection broke. It may have been applied, or be applied later.
    timed_out,     ///< The replicas were too slow. It may have been applied, or be applied later.
    failed,        ///< A replica or the coordinator failed on it, as on too many tombstones. It may be applied in part.
    invalid,       ///< The server will never take these values.
    too_large,     ///< The reply was over the request's limit, and was discarded.
    fatal,         ///< Nothing like it can work: no permission, no such table.
};

struct Reply {
    Outcome outcome = Outcome::ok;
    ServerError error;  ///< The message says what went wrong, whoever found it.
    Opcode opcode = Opcode::error;
    std::string body;
    std::string tablet;  ///< ScyllaDB's hint that the request belonged elsewhere.
    size_t size = 0;     ///< Of the body, even if it was too large.
    Moment sent_at;

    static Reply failure(Outcome outcome, std::string message) {
        return {.outcome = outcome, .error = {.message = std::move(message)}};
    }

    bool ok() const { return outcome == Outcome::ok; }
    /// Servers say so from Cassandra 4.0 on. Trying the same read again is then of no use.
    bool met_too_many_tombstones() const { return error.message.contains("TOMBSTONES"); }
    /// Whether a write may have been applied, or may yet be, though it was not acknowledged.
    bool in_doubt() const {
        using enum Outcome;
        return outcome == overloaded || outcome == disconnected || outcome == timed_out || outcome == failed;
    }
};

Outcome outcome_of(ErrorCode code);

}  // namespace cqlferry::cql
