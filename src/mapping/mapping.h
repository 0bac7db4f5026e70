#pragma once

#include <string>
#include <vector>

#include "mapping/widen.h"
#include "model/schema.h"

namespace cqlferry {

/// What to do with one source table.
struct TableRule {
    std::string from;
    std::string to;  ///< Empty to keep the name
    std::string filter;
    TextMap renames;
    std::vector<std::string> drops;

    std::string renamed(const std::string& column) const {
        return renames.contains(column) ? renames.at(column) : column;
    }
    /// CQL text with the target's names for the source's columns.
    std::string with_new_names(const std::string& text) const;
};

/// Which tables a job takes, and what it makes of them.
struct MappingRules {
    std::vector<TableRule> tables;  ///< If there are any, only these
    std::vector<std::string> include;
    std::vector<std::string> exclude;  ///< Also of views
    std::vector<std::string> without;  ///< Views and indexes. Leaving them out makes no other job of it.
    TextMap renames;                   ///< From `[TABLE.]COLUMN`
    std::vector<std::string> drops;    ///< `[TABLE.]COLUMN`
    std::string filter;
    std::string target_table;  ///< If the target's URL names one
};

struct TableMapping {
    TableRule rule;
    Widening widening;
};

struct Mapping {
    Schema wanted;                         ///< On the target
    std::vector<TableMapping> tables;      ///< One for each of its tables
    std::vector<std::string> differences;  ///< Where `wanted` follows the target and not the source
};

/// Applies the rules to a source's schema. Where a table exists on the target with wider numbers, it keeps those.
/// Refuses a rule that matches nothing, since that is a misspelling.
Mapping map_schema(const Schema& source, const Schema& target, const MappingRules& rules);

}  // namespace cqlferry
