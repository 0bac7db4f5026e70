#pragma once

#include <optional>
#include <string>

#include "model/type.h"

namespace cqlferry {

/// A valid value strictly between two others in the type's order, for bisecting a partition by clustering key.
/// A missing bound is that end of the type. Repeated bisection reaches any one value.
///
/// Returns nothing if there is no such value, or if values of the type cannot be bisected: collections, tuples, user
/// types, vectors and addresses.
std::optional<std::string> value_between(const Type& type, const std::optional<std::string>& low,
                                         const std::optional<std::string>& high);

}  // namespace cqlferry
