#include "connectors/cql/masks.h"

#include "base/error.h"
#include "base/strings.h"
#include "connectors/cql/catalog.h"
#include "cql/lang/ddl.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

bool may_unmask(Session& session, const Table& table, const Patience& patience) {
    const std::string& user = session.config().user;
    const std::string role = user.empty() ? "" : " OF " + quote_text(user);
    const auto roles = session.try_query("LIST ROLES" + role, patience);
    // Where nobody logs in, everybody may do everything.
    if (!roles) return roles.error().message.contains("anonymous");
    const auto grants = session.try_query("LIST UNMASK ON " + qualified(table) + role, patience);
    if (!grants && grants.error().message.contains("AllowAllAuthorizer")) return true;
    // With a certificate for a login, the role is not known here.
    if (user.empty()) return false;
    return (grants && !grants->empty()) ||
           std::ranges::any_of(*roles, [](const Record& r) { return r.number("super") != 0; });
}

}  // namespace

void refuse_masked(Session& session, const Server& server, const Table& table, const Selection& selection,
                   const Patience& patience) {
    if (!server.is_cassandra_from({5, 0}) || server.setting({"dynamic_data_masking_enabled"}) == "false") return;
    std::vector<std::string> masked;
    for (const Record& mask :
         session.query("SELECT column_name FROM system_schema.column_masks" + where_table(table), patience)) {
        if (!std::ranges::contains(selection.dropped, mask.text("column_name")))
            masked.push_back(mask.text("column_name"));
    }
    if (masked.empty() || may_unmask(session, table, patience)) return;
    refuse(
        "{} has masked columns ({}), and this role would read the masks in place of the values: GRANT UNMASK ON {} "
        "to it, or leave them out with --drop",
        table.full_name(), join(masked, ", "), qualified(table));
}

}  // namespace cqlferry::cql
