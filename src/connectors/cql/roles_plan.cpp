#include "connectors/cql/roles_plan.h"

#include <fmt/format.h>

#include <ranges>

#include "base/strings.h"
#include "cql/lang/ddl.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

/// Every cluster makes this superuser for itself, and one that lacks it was hardened on purpose.
constexpr const char* first_role = "cassandra";

struct Resource {
    std::string name;  ///< As the target stores it
    std::string cql;
};

std::string role_named(const std::string& name) { return "role " + quote_text(name); }

/// The role itself, and all that it is a member of, however indirectly.
Names lineage(const Roles& roles, const std::string& name) {
    Names found;
    for (std::vector<std::string> left{name}; !left.empty();) {
        const std::string next = std::move(left.back());
        left.pop_back();
        if (found.insert(next).second && roles.accounts.contains(next))
            left.append_range(roles.accounts.at(next).member_of);
    }
    return found;
}

bool is_superuser(const Roles& roles, const std::string& name) {
    return std::ranges::any_of(lineage(roles, name), [&](const std::string& role) {
        return roles.accounts.contains(role) && roles.accounts.at(role).is_superuser;
    });
}

class RolePlanner {
public:
    RolePlanner(const Roles& source, const std::optional<Roles>& target, const RoleScope& scope)
        : source_(source),
          has_target_(target.has_value()),
          target_(target.value_or(
              Roles{.server = source.server, .checks_grants = source.checks_grants, .accounts = {{first_role, {}}}})),
          server_(target_.server),
          scope_(scope) {}

    RolePlan plan() {
        if (!target_.checks_logins) {
            return {.problems = {"the target asks for no login, so it takes no roles: set authenticator to "
                                 "PasswordAuthenticator there, and log in as a superuser"}};
        }
        if (source_.checks_grants && !target_.checks_grants) {
            plan_.conflicts.emplace_back(
                "the target checks no grants, so none is carried and every role may do everything there: set "
                "authorizer to CassandraAuthorizer");
        } else if (!source_.checks_grants && target_.checks_grants) {
            plan_.conflicts.emplace_back(
                "the source checks no grants and the target does, so roles may do there only what they are granted");
        }
        std::vector<std::string> names;
        for (const auto& [name, account] : source_.accounts) {
            if (name == first_role) {
                note("left as the target has it, with its password and grants", role_named(name));
                continue;
            }
            if (account.has_identities) note("certificate identities are not carried", role_named(name));
            target_.accounts.contains(name) ? compare(name, account) : create(name, account);
            if (target_.accounts.contains(name)) names.push_back(name);
        }
        // Servers refuse a membership that is already inherited, so the short ways go in before the long ones.
        for (const std::string& name : by_lineage(names) | std::views::reverse) plan_memberships(name);
        if (target_.checks_grants) {
            for (const std::string& name : names) plan_grants(name);
        }
        return plan_;
    }

private:
    void note(const std::string& change, const std::string& what) {
        if (!std::ranges::contains(plan_.changes[change], what)) plan_.changes[change].push_back(what);
    }

    void add(const std::string& what, RoleStatement statement) {
        plan_.missing.push_back(what + " is missing on the target");
        plan_.statements.push_back(std::move(statement));
    }

    std::vector<std::string> by_lineage(const std::vector<std::string>& names) const {
        std::multimap<size_t, std::string> sorted;
        for (const std::string& name : names) sorted.emplace(lineage(source_, name).size(), name);
        return {std::from_range, sorted | std::views::values};
    }

    std::string mapped_data_centre(const std::string& name) const {
        if (scope_.data_centres.contains(name)) return scope_.data_centres.at(name);
        auto factors = replication_factors(scope_.replication);
        std::erase_if(factors, [](const auto& entry) { return entry.second == 0; });
        const auto is_only = [&](const auto& map) { return map.size() == 1 && map.contains(name); };
        const bool is_obvious = server_.nodes_by_data_centre.size() == 1 &&
                                (is_only(source_.server.nodes_by_data_centre) || is_only(factors));
        return is_obvious ? server_.nodes_by_data_centre.begin()->first : name;
    }

    /// Where the role may log in on the target, with none for everywhere; or why that cannot be arranged.
    std::expected<Names, std::string> data_centres_for(const std::string& name, const Account& account) {
        Names allowed;
        if (account.data_centres.empty()) return allowed;
        for (const std::string& from : account.data_centres) {
            if (const std::string to = mapped_data_centre(from); server_.nodes_by_data_centre.contains(to)) {
                allowed.insert(to);
            } else {
                note(fmt::format("access to data centre {} is left out", from), role_named(name));
            }
        }
        const std::string limit = "it may log in only at " + join(account.data_centres, ", ");
        if (allowed.empty()) return std::unexpected(limit + ", and --map-dc does not say where that is on the target");
        if (target_.checks_data_centres) return allowed;
        if (allowed.size() < server_.nodes_by_data_centre.size())
            return std::unexpected(limit + ", and the target shows no CassandraNetworkAuthorizer to enforce that");
        note("not limited to data centres: the target cannot do that, and has only those allowed", role_named(name));
        return Names();
    }

    std::optional<std::string> obstacle_to(const std::string& name, const Account& account) const {
        if (!account.cidr_groups.empty())
            return "it may log in only from the CIDR groups " + join(account.cidr_groups, ", ");
        // The server puts the name, unescaped, in statements of its own.
        if (name.contains('\'') && (target_.checks_data_centres || server_.is_cassandra_from({5, 0})))
            return server_.name() + " fails halfway through creating a role with an apostrophe in its name";
        if (account.hash.empty()) return std::nullopt;
        if (!server_.is_cassandra_from({4, 1}) && !server_.is_scylla_from({2025, 1}))
            return server_.name() + " has no HASHED PASSWORD, which came with Cassandra 4.1 and ScyllaDB 2025.1";
        if (!server_.is_scylla && !account.hash.starts_with("$2a$"))
            return "its password is hashed in a way that Cassandra does not know";
        return std::nullopt;
    }

    void create(const std::string& name, const Account& account) {
        const auto data_centres = has_target_ ? data_centres_for(name, account) : account.data_centres;
        const auto obstacle = data_centres ? obstacle_to(name, account) : data_centres.error();
        if (obstacle && has_target_) {
            plan_.missing.push_back(role_named(name) + " is missing on the target");
            plan_.problems.push_back(
                fmt::format("{} cannot be carried: {}. If you create it on the target, it gets its grants",
                            role_named(name), *obstacle));
            return;
        }
        std::string options = fmt::format("LOGIN = {} AND SUPERUSER = {}", account.can_login, account.is_superuser);
        const auto limit = [&](const char* clause, const Names& names) {
            if (!names.empty()) options += fmt::format(" AND ACCESS {} {{{}}}", clause, join(names, ", ", quote_text));
        };
        limit("TO DATACENTERS", *data_centres);
        limit("FROM CIDRS", account.cidr_groups);
        const std::string start = fmt::format("CREATE ROLE IF NOT EXISTS {} WITH ", quote_text(name));
        add(role_named(name), account.hash.empty()
                                  ? RoleStatement{start + options}
                                  : RoleStatement{start + "HASHED PASSWORD = ", account.hash, " AND " + options});
        target_.accounts[name] = {};
    }

    void compare(const std::string& name, const Account& ours) {
        const Account& theirs = target_.accounts.at(name);
        std::vector<std::string> others;
        if (theirs.hash != ours.hash)
            others.emplace_back(theirs.hash.empty() ? "no password" : "another password hash");
        if (theirs.can_login != ours.can_login) others.push_back(fmt::format("LOGIN = {}", theirs.can_login));
        if (theirs.is_superuser != ours.is_superuser)
            others.push_back(fmt::format("SUPERUSER = {}", theirs.is_superuser));
        if (data_centres_for(name, ours) != theirs.data_centres) {
            others.push_back("access to " +
                             (theirs.data_centres.empty() ? "all data centres" : join(theirs.data_centres, " and ")));
        }
        if (theirs.cidr_groups != ours.cidr_groups) others.emplace_back("other CIDR groups");
        if (others.empty()) return;
        if (name == target_.user) {
            note("the target's login keeps what it has there: " + join(others, ", "), role_named(name));
        } else {
            plan_.conflicts.push_back(
                fmt::format("{} has {} on the target, and is not altered: drop it there to get the source's",
                            role_named(name), join(others, ", ")));
        }
    }

    void plan_memberships(const std::string& name) {
        const Names& wanted = source_.accounts.at(name).member_of;
        Names& held = target_.accounts.at(name).member_of;
        for (const std::string& group : held) {
            if (!wanted.contains(group)) report_extra(name, "membership of " + quote_text(group));
        }
        for (const std::string& group : by_lineage({std::from_range, wanted})) {
            const std::string what = fmt::format("membership of {} for {}", quote_text(group), quote_text(name));
            if (lineage(target_, name).contains(group)) continue;
            if (!target_.accounts.contains(group)) {
                note("left out, since the target has no such role", what);
            } else if (is_superuser(target_, group) && !is_superuser(source_, group)) {
                plan_.conflicts.push_back(what + " is left out: on the target it would make a superuser");
            } else if (lineage(target_, group).contains(name)) {
                plan_.conflicts.push_back(what + " is left out: the target has it the other way round");
            } else {
                add(what, {fmt::format("GRANT {} TO {}", quote_text(group), quote_text(name))});
                held.insert(group);
            }
        }
    }

    void report_extra(const std::string& name, const std::string& what) {
        if (name != target_.user)
            plan_.conflicts.push_back(fmt::format("{} has {} only on the target", role_named(name), what));
    }

    /// What one of the source's resources is on the target, or why it is nothing there.
    std::expected<std::vector<Resource>, std::string> map_resource(const std::string& resource) const {
        const auto one = [](std::string name, std::string cql) {
            return std::vector<Resource>{{std::move(name), std::move(cql)}};
        };
        if (resource == "data") return one(resource, "ALL KEYSPACES");
        if (resource == "roles") return one(resource, "ALL ROLES");
        if (resource == "functions") return one(resource, "ALL FUNCTIONS");
        if (resource == "mbean" && !server_.is_scylla) return one(resource, "ALL MBEANS");
        if (resource.starts_with("roles/")) {
            const std::string role = resource.substr(resource.find('/') + 1);
            if (!target_.accounts.contains(role)) return std::unexpected("the target has no such role");
            return one(resource, "ROLE " + quote_text(role));
        }
        const std::vector<std::string> path = split(resource, '/');
        if (path.size() < 2 || (path[0] != "data" && path[0] != "functions"))
            return std::unexpected("resources of this kind are not carried");
        if (path[1] != scope_.source_keyspace) return std::unexpected("they are on another keyspace");
        const std::string& keyspace = scope_.target_keyspace;
        const std::string parent = path[0] + "/" + keyspace;
        if (path[0] == "functions") {
            if (path.size() > 2) return std::unexpected("functions are not created");
            return one(parent, "ALL FUNCTIONS IN KEYSPACE " + quote_name(keyspace));
        }
        if (path.size() == 2) return one(parent, "KEYSPACE " + quote_name(keyspace));
        if (path[2] == "*") {
            if (!server_.is_cassandra_from({4, 1})) return std::unexpected(server_.name() + " has no ALL TABLES");
            return one(parent + "/*", "ALL TABLES IN KEYSPACE " + quote_name(keyspace));
        }
        std::vector<Resource> tables;
        for (const auto& [from, to] : scope_.tables) {
            if (from == path[2])
                tables.push_back({fmt::format("{}/{}", parent, to), "TABLE " + qualified(keyspace, to)});
        }
        if (tables.empty()) return std::unexpected("their table is not in this job");
        return tables;
    }

    /// Each resource on the target that this job is about, with its name in CQL.
    TextMap resources_in_scope() const {
        std::vector<std::string> names{"data", "roles", "functions", "mbean"};
        const std::string keyspace = "/" + scope_.source_keyspace;
        names.append_range(std::array{"data" + keyspace, "data" + keyspace + "/*", "functions" + keyspace});
        for (const auto& [from, to] : scope_.tables) names.push_back(fmt::format("data{}/{}", keyspace, from));
        for (const auto& [role, account] : source_.accounts) names.push_back("roles/" + role);
        TextMap resources;
        for (const std::string& name : names) {
            for (const Resource& resource : map_resource(name).value_or(std::vector<Resource>()))
                resources[resource.name] = resource.cql;
        }
        return resources;
    }

    bool target_knows(const std::string& permission, const Resource& resource) const {
        if (permission == "UNMASK" || permission == "SELECT_MASKED") return server_.is_cassandra_from({5, 0});
        if (permission == "DESCRIBE") return !server_.is_scylla || resource.name == "roles";
        static const Names everywhere{"ALTER", "AUTHORIZE", "CREATE", "DROP", "EXECUTE", "MODIFY", "SELECT"};
        return everywhere.contains(permission);
    }

    void plan_grants(const std::string& name) {
        const Account& account = source_.accounts.at(name);
        std::map<std::string, Names>& held = target_.accounts.at(name).grants;
        std::map<std::string, Names> wanted;
        for (const auto& [from, permissions] : account.grants) {
            const auto resources = map_resource(from);
            if (!resources) {
                note("grants are left out, since " + resources.error(), from + " to " + quote_text(name));
                continue;
            }
            for (const Resource& resource : *resources) {
                wanted[resource.name] = permissions;
                for (const std::string& permission : permissions) {
                    if (!held[resource.name].contains(permission)) grant(permission, resource, name);
                }
            }
        }
        // Whoever creates something is granted all of it, and to a superuser that adds nothing.
        if (is_superuser(source_, name) || !source_.checks_grants) return;
        if (in_scope_.empty()) in_scope_ = resources_in_scope();
        for (const auto& [resource, permissions] : held) {
            for (const std::string& permission : permissions) {
                if (in_scope_.contains(resource) && !wanted[resource].contains(permission))
                    report_extra(name, permission + " on " + in_scope_.at(resource));
            }
        }
    }

    void grant(const std::string& permission, const Resource& resource, const std::string& name) {
        const std::string what = fmt::format("{} ON {} TO {}", permission, resource.cql, quote_text(name));
        if (target_knows(permission, resource)) {
            add("grant " + what, {"GRANT " + what});
        } else {
            note(fmt::format("grants are left out, since {} lacks them", server_.name()), what);
        }
    }

    const Roles& source_;
    const bool has_target_;
    Roles target_;  // Gains the roles and memberships that are planned.
    const Server& server_;
    const RoleScope& scope_;
    TextMap in_scope_;
    RolePlan plan_;
};

}  // namespace

RolePlan plan_roles(const Roles& source, const std::optional<Roles>& target, const RoleScope& scope) {
    return RolePlanner(source, target, scope).plan();
}

}  // namespace cqlferry::cql
