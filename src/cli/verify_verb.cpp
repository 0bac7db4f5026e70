#include <algorithm>

#include "cli/stage_run.h"
#include "reconcile/sampling.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

std::string rows_text(uint64_t count) { return count_text(count) + (count == 1 ? " row" : " rows"); }

double bound_of(const Findings& found) {
    return upper_bound_of(std::min(found.differing_partitions, found.partitions), found.partitions);
}

void report_sample(Invocation& invocation, const TableStatus& table, double share) {
    const Findings& found = table.counts.found;
    entry_for(invocation.result, table.name)["sample"] = {{"share", share},
                                                          {"partitions", found.partitions},
                                                          {"differing_partitions", found.differing_partitions},
                                                          {"confidence", 0.95},
                                                          {"upper_bound", bound_of(found)}};
    invocation.text << fmt::format(
        "{}: {} of {} sampled partitions differ. With 95% confidence, at most {:.3g}% of all partitions do.\n",
        table.name, count_text(found.differing_partitions), count_text(found.partitions), bound_of(found) * 100);
}

void explain(std::ostream& out, const Findings& total, const Purpose& purpose) {
    if (total.changing > 0) {
        out << fmt::format("Counted as matching: {} with cells that both sides overwrote between every two readings.\n",
                           rows_text(total.changing));
    }
    if (total.newer > 0) {
        out << fmt::format(
            "Not repaired: {} with a newer write or deletion on the target. {}\n", rows_text(total.newer),
            purpose.rules.overwrite_newer ? "It is newer than this run's reading of the source."
                                          : "--overwrite-newer gives the source's version the last word.");
    }
    if (purpose.writes() && total.extra > 0 && !purpose.rules.delete_extra)
        out << fmt::format("Not repaired: {} that only the target has. --delete-extra deletes them.\n",
                           rows_text(total.extra));
}

std::string verdict_of(const Findings& total, const Purpose& purpose) {
    if (total.remaining > 0)
        return purpose.writes() ? "Differences remain, and the report says why. Checked" : "Differences found";
    if (total.repaired > 0) return "Repaired and equal";
    if (purpose.sample < 1) return "The sample is equal. Checked";
    return purpose.kind == Purpose::Kind::count ? "The keys are equal. Counted" : "Equal. Verified";
}

}  // namespace

void report_findings(Invocation& invocation, const std::vector<TableStatus>& tables) {
    const Purpose& purpose = invocation.command.job.verify;
    const auto column = [](const char* name, uint64_t Findings::* field) {
        return CountColumn{name, [field](const Counts& counts) { return counts.found.*field; }};
    };
    std::vector columns{column("matching", &Findings::matching), column("missing", &Findings::missing),
                        column("extra", &Findings::extra)};
    if (purpose.kind == Purpose::Kind::count) {
        columns.insert(columns.begin(),
                       {{"source_rows", [](const Counts& c) { return c.found.matching + c.found.missing; }},
                        {"target_rows", [](const Counts& c) { return c.found.matching + c.found.extra; }}});
    } else {
        columns.append_range(
            std::array{column("different", &Findings::different), column("retimed", &Findings::retimed)});
    }
    if (purpose.writes()) columns.push_back(column("repaired", &Findings::repaired));
    report_counts(invocation, tables, columns, "report_file");

    for (const TableStatus& table : tables) {
        Json& entry = entry_for(invocation.result, table.name);
        for (const auto& [name, field] : Findings::fields()) {
            if (!std::string_view(name).ends_with("partitions")) entry[name] = table.counts.found.*field;
        }
        if (purpose.sample < 1 && table.finished) report_sample(invocation, table, purpose.sample);
        if (!table.list_file.empty())
            invocation.text << fmt::format("The differences of {} are in {}\n", table.name, table.list_file);
    }
}

ExitCode verify(Invocation& invocation, Job& job, Moment start) {
    const Purpose& purpose = invocation.command.job.verify;
    Stage& stage = job.prepare_verify();
    const auto report = [&] {
        report_findings(invocation, stage.status());
        invocation.result["seconds"] = in_seconds(Clock::now() - start);
        invocation.wrote_rows |= total_of(stage.status()).found.repaired > 0;
    };
    const uint64_t rows = run_stage(invocation, stage, [&] { stage.finish(); }, report);
    const Findings total = total_of(stage.status()).found;
    explain(invocation.text, total, purpose);
    invocation.text << fmt::format("{} {}.\n", verdict_of(total, purpose), speed_text(rows, Clock::now() - start));
    return total.remaining > 0 ? differences : complete;
}

ExitCode run_verify(Invocation& invocation) {
    const Moment start = Clock::now();
    Job job(invocation.command.job, invocation.patience);
    return invocation.command.key ? show_key(invocation, job, *invocation.command.key) : verify(invocation, job, start);
}

}  // namespace cqlferry::cli
