#pragma once

#include <variant>

#include "job/options.h"

namespace cqlferry::cli {

enum ExitCode : int {
    complete = 0,
    failed = 1,
    refused = 2,
    rejected_rows = 3,
    differences = 4,
    unfinished = 5,
};

struct Command {
    enum class Verb { plan, schema, copy, verify, selftest };

    Verb verb = Verb::plan;
    JobOptions job;
    bool json = false;
    bool apply = false;
    bool diff = false;
    bool roles = false;
    bool verify = false;  ///< After a copy
    std::optional<std::string> key;
};

/// Fills `command` from the arguments and any job file they name. Returns false if it has already answered, as with
/// help. Refuses bad usage.
bool parse_command_line(int argc, const char* const* argv, Command& command);

}  // namespace cqlferry::cli
