#pragma once

#include <atomic>

#include "engine/pass.h"
#include "engine/sort.h"

namespace cqlferry {

/// A pass, and before it one that sorts those of its sources that are not in the target's order.
class Stage {
public:
    /// What the tables need.
    struct Work {
        Procedures procedures;
        std::vector<Transfer> sorts;  ///< Each has a `Sort` for its sink.
    };

    static std::filesystem::path sort_file(const Books& books, const Table& table);

    /// `store` and `patience` must outlive this.
    Stage(Work work, Store& store, const Books& books, const PassSettings& settings, const Patience& patience);

    void run();
    /// So that the next one starts over.
    void finish();

    bool resumed() const { return pass_.resumed(); }
    /// Any thread.
    std::vector<TableStatus> status() const { return pass_.status(); }
    /// The same, or while it sorts that of the sort.
    std::vector<TableStatus> progress() const { return is_sorting_ && sorting_ ? sorting_->status() : status(); }

private:
    struct Sorts : Store {
        Durability durability() override;
        void confirm(const Patience& /*patience*/) override {}

        std::vector<std::shared_ptr<Sort>> all;
    };

    const Patience& patience_;
    const size_t memory_;
    std::vector<std::filesystem::path> sort_files_;
    Sorts sorts_;
    std::optional<Pass> sorting_;
    Pass pass_;
    std::atomic<bool> is_sorting_ = false;
};

}  // namespace cqlferry
