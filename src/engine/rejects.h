#pragma once

#include <filesystem>
#include <span>

#include "engine/sink.h"

// The format is described in docs/state.md.

namespace cqlferry {

/// One line of JSON for each rejected row, with all that it held.
std::string format_rejects(const Table& table, const Batch& batch, std::span<const Rejection> rejections);

/// Adds lines durably, and returns the file's new size.
uint64_t append_rejects(const std::filesystem::path& file, Bytes lines);

/// Cuts off what was added after the file had that size.
void rewind_rejects(const std::filesystem::path& file, uint64_t size);

}  // namespace cqlferry
