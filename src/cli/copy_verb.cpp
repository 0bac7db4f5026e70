#include <fmt/format.h>

#include "base/error.h"
#include "cli/progress.h"
#include "cli/verbs.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

void print_summary(std::ostream& out, const std::vector<TableStatus>& tables) {
    size_t width = 5;
    for (const TableStatus& table : tables) width = std::max(width, table.name.size());
    const auto line = [&](std::string_view name, const auto&... fields) {
        out << fmt::format("{:{}}", name, width);
        ((out << fmt::format("{:>15}", fields)), ...);
    };
    const auto counts_line = [&](std::string_view name, const Counts& counts, bool finished) {
        line(name, count_text(counts.read()), count_text(counts.written), count_text(counts.rejected),
             count_text(counts.skipped));
        out << (finished ? "\n" : "  unfinished\n");
    };
    line("table", "read", "written", "rejected", "skipped");
    out << "\n";
    for (const TableStatus& table : tables) counts_line(table.name, table.counts, table.finished);
    if (tables.size() > 1) counts_line("total", total_of(tables), true);
    for (const TableStatus& table : tables) {
        if (!table.rejects_file.empty())
            out << fmt::format("The rejected rows of {} are in {}\n", table.name, table.rejects_file);
    }
}

Json to_json(const TableStatus& table) {
    Json parked = Json::array();
    for (const Parked& part : table.parked) parked.push_back({{"place", part.place}, {"reason", part.obstacle}});
    return {{"name", table.name},
            {"read", table.counts.read()},
            {"written", table.counts.written},
            {"rejected", table.counts.rejected},
            {"skipped", table.counts.skipped},
            {"rejects_file", table.rejects_file.empty() ? Json() : Json(table.rejects_file)},
            {"finished", table.finished},
            {"parked", parked}};
}

}  // namespace

ExitCode run_copy(Invocation& invocation) {
    const Moment start = Clock::now();
    const JobOptions& options = invocation.command.job;
    Job job(options, invocation.patience);
    Copy& copy = job.prepare_copy();
    for (const std::string& change : describe_changes(job.schema_plan())) log(Level::note, change);
    const uint64_t read_before = total_of(copy.status()).read();
    if (copy.resumed())
        log(Level::note, fmt::format("resuming job {} after {} rows", job_name(options), count_text(read_before)));

    const auto report = [&] {
        const std::vector<TableStatus> tables = copy.status();
        print_summary(invocation.text, tables);
        for (const TableStatus& table : tables) invocation.result["tables"].push_back(to_json(table));
        invocation.result["seconds"] = in_seconds(Clock::now() - start);
        invocation.wrote_rows = total_of(tables).written > 0;
        return total_of(tables);
    };
    try {
        const ProgressDisplay progress(invocation.console, copy, options.copy.rate);
        copy.run();

        job.apply(job.schema_plan().after_data);
        copy.finish();
    } catch (...) {
        report();
        throw;
    }
    if (!job.schema_plan().after_data.empty())
        log(Level::note, "the target builds its new indexes and views in the background");
    const Counts total = report();
    const Duration time = Clock::now() - start;
    const double rate = static_cast<double>(total.read() - std::min(read_before, total.read())) / in_seconds(time);
    invocation.text << fmt::format("{} in {} ({} rows/s).\n",
                                   total.rejected > 0 ? "Finished with rejected rows" : "Complete", duration_text(time),
                                   count_text(static_cast<uint64_t>(rate)));
    return total.rejected > 0 ? rejected_rows : complete;
}

}  // namespace cqlferry::cli
