#pragma once

#include "connectors/cql/roles_plan.h"
#include "job/job.h"

namespace cqlferry {

/// The source's roles, on their way to a job's target. Nothing that it returns, logs or throws holds a hash, except
/// the statements in `plan`.
class RoleTransfer {
public:
    /// Carries nothing.
    RoleTransfer() = default;
    /// Reads both clusters, and changes nothing.
    RoleTransfer(const Job& job, const cql::SchemaChoices& choices, const Patience& patience);

    const cql::RolePlan& plan() const { return plan_; }
    std::vector<std::string> statements() const;
    std::vector<std::string> differences() const;
    void require_no_problems() const;

    /// The job's tables must exist. It goes on past a statement that the target refuses, and then fails.
    void apply(const Patience& patience);

private:
    std::unique_ptr<cql::Session> target_;
    cql::RolePlan plan_;
};

}  // namespace cqlferry
