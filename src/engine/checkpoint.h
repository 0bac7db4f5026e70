#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "engine/source.h"

// The format is described in docs/state.md.

namespace cqlferry {

struct Counts {
    uint64_t written = 0;
    uint64_t rejected = 0;
    uint64_t skipped = 0;

    uint64_t read() const { return written + rejected + skipped; }
    Counts& operator+=(const Counts& more) {
        written += more.written;
        rejected += more.rejected;
        skipped += more.skipped;
        return *this;
    }
};

struct TableProgress {
    std::string name;
    std::string source_identity;
    std::string target_mark;
    std::vector<Unit> remaining;
    Counts counts;              ///< Of everything else
    uint64_t rejects_size = 0;  ///< How much of the reject file is about everything else
};

using Progress = std::vector<TableProgress>;

struct Checkpoint {
    std::string definition;  ///< Of the job
    bool finished = false;
    Progress acknowledged;               ///< Holds while the target has all of `witnesses`.
    Progress synced;                     ///< Holds whatever happened to the target's servers.
    std::vector<std::string> witnesses;  ///< See `Durability`.
};

/// A job's folder, which one process has at a time.
class JobFolder {
public:
    /// Refuses if another process has it.
    JobFolder(const std::filesystem::path& state, const std::string& job);

    std::optional<Checkpoint> load() const;
    void save(const Checkpoint& checkpoint) const;
    /// The other jobs in the same state that have this definition and have not finished.
    std::vector<std::string> unfinished_like(const std::string& definition) const;
    std::filesystem::path rejects_file(const std::string& table) const { return path_ / (table + ".rejects.jsonl"); }

private:
    std::filesystem::path path_;
    File lock_;
};

}  // namespace cqlferry
