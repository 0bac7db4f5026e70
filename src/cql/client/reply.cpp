#include "cql/client/reply.h"

namespace cqlferry::cql {

Outcome outcome_of(ErrorCode code) {
    using enum ErrorCode;
    switch (code) {
        case unavailable:
        case bootstrapping:
        case unprepared: return Outcome::unavailable;
        case overloaded: return Outcome::overloaded;
        case write_timeout:
        case read_timeout: return Outcome::timed_out;
        case server_error:
        case read_failure:
        case write_failure: return Outcome::failed;
        case invalid: return Outcome::invalid;
        default: return Outcome::fatal;
    }
}

}  // namespace cqlferry::cql
