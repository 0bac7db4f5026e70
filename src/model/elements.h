#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/type.h"

namespace cqlferry {

/// One cell of a multi-cell value: an element of a list or set, an entry of a map, or a field of a user type.
struct Element {
    uint32_t index = 0;  ///< Its place in the value.
    Cell first;
    Cell second;  ///< A map's value.
};

/// A field that is null is no element.
std::vector<Element> elements_of(const Type& type, Cell value);

/// The value that has just these elements, which are in order.
std::string value_of(const Type& type, std::span<const Element> elements);

}  // namespace cqlferry
