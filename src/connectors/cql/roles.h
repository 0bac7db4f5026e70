#pragma once

#include <map>
#include <set>
#include <string>

#include "connectors/cql/server.h"

// Reads a cluster's roles, and runs the statements that change them.

namespace cqlferry::cql {

using Names = std::set<std::string>;

struct Account {
    bool can_login = false;
    bool is_superuser = false;
    std::string hash;  ///< Of the password, if there is one. It is a secret.
    Names member_of;
    std::map<std::string, Names> grants;  ///< By the server's name for the resource, such as `data/shop/users`
    Names data_centres;                   ///< Empty for all
    Names cidr_groups;                    ///< Likewise
    bool has_identities = false;          ///< Certificates that log in as this role
};

/// Who may do what on a cluster.
struct Roles {
    Server server;
    std::string user;  ///< Whom we are logged in as
    bool checks_logins = true;
    bool checks_grants = true;
    bool checks_data_centres = false;  ///< True only if it certainly does.
    std::map<std::string, Account> accounts;
};

/// Refuses if the session's role may not read them.
Roles read_roles(Session& session, const Patience& patience);

/// A statement that may hold a hash. Only `run_role_statement` sees it whole.
struct RoleStatement {
    std::string before_hash;
    std::string hash;
    std::string after_hash;

    /// With a placeholder that is a syntax error, so that it cannot become anyone's password.
    std::string shown() const { return before_hash + (hash.empty() ? "" : "<hidden>") + after_hash; }
};

/// Returns the server's reason if it refuses. No part of the hash is in that, nor in anything reported or thrown.
std::optional<std::string> run_role_statement(Session& session, const RoleStatement& statement,
                                              const Patience& patience);

}  // namespace cqlferry::cql
