#include <fmt/format.h>

#include "base/error.h"
#include "cli/stage_run.h"
#include "engine/sample.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

/// Plan may not write, so it reckons the copy from the reading: on like clusters a row costs the target about twice
/// what it costs the source (docs/performance.md).
constexpr double copy_time_per_reading_time = 2;

void print_list(std::ostream& out, std::string_view title, const std::vector<std::string>& lines) {
    if (lines.empty()) return;
    out << title << "\n";
    for (const std::string& line : lines) out << "  - " << printable(line) << "\n";
    out << "\n";
}

struct Totals {
    double rows = 0;
    double disk_bytes = 0;
    double seconds = 0;
};

void plan_table(Invocation& invocation, Transfer& transfer, Duration allowance, int copies, Totals& totals) {
    const Sample found = sample(transfer, allowance, invocation.patience);
    const double disk_bytes =
        transfer.source->stored_bytes(invocation.patience).value_or(found.estimated_bytes) * copies;
    const auto rows = static_cast<uint64_t>(found.estimated_rows);
    totals.rows += found.estimated_rows;
    totals.disk_bytes += disk_bytes;
    totals.seconds += in_seconds(found.reading_time) * copy_time_per_reading_time;
    const std::string name = transfer.table.full_name();
    invocation.text << fmt::format("{}: {}{} rows, about {} on the target\n", name, found.is_whole ? "" : "about ",
                                   count_text(rows), size_text(disk_bytes));
    for (const std::string& row : found.rows) invocation.text << "    " << row << "\n";
    invocation.text << "\n";
    entry_for(invocation.result, name)
        .update({{"estimated_rows", rows},
                 {"estimated_disk_bytes", static_cast<uint64_t>(disk_bytes)},
                 {"sample", found.rows}});
}

}  // namespace

ExitCode run_plan(Invocation& invocation) {
    std::ostream& out = invocation.text;
    Job job(invocation.command.job, invocation.patience);
    std::vector<Transfer> transfers = job.open_sources();
    const SchemaPlan& plan = job.schema_plan();
    report_schema(job, invocation.result);

    if (!plan.before_data.empty()) out << "-- Created before the data\n";
    print_statements(out, plan.before_data);
    if (!plan.after_data.empty()) out << "-- Created after the data\n";
    print_statements(out, plan.after_data);
    print_list(out, "Changed for the target:", describe_changes(plan));
    print_list(out, "How the target differs now:", plan.differences);

    Totals totals;
    const Duration allowance = std::min<Duration>(1s, Duration(10s) / std::max<size_t>(transfers.size(), 1));
    for (Transfer& transfer : transfers) plan_table(invocation, transfer, allowance, plan.copies, totals);
    const double rate = invocation.command.job.pass.rate;
    const double seconds = std::min(std::max(totals.seconds, rate > 0 ? totals.rows / rate : 0), 1e9);
    invocation.result["estimated_seconds"] = seconds;
    invocation.result["estimated_disk_bytes"] = static_cast<uint64_t>(totals.disk_bytes);
    out << fmt::format("Estimated time: {} for {} rows, going by the speed of one reader; more nodes make it faster.\n",
                       duration_text(from_seconds(seconds)), count_text(static_cast<uint64_t>(totals.rows)));
    out << fmt::format(
        "Estimated disk space on the target: {} over all replicas, and as much again while it compacts.\n",
        size_text(totals.disk_bytes));
    job.require_no_problems();
    out << "Checks passed: every table can be read, and fits the target's schema. Nothing was written, so the right to "
           "write is untested.\n"
           "Next: run the same command with 'copy' in place of 'plan'.\n";
    return complete;
}

}  // namespace cqlferry::cli
