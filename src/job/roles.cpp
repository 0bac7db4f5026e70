#include "job/roles.h"

#include <ranges>

#include "base/error.h"
#include "base/strings.h"

namespace cqlferry {

RoleTransfer::RoleTransfer(const Job& job, const cql::SchemaChoices& choices, const Patience& patience) {
    cql::Session source(job.source_cluster(), cql::Window::for_pages, patience);
    const cql::Roles wanted = cql::read_roles(source, patience);
    std::optional<cql::Roles> existing;
    if (!job.target_cluster().contacts.empty()) {
        target_ = std::make_unique<cql::Session>(job.target_cluster(), cql::Window::for_writes, patience);
        existing = cql::read_roles(*target_, patience);
    }
    const Schema& schema = job.source_schema();
    cql::RoleScope scope{schema.keyspace, job.wanted().keyspace, {}, schema.replication, choices.data_centres};
    for (const TableMapping& table : job.mapping().tables) scope.tables.emplace(table.rule.from, table.rule.to);
    plan_ = cql::plan_roles(wanted, existing, scope);
}

std::vector<std::string> RoleTransfer::statements() const {
    return {std::from_range, plan_.statements | std::views::transform(&cql::RoleStatement::shown)};
}

std::vector<std::string> RoleTransfer::differences() const {
    std::vector<std::string> lines = plan_.missing;
    lines.append_range(plan_.conflicts);
    return lines;
}

void RoleTransfer::require_no_problems() const {
    if (!plan_.problems.empty()) refuse("{}", join(plan_.problems, "\n"));
}

void RoleTransfer::apply(const Patience& patience) {
    std::vector<std::string> refusals;
    for (size_t done = 0; const cql::RoleStatement& statement : plan_.statements) {
        patience.check_stop();
        patience.waiting(fmt::format("changing the target's roles, {} of {}", ++done, plan_.statements.size()));
        if (const auto reason = cql::run_role_statement(*target_, statement, patience))
            refusals.push_back(statement.shown() + ": " + *reason);
    }
    if (!refusals.empty()) {
        fail("the target refuses {} of {} statements on roles; running this again tries only what is missing:\n  - {}",
             refusals.size(), plan_.statements.size(), join(refusals, "\n  - "));
    }
}

}  // namespace cqlferry
