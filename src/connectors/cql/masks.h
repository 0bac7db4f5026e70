#pragma once

#include "connectors/cql/server.h"
#include "engine/source.h"

namespace cqlferry::cql {

/// Refuses if the session's role would be given masks in place of the values of a selected column. The server gives
/// no sign of doing so.
void refuse_masked(Session& session, const Server& server, const Table& table, const Selection& selection,
                   const Patience& patience);

}  // namespace cqlferry::cql
