#pragma once

#include "mapping/mapping.h"

namespace cqlferry {

/// A condition on the source's table, for the target's: with the new names, and less what is about dropped columns.
std::string condition_on_target(const std::string& condition, const TableRule& rule);

/// The condition on the source's table for what a user typed as a partition's key. That is either a condition, in the
/// names of either side, or the key's values with commas between them, where text needs no quotes.
std::string condition_for_key(const std::string& typed, const Table& source, const TableRule& rule);

}  // namespace cqlferry
