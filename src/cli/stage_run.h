#pragma once

#include <fmt/format.h>

#include "cli/verbs.h"

namespace cqlferry::cli {

/// Runs a stage with its progress on display. `report` is called however that ends. Returns the rows of this run.
uint64_t run_stage(Invocation& invocation, Stage& stage, const std::function<void()>& then,
                   const std::function<void()>& report);

struct CountColumn {
    const char* name;
    std::function<uint64_t(const Counts&)> value;
};

/// Prints a line for each table, and adds the same counts to its entry in the result.
void report_counts(Invocation& invocation, const std::vector<TableStatus>& tables,
                   const std::vector<CountColumn>& columns, const char* list_field);

/// The result's entry for a table, which is added if need be.
Json& entry_for(Json& result, const std::string& table);

/// `in 2.5s (1,000 rows/s)`
std::string speed_text(uint64_t rows, Duration time);

}  // namespace cqlferry::cli
