#pragma once

#include <mutex>

#include "engine/region.h"
#include "engine/run_file.h"
#include "engine/sink.h"

namespace cqlferry {

/// Puts a table's rows in order, on disk. It is filled like any other sink, so that filling it can be resumed; then it
/// is merged; then it can be read by region. Of rows that share a key, the one written last is kept.
class Sort : public TableSink {
public:
    /// Keeps what the file held when it was last synced. `regions` must outlive this.
    Sort(std::filesystem::path path, const Regions& regions, size_t width);

    WriteResult write(const Batch& batch, const Patience& patience) override;
    std::string mark(const Patience& /*patience*/) override { return format_version; }
    std::optional<std::string> lost_since(const std::string& mark, const Patience& patience) override;
    bool is_empty(const Patience& patience) override;
    void clear();
    /// Makes all that was written safe from a crash.
    void sync();

    /// Nothing may be written meanwhile, or afterwards.
    void merge(size_t memory, const Patience& patience);
    /// Any thread, once merged. It gives every row of the region's tokens and slice, and may give some that are done.
    std::unique_ptr<Reader> read(const Region& region) const;

private:
    static constexpr auto format_version = "1";

    /// Merges as many runs at a time as fit the memory. Returns how many that leaves.
    size_t merge_once(size_t memory, const Patience& patience);

    const std::filesystem::path path_;
    const Regions& regions_;
    const size_t width_;
    std::mutex mutex_;
    std::unique_ptr<File> file_;
    Run merged_;
    std::vector<uint64_t> landmarks_;
};

}  // namespace cqlferry
