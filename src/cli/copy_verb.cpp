#include "base/log.h"
#include "cli/stage_run.h"

namespace cqlferry::cli {

ExitCode run_copy(Invocation& invocation) {
    const Moment start = Clock::now();
    const bool verifies = invocation.command.verify;
    Job job(invocation.command.job, invocation.patience);
    Stage& copy = job.prepare_copy();
    for (const std::string& change : describe_changes(job.schema_plan())) log(Level::note, change);

    const auto finish = [&] {
        job.apply(job.schema_plan().after_data);
        if (!verifies) copy.finish();
    };
    const auto report = [&] {
        const std::vector<TableStatus> tables = copy.status();
        report_counts(invocation, tables,
                      {{"read", &Counts::read},
                       {"written", &Counts::written},
                       {"rejected", &Counts::rejected},
                       {"skipped", &Counts::skipped}},
                      "rejects_file");
        for (const TableStatus& table : tables) {
            if (!table.list_file.empty())
                invocation.text << fmt::format("The rejected rows of {} are in {}\n", table.name, table.list_file);
        }
        invocation.result["seconds"] = in_seconds(Clock::now() - start);
        invocation.wrote_rows = total_of(tables).written > 0;
    };
    const uint64_t rows = run_stage(invocation, copy, finish, report);
    if (!job.schema_plan().after_data.empty())
        log(Level::note, "the target builds its new indexes and views in the background");

    const ExitCode code = total_of(copy.status()).rejected > 0 ? rejected_rows : complete;
    invocation.text << fmt::format("{} {}.\n",
                                   code == rejected_rows ? "Finished with rejected rows"
                                   : verifies            ? "Copied"
                                                         : "Complete",
                                   speed_text(rows, Clock::now() - start));
    if (!verifies) return code;

    // The copy stays unfinished meanwhile, so that the same command goes on with the verify.
    invocation.text << "\n";
    const ExitCode verdict = verify(invocation, job, Clock::now());
    copy.finish();
    invocation.result["seconds"] = in_seconds(Clock::now() - start);
    return verdict == complete ? code : verdict;
}

}  // namespace cqlferry::cli
