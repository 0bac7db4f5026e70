#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/cql/server.h"

// Turns what one server's schema says into what another accepts. Each function adds a line to `changes` for each thing
// that it alters.

namespace cqlferry::cql {

using Changes = std::vector<std::string>;

Options translate_options(Options options, bool from_scylla, const Server& target, Changes& changes);

/// Nothing, if the target has no index that can stand in for it.
std::optional<Index> translate_index(Index index, const Table& table, const Server& target, Changes& changes);

/// `data_centres` maps the source's names to the target's; an empty name leaves that data centre out.
/// Returns what is wrong where the result would be a guess.
std::expected<TextMap, std::string> translate_replication(const TextMap& replication, const TextMap& data_centres,
                                                          const Server& target, Changes& changes);

/// A class without its package.
std::string short_name(const std::string& class_name);

}  // namespace cqlferry::cql
