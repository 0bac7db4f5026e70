#pragma once

#include "connectors/cql/server.h"

namespace cqlferry::cql {

/// Reads a keyspace from system_schema. If it does not exist, the result has no replication.
/// The name is as a user types it: see `readings_of`.
Schema read_schema(Session& session, const Server& server, const std::string& keyspace, const Patience& patience);

/// The keyspaces that are not the server's own.
std::vector<std::string> list_keyspaces(Session& session, const Patience& patience);

/// ` WHERE keyspace_name = … AND table_name = …`
std::string where_table(const Table& table);

/// The table's id as it is now; empty if it is gone.
std::string current_id(Session& session, const Table& table, const Patience& patience);

}  // namespace cqlferry::cql
