#pragma once

#include "model/batch.h"
#include "model/schema.h"

// The format is described in docs/state.md.

namespace cqlferry {

/// A line of JSON with all that the row held.
std::string format_reject(const Table& table, RowView row, const std::string& reason);

}  // namespace cqlferry
