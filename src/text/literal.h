#pragma once

#include <span>
#include <string>

#include "model/schema.h"

namespace cqlferry {

/// A name as CQL needs it written, whatever its letters.
std::string quote_name(std::string_view name);
std::string quote_text(std::string_view text);

/// A value as a CQL literal that gives the same value. One that has no literal, being empty or malformed, is in hex.
std::string to_literal(const Type& type, Cell value);

/// `id = 1 AND day = '2020-01-02'`, for the leading cells of a row that have a value and are in the key.
std::string describe_key(const Table& table, std::span<const Cell> cells);

}  // namespace cqlferry
