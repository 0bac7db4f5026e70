#pragma once

#include "base/file.h"
#include "engine/source.h"
#include "model/encoding.h"

// Sorted runs of rows on disk. The format is described in docs/state.md.

namespace cqlferry {

/// Where a run's blocks are in its file.
struct Run {
    static constexpr size_t header_size = 16;

    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t largest_block = 0;

    /// Reads the header at that offset.
    static Run at(const File& file, uint64_t offset);
};

/// Adds a run to the end of a file.
class RunWriter {
public:
    explicit RunWriter(File& file) : file_(file) { run_.start = run_.end = file.size() + Run::header_size; }

    void add(RowView row);
    Run finish();
    /// The offsets of some thousands of blocks at most, evenly spread, from the first on.
    const std::vector<uint64_t>& landmarks() const { return landmarks_; }

private:
    void close_block();

    File& file_;
    Run run_;
    ByteWriter block_;
    std::vector<uint64_t> landmarks_;
    uint64_t blocks_ = 0;
    uint64_t stride_ = 1;
};

/// Reads a run, or what follows the start of one of its blocks, a block at a time. It takes no lease.
class RunReader : public Reader {
public:
    RunReader(const File& file, Run run, size_t width) : file_(file), run_(run), width_(width) {}

    ReadResult next(Batch& batch) override;

private:
    const File& file_;
    Run run_;  // What is left
    const size_t width_;
};

}  // namespace cqlferry
