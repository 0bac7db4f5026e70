#pragma once

#include <deque>
#include <functional>

#include "engine/worker.h"

namespace cqlferry {

struct PassSettings {
    std::string definition;  ///< Of the job. A checkpoint of another one is refused.
    bool restart = false;
    size_t workers = 8;
    size_t memory = size_t{128} << 20;  ///< For the whole process
    double rate = 0;                    ///< Rows a second, or 0
    RejectLimit rejects;
    Duration checkpoint_period = 1s;
    double share = 1;             ///< Of each table
    std::string deed = "copied";  ///< For messages

    /// What is left for batches.
    size_t spare_memory() const;
    /// The checkpoint that a pass would go on from.
    std::optional<Checkpoint> to_resume(const Books& books) const;
};

/// Takes tables through their procedures, from where an earlier process stopped, and keeps the checkpoint.
class Pass {
public:
    /// Loads the checkpoint, and checks that what it says is done still holds. The references must outlive this.
    Pass(Procedures procedures, Store& store, Books books, PassSettings settings, const Patience& patience);

    /// Returns when every unit is done. However it ends, the checkpoint is saved.
    void run();
    /// Marks the pass as finished, so that the next one starts over.
    void finish();

    /// Any thread.
    std::vector<TableStatus> status() const { return ledger_.status(); }
    bool resumed() const { return resumed_; }

private:
    struct Snapshot {
        Moment taken_at;
        Progress progress;
    };

    void begin(const std::optional<Checkpoint>& checkpoint);
    void run_workers();
    /// Saves a checkpoint. Returns false, saving nothing, if the target has lost writes.
    bool save(bool finished = false);
    void rewind();
    void check_tables_unchanged();
    void check_nothing_parked() const;

    const Procedures procedures_;
    Store& store_;
    const Books books_;
    const PassSettings settings_;
    const Patience& patience_;
    Ledger ledger_;
    std::deque<Snapshot> history_;  // The first is safe from the death of a server.
    uint64_t losses_ = 0;
    bool resumed_ = false;
};

}  // namespace cqlferry
