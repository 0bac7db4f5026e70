#pragma once

#include <compare>

#include "model/type.h"

namespace cqlferry {

/// The order in which servers store values: null, then empty, then the type's own order.
std::weak_ordering compare(const Type& type, Cell a, Cell b);

/// The time in a version 1 UUID, in tenths of a microsecond since 1582.
uint64_t time_of_uuid(Bytes uuid);

}  // namespace cqlferry
