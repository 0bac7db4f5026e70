#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "engine/counts.h"
#include "engine/source.h"

// The format is described in docs/state.md.

namespace cqlferry {

struct TableProgress {
    std::string name;
    std::string source_identity;
    std::string target_mark;
    std::vector<Unit> remaining;
    Counts counts;              ///< Of everything else
    uint64_t rejects_size = 0;  ///< How much of the table's list is about everything else
};

using Progress = std::vector<TableProgress>;

struct Checkpoint {
    std::string definition;  ///< Of the job
    bool finished = false;
    Progress acknowledged;               ///< Holds while the target has all of `witnesses`.
    Progress synced;                     ///< Holds whatever happened to the target's servers.
    std::vector<std::string> witnesses;  ///< See `Durability`.
};

/// The files of one pass: its checkpoint, and for each table a list of the rows that need attention.
struct Books {
    std::filesystem::path checkpoint;
    std::string list_name;

    std::optional<Checkpoint> load() const;
    void save(const Checkpoint& latest) const;
    std::filesystem::path list_file(const std::string& table) const {
        return checkpoint.parent_path() / (table + "." + list_name + ".jsonl");
    }
};

/// A job's folder, which one process has at a time.
class JobFolder {
public:
    /// Refuses if another process has it.
    JobFolder(const std::filesystem::path& state, const std::string& job);

    Books copy_books() const;
    /// A quick look leaves the checkpoint and the reports of a whole verify alone.
    Books verify_books(bool is_quick) const {
        return is_quick ? Books{path_ / "look.json", "sampled"} : Books{path_ / "verify.json", "differences"};
    }
    /// The other jobs in the same state that have this definition and whose copy has not finished.
    std::vector<std::string> unfinished_like(const std::string& definition) const;

private:
    std::filesystem::path path_;
    File lock_;
};

}  // namespace cqlferry
