// What real Cassandra 4.1 and 5.0 cannot show. No real ScyllaDB is involved.

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/strings.h"
#include "connectors/cql/roles_plan.h"
#include "cql/testing/scripted_node.h"

namespace cqlferry::cql::testing {
namespace {

constexpr const char* bcrypt = "$2a$10$Zm9vYmFyQmF6UXV4MTIzNOabcdefghijklmnopqrstuvwxyzABCDE";

Roles cluster(Server::Version version, std::map<std::string, Account> accounts = {},
              std::map<std::string, int> data_centres = {{"a", 1}}) {
    return {
        .server = {.is_scylla = version[0] > 5, .version = version, .nodes_by_data_centre = std::move(data_centres)},
        .accounts = std::move(accounts)};
}

std::string outcome(const Roles& source, const Roles& target, const TextMap& data_centres = {}) {
    const RolePlan plan = plan_roles(source, target, {"ks", "ks", {}, {}, data_centres});
    return join(plan.problems, "\n") + join(plan.conflicts, "\n") + join(plan.statements, "\n", &RoleStatement::shown);
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

TEST(Roles, HashesGoOnlyWhereTheyWork) {
    const Roles source = cluster({5, 0}, {{"app", {.hash = bcrypt}}});
    for (const Server::Version old : {Server::Version{3, 11}, {4, 0}, {6, 2}, {2024, 2}})
        EXPECT_HAS(outcome(source, cluster(old)), "has no HASHED PASSWORD");
    EXPECT_HAS(outcome(source, cluster({2025, 1})), "CREATE ROLE");
    const Roles scylla = cluster({2025, 1}, {{"app", {.hash = "$6$salt$sha512"}}});
    EXPECT_HAS(outcome(scylla, cluster({5, 0})), "Cassandra does not know");
    EXPECT_HAS(outcome(scylla, cluster({2025, 1})), "CREATE ROLE");
}

TEST(Roles, AccessIsNotWidened) {
    const Roles source = cluster({5, 0}, {{"app", {.data_centres = {"a"}}}}, {{"a", 1}, {"b", 1}});
    Roles target = cluster({5, 0}, {}, {{"x", 1}, {"y", 1}});
    EXPECT_HAS(outcome(source, target), "--map-dc does not say");
    EXPECT_HAS(outcome(source, target, {{"a", "y"}}), "no CassandraNetworkAuthorizer");
    target.checks_data_centres = true;
    EXPECT_HAS(outcome(source, target, {{"a", "y"}}), "ACCESS TO DATACENTERS {'y'}");
    EXPECT_EQ(outcome(source, cluster({5, 0})),
              "CREATE ROLE IF NOT EXISTS 'app' WITH LOGIN = false AND SUPERUSER = false");

    EXPECT_HAS(outcome(cluster({5, 0}, {{"app", {.cidr_groups = {"office"}}}}), target), "only from the CIDR groups");
    EXPECT_HAS(outcome(cluster({5, 0}, {{"cassandra", {}}, {"app", {.member_of = {"cassandra"}}}}),
                       cluster({5, 0}, {{"cassandra", {.is_superuser = true}}})),
               "would make a superuser");
}

TEST(Roles, AnAuthorizerOnOneSideOnlyIsNamed) {
    const Roles strict = cluster({5, 0}, {{"app", {.grants = {{"data", {"SELECT"}}}}}});
    Roles lax = cluster({5, 0}, {{"app", {}}});
    lax.checks_grants = false;
    EXPECT_TRUE(outcome(strict, lax).ends_with("set authorizer to CassandraAuthorizer"));
    EXPECT_HAS(outcome(lax, strict), "the source checks no grants");
}

TEST(Roles, ScyllaIsReadFromItsNewestTablesAtQuorum) {
    for (const std::string place : {"system", "system_auth_v2", "system_auth"}) {
        const ScriptedNode node(
            {.scylla_shards = 1, .intercept = [&](const auto& call) -> std::optional<Message> {
                 if (!call.text.ends_with(".roles")) return std::nullopt;
                 EXPECT_EQ(decode_query(4, call.request.body).parameters.consistency, Consistency::quorum);
                 const bool is_current = call.text.ends_with(" " + place + ".roles");
                 if (!is_current && !call.text.contains("system_auth."))
                     return ScriptedNode::error(ErrorCode::invalid, "");
                 return ScriptedNode::result({{{"role", {Kind::text}, is_current ? "app" : "stale"}}});
             }});
        Session session({.contacts = {{"127.0.0.1", node.port()}}}, Window::for_pages, {});
        EXPECT_TRUE(read_roles(session, {}).accounts.contains("app")) << place;
    }
}

TEST(Roles, AServerThatEchoesTheHashDoesNotLeakIt) {
    for (const ErrorCode code : {ErrorCode::syntax_error, ErrorCode::server_error, ErrorCode::overloaded}) {
        const ScriptedNode node({.intercept = [&](const auto& call) -> std::optional<Message> {
            if (!call.text.starts_with("CREATE")) return std::nullopt;
            return ScriptedNode::error(code, "near " + call.text + " or ..." + std::string(bcrypt).substr(50, 6));
        }});
        Session session({.contacts = {{"127.0.0.1", node.port()}}}, Window::for_pages, {});
        std::string said;
        const Patience patience{.limit = 300ms, .report = [&](const std::string& reason) { said += reason; }};
        try {
            said += run_role_statement(session, {"CREATE ", bcrypt, ""}, patience).value_or("");
        } catch (const Error& error) {
            said += error.what();
        }
        EXPECT_HAS(said, "near CREATE '" + std::string(60, '*') + "' or ...******");
        EXPECT_FALSE(said.contains("Zm9v")) << said;
    }
}

}  // namespace
}  // namespace cqlferry::cql::testing
