#include "cli/stage_run.h"

#include "base/log.h"
#include "cli/progress.h"
#include "text/quantities.h"

namespace cqlferry::cli {

uint64_t run_stage(Invocation& invocation, Stage& stage, const std::function<void()>& then,
                   const std::function<void()>& report) {
    const JobOptions& options = invocation.command.job;
    const uint64_t before = total_of(stage.status()).read();
    if (stage.resumed())
        log(Level::note, fmt::format("resuming job {} after {} rows", job_name(options), count_text(before)));
    try {
        const ProgressDisplay progress(invocation.console, stage, options.pass.rate);
        stage.run();
        then();
    } catch (...) {
        report();
        throw;
    }
    report();
    return std::max(total_of(stage.status()).read(), before) - before;
}

Json& entry_for(Json& result, const std::string& table) {
    for (Json& entry : result["tables"]) {
        if (entry["name"] == table) return entry;
    }
    return result["tables"].emplace_back(Json{{"name", table}});
}

void report_counts(Invocation& invocation, const std::vector<TableStatus>& tables,
                   const std::vector<CountColumn>& columns, const char* list_field) {
    size_t width = 5;
    for (const TableStatus& table : tables) width = std::max(width, table.name.size());
    const auto line = [&](std::string_view name, const auto& text_of, bool finished) {
        invocation.text << fmt::format("{:{}}", name, width);
        for (const CountColumn& column : columns)
            invocation.text << fmt::format(" {:>{}}", text_of(column), columns.size() > 4 ? 11 : 14);
        invocation.text << (finished ? "\n" : "  unfinished\n");
    };
    const auto counts_line = [&](std::string_view name, const Counts& counts, bool finished) {
        line(name, [&](const CountColumn& column) { return count_text(column.value(counts)); }, finished);
    };
    line("table", [](const CountColumn& column) { return column.name; }, true);
    for (const TableStatus& table : tables) {
        counts_line(table.name, table.counts, table.finished);
        Json& entry = entry_for(invocation.result, table.name);
        for (const CountColumn& column : columns) entry[column.name] = column.value(table.counts);
        entry[list_field] = table.list_file.empty() ? Json() : Json(table.list_file);
        entry["finished"] = table.finished;
        entry["parked"] = Json::array();
        for (const Parked& part : table.parked)
            entry["parked"].push_back({{"place", part.place}, {"reason", part.obstacle}});
    }
    if (tables.size() > 1) counts_line("total", total_of(tables), true);
}

std::string speed_text(uint64_t rows, Duration time) {
    return fmt::format("in {} ({} rows/s)", duration_text(time),
                       count_text(static_cast<uint64_t>(static_cast<double>(rows) / in_seconds(time))));
}

}  // namespace cqlferry::cli
