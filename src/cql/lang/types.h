#pragma once

#include <functional>
#include <string>

#include "model/type.h"

namespace cqlferry::cql {

/// Gives the user type of that name, or throws.
using UserTypes = std::function<Type(const std::string& name)>;

/// Reads a type as CQL spells it, such as `map<text, frozen<address>>`.
Type parse_type(std::string_view text, const UserTypes& user_types);

std::string to_cql(const Type& type);
/// The type with the fields of each user type in it, since two of one name may differ.
std::string with_fields(const Type& type);

}  // namespace cqlferry::cql
