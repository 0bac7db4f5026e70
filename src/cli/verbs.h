#pragma once

#include <ostream>

#include "cli/command_line.h"
#include "cli/console.h"
#include "job/job.h"
#include "text/json.h"

namespace cqlferry::cli {

/// What a verb works with, and what it leaves for standard output, even if it throws.
struct Invocation {
    const Command& command;
    const Patience& patience;
    Console& console;
    std::ostream& text;  ///< Shown unless --json is given
    Json& result;        ///< Shown if it is
    bool& wrote_rows;
};

ExitCode run_plan(Invocation& invocation);
ExitCode run_schema(Invocation& invocation);
ExitCode run_copy(Invocation& invocation);
ExitCode run_verify(Invocation& invocation);
ExitCode run_selftest(Invocation& invocation);

/// The whole of a verify that began at `start`.
ExitCode verify(Invocation& invocation, Job& job, Moment start);
ExitCode show_key(Invocation& invocation, Job& job, const std::string& key);
void report_findings(Invocation& invocation, const std::vector<TableStatus>& tables);

/// A line for each translation, with what it applies to.
std::vector<std::string> describe_changes(const SchemaPlan& plan);
void print_statements(std::ostream& out, const std::vector<std::string>& statements);
/// Puts the plan, and an entry for each table, in the result.
void report_schema(const Job& job, Json& result);

}  // namespace cqlferry::cli
