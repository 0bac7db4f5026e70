#pragma once

#include "engine/sink.h"

namespace cqlferry::cql {

/// Whether every value of one type is, byte for byte, the same value of another.
bool can_hold(const Type& target, const Type& source);

/// Each adds to the plan's differences, and to its problems where rows would not arrive whole.
void compare_types(const std::string& name, const Type& wanted, const Type& existing, SchemaPlan& plan);
void compare_tables(const Table& wanted, const Table& existing, SchemaPlan& plan);
void compare_options(const std::string& name, const Options& wanted, const Options& existing, SchemaPlan& plan);

}  // namespace cqlferry::cql
