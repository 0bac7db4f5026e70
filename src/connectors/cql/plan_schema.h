#pragma once

#include "connectors/cql/server.h"
#include "engine/sink.h"

namespace cqlferry::cql {

struct SchemaChoices {
    TextMap data_centres;         ///< The source's names to the target's
    bool allow_unmasked = false;  ///< Masked columns may arrive where they are not masked.
    bool allow_no_row_expiry = false;
};

/// Works out what `existing` lacks of `wanted`, and whether writes at `consistency` can arrive whole.
SchemaPlan plan_schema(const Schema& wanted, const Schema& existing, const Server& target, const SchemaChoices& choices,
                       Consistency consistency);

}  // namespace cqlferry::cql
