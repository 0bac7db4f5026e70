#include "base/strings.h"
#include "cli/verbs.h"

namespace cqlferry::cli {

std::vector<std::string> describe_changes(const SchemaPlan& plan) {
    std::vector<std::string> lines;
    lines.reserve(plan.changes.size());
    for (const auto& [change, names] : plan.changes) lines.push_back(change + ": " + join(names, ", "));
    return lines;
}

void print_statements(std::ostream& out, const std::vector<std::string>& statements) {
    for (const std::string& statement : statements) out << statement << ";\n\n";
}

void report_schema(const Job& job, Json& result) {
    const SchemaPlan& plan = job.schema_plan();
    for (const Table& table : job.wanted().tables) result["tables"].push_back({{"name", table.full_name()}});
    result["before_data"] = plan.before_data;
    result["after_data"] = plan.after_data;
    result["changes"] = plan.changes;
    result["differences"] = plan.differences;
    result["problems"] = plan.problems;
}

ExitCode run_schema(Invocation& invocation) {
    Job job(invocation.command.job, invocation.patience);
    const SchemaPlan& plan = job.schema_plan();
    report_schema(job, invocation.result);
    if (invocation.command.diff) {
        for (const std::string& difference : plan.differences) invocation.text << difference << "\n";
        if (!plan.differences.empty()) return differences;
        job.require_no_problems();
        invocation.text << "The target has the source's schema.\n";
        return complete;
    }
    for (const std::string& change : describe_changes(plan)) log(Level::note, change);
    job.require_no_problems();
    print_statements(invocation.text, plan.before_data);
    print_statements(invocation.text, plan.after_data);
    if (plan.before_data.empty() && plan.after_data.empty()) {
        log(Level::note, "nothing is missing on the target");
    } else if (invocation.command.apply) {
        job.apply(plan.before_data);
        job.apply(plan.after_data);
        log(Level::note, "applied to the target");
    }
    return complete;
}

}  // namespace cqlferry::cli
