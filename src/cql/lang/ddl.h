#pragma once

#include <string>

#include "model/schema.h"

// Writes the statements that create a schema. Every name is quoted.

namespace cqlferry::cql {

std::string qualified(std::string_view keyspace, std::string_view name);
inline std::string qualified(const Table& table) { return qualified(table.keyspace, table.name); }

/// The quoted names of the table's first `count` columns, with commas.
std::string column_list(const Table& table, size_t count);

std::string to_cql(const Option& option);
/// `((a, b), c)`
std::string primary_key(const Table& table);

std::string create_keyspace(const Schema& schema, const Options& more);
std::string create_type(std::string_view keyspace, const Type& type);
std::string create_table(const Table& table);
std::string alter_table(const Table& table, const Options& options);
std::string create_index(const Table& table, const Index& index);
std::string create_view(const Table& table, const View& view);

}  // namespace cqlferry::cql
