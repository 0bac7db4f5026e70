#include "connectors/cql/roles.h"

#include <fmt/format.h>

#include "base/error.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

Names names_in(const Record& record, const std::string& column) { return {std::from_range, record.list(column)}; }

class RoleReader {
public:
    RoleReader(Session& session, const Patience& patience) : session_(session), patience_(patience) {}

    Roles read() {
        roles_ = {Server::of(session_, patience_), session_.config().user};
        const std::string own = roles_.user.empty() ? "" : " OF " + quote_text(roles_.user);
        roles_.checks_logins = !is_refused("LIST ROLES" + own, "anonymous");
        roles_.checks_grants = roles_.checks_logins && !is_refused("LIST ALL PERMISSIONS" + own, "AllowAllAuthorizer");
        const auto network = roles_.server.setting({"network_authorizer.class_name", "network_authorizer"});
        roles_.checks_data_centres = network.value_or("").ends_with("CassandraNetworkAuthorizer");

        read_accounts();
        for_each("role_permissions", "", [](Account& account, const Record& record) {
            account.grants[record.text("resource")] = names_in(record, "permissions");
        });
        if (roles_.server.is_scylla) return roles_;
        for_each("network_permissions", "roles/",
                 [](Account& account, const Record& record) { account.data_centres = names_in(record, "dcs"); });
        for_each("cidr_permissions", "",
                 [](Account& account, const Record& record) { account.cidr_groups = names_in(record, "cidr_groups"); });
        for_each("identity_to_role", "", [](Account& account, const Record&) { account.has_identities = true; });
        return roles_;
    }

private:
    bool is_refused(const std::string& text, std::string_view reason) {
        const auto answer = session_.try_query(text, patience_);
        return !answer && answer.error().message.contains(reason);
    }

    void read_accounts() {
        // ScyllaDB has moved its tables, and an upgrade leaves stale ones behind, so the newest place comes first.
        for (const char* keyspace : roles_.server.is_scylla ? std::vector{"system", "system_auth_v2", "system_auth"}
                                                            : std::vector{"system_auth"}) {
            keyspace_ = keyspace;
            for (const Record& record : records("roles")) {
                roles_.accounts[record.text("role")] = {record.number("can_login") != 0,
                                                        record.number("is_superuser") != 0, record.text("salted_hash"),
                                                        names_in(record, "member_of")};
            }
            if (!roles_.accounts.empty()) return;
        }
        if (roles_.checks_logins) refuse("the {} does not keep its roles in system_auth", session_.config().side);
    }

    void for_each(const std::string& table, std::string_view prefix, void (*take)(Account&, const Record&)) {
        for (const Record& record : records(table)) {
            const std::string role = record.text("role");
            if (!role.starts_with(prefix)) continue;
            const auto account = roles_.accounts.find(role.substr(prefix.size()));
            if (account != roles_.accounts.end()) take(account->second, record);
        }
    }

    /// None, if this server has no such table.
    std::vector<Record> records(const std::string& table) {
        const std::string name = keyspace_ + "." + table;
        auto answer = session_.try_query("SELECT * FROM " + name, patience_, no_node, Consistency::quorum);
        if (answer) return std::move(*answer);
        const std::string& side = session_.config().side;
        if (answer.error().code == ErrorCode::unauthorized) {
            refuse(
                "--roles needs to read {} on the {}: log in there as a superuser, or GRANT SELECT ON KEYSPACE {} ({})",
                name, side, keyspace_, answer.error().message);
        }
        if (answer.error().code != ErrorCode::invalid)
            fail("cannot read {} on the {}: {}", name, side, answer.error().message);
        return {};
    }

    Session& session_;
    const Patience& patience_;
    Roles roles_;
    std::string keyspace_;
};

/// Servers quote statements, and may cut them anywhere, so even a piece of the hash counts.
std::string without_hash(const std::string& message, std::string_view hash) {
    const size_t piece = std::min<size_t>(hash.size(), 5);
    std::string shown = message;
    for (size_t at = 0; piece > 0 && at + piece <= message.size(); ++at) {
        if (hash.contains(std::string_view(message).substr(at, piece))) shown.replace(at, piece, piece, '*');
    }
    return shown;
}

}  // namespace

Roles read_roles(Session& session, const Patience& patience) { return RoleReader(session, patience).read(); }

std::optional<std::string> run_role_statement(Session& session, const RoleStatement& statement,
                                              const Patience& patience) {
    const std::string& hash = statement.hash;
    const Patience discreet{patience.stop, patience.limit,
                            [&](const std::string& reason) { patience.waiting(without_hash(reason, hash)); }};
    try {
        const auto answer = session.try_query(
            statement.before_hash + (hash.empty() ? "" : quote_text(hash)) + statement.after_hash, discreet);
        if (answer) return std::nullopt;
        return without_hash(answer.error().message, hash);
    } catch (const Error& error) {
        throw Error(error.kind(), without_hash(error.what(), hash));
    }
}

}  // namespace cqlferry::cql
