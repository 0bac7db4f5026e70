#pragma once

#include "engine/sink.h"

namespace cqlferry::cql {

/// Whether every value of one type is, byte for byte, the same value of another.
bool can_hold(const Type& target, const Type& source);

/// Whether they answer the same queries. Indexes may differ in name.
bool is_alike(const Index& a, const Index& b);
bool is_alike(const View& a, const View& b);

/// Each adds to the plan's differences, and to its problems where rows would not arrive whole.
void compare_types(const std::string& name, const Type& wanted, const Type& existing, SchemaPlan& plan);
void compare_tables(const Table& wanted, const Table& existing, SchemaPlan& plan);
void compare_options(const std::string& name, const Options& wanted, const Options& existing, SchemaPlan& plan);

}  // namespace cqlferry::cql
