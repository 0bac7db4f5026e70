#pragma once

#include "connectors/cql/roles.h"

namespace cqlferry::cql {

/// What a job takes, and its names on the target.
struct RoleScope {
    std::string source_keyspace;
    std::string target_keyspace;
    std::multimap<std::string, std::string> tables;
    TextMap replication;   ///< Of the source's keyspace
    TextMap data_centres;  ///< An empty name leaves that data centre out.
};

struct RolePlan {
    std::vector<RoleStatement> statements;                    ///< To run once the keyspace and its tables exist
    std::map<std::string, std::vector<std::string>> changes;  ///< What is not carried as it is, and for whom
    std::vector<std::string> missing;                         ///< Differences that the statements remove
    std::vector<std::string> conflicts;                       ///< Differences that stay
    std::vector<std::string> problems;                        ///< Any of them forbids the statements.
};

/// Works out what `target` lacks of `source`. No statement alters a role that exists, or takes anything from it.
/// Without a target, the statements create the roles as the source has them.
RolePlan plan_roles(const Roles& source, const std::optional<Roles>& target, const RoleScope& scope);

}  // namespace cqlferry::cql
