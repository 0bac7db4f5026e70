#include "base/strings.h"
#include "cli/verbs.h"
#include "job/roles.h"

namespace cqlferry::cli {
namespace {

std::vector<std::string> describe(const std::map<std::string, std::vector<std::string>>& changes) {
    std::vector<std::string> lines;
    lines.reserve(changes.size());
    for (const auto& [change, names] : changes) lines.push_back(change + ": " + join(names, ", "));
    return lines;
}

void report_roles(const RoleTransfer& roles, Json& result) {
    result["roles"] = {{"statements", roles.statements()},
                       {"changes", roles.plan().changes},
                       {"differences", roles.differences()},
                       {"problems", roles.plan().problems}};
}

}  // namespace

std::vector<std::string> describe_changes(const SchemaPlan& plan) { return describe(plan.changes); }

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
    const Command& command = invocation.command;
    Job job(command.job, invocation.patience);
    const SchemaPlan& plan = job.schema_plan();
    report_schema(job, invocation.result);
    RoleTransfer roles = command.roles ? RoleTransfer(job, command.job.schema, invocation.patience) : RoleTransfer();
    if (command.roles) report_roles(roles, invocation.result);
    for (const std::string& change : describe(roles.plan().changes)) log(Level::note, change);
    if (command.diff) {
        std::vector<std::string> lines = plan.differences;
        lines.append_range(roles.differences());
        for (const std::string& line : lines) invocation.text << line << "\n";
        if (!lines.empty()) return differences;
        job.require_no_problems();
        roles.require_no_problems();
        invocation.text << "The target has the source's schema" << (command.roles ? " and roles" : "") << ".\n";
        return complete;
    }
    for (const std::string& change : describe_changes(plan)) log(Level::note, change);
    for (const std::string& conflict : roles.plan().conflicts) log(Level::warning, conflict);
    job.require_no_problems();
    roles.require_no_problems();
    print_statements(invocation.text, plan.before_data);
    print_statements(invocation.text, plan.after_data);
    print_statements(invocation.text, roles.statements());
    if (plan.before_data.empty() && plan.after_data.empty() && roles.plan().statements.empty()) {
        log(Level::note, "nothing is missing on the target");
    } else if (command.apply) {
        job.apply(plan.before_data);
        job.apply(plan.after_data);
        roles.apply(invocation.patience);
        log(Level::note, "applied to the target");
    }
    return complete;
}

}  // namespace cqlferry::cli
