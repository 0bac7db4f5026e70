#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "engine/status.h"

namespace cqlferry {

/// How many rejected rows a job puts up with: a number, or a share of the rows read.
struct RejectLimit {
    double value = 100;
    bool is_share = false;

    /// A share is not judged on the first few rows.
    bool exceeded_by(const Counts& counts, bool at_end) const {
        const auto read = static_cast<double>(at_end ? counts.read() : std::max<uint64_t>(counts.read(), 10'000));
        return static_cast<double>(counts.rejected) > (is_share ? value * read : value);
    }
};

/// Which units are left, who has them, and what became of all other rows. The two always change together, so that any
/// snapshot can be resumed from with counts that add up. Any thread may call it.
class Ledger {
public:
    /// What a procedure remembers of a unit that it puts off. A checkpoint has only the unit.
    struct Notes {
        virtual ~Notes() = default;

        Moment due;
        size_t bytes = 0;  ///< That they take
    };

    struct Task {
        size_t table;
        Unit unit;
        bool taken = false;
        std::optional<Parked> parked;
        std::shared_ptr<Notes> notes;
    };
    using Ticket = std::list<Task>::iterator;

    /// What one batch came to.
    struct Step {
        std::vector<Unit> rest;  ///< The first stays with the ticket. If there is none, the ticket ends.
        Counts counts;
        std::string lines;  ///< For the table's list
        std::vector<std::pair<Unit, Parked>> parked;
        std::optional<std::pair<Unit, std::shared_ptr<Notes>>> put_off;
    };

    /// `share` is how much of each table the pass is about.
    Ledger(Books books, RejectLimit limit, double share) : books_(std::move(books)), limit_(limit), share_(share) {}

    /// Goes back to a snapshot, the lists included. No ticket may be out.
    void restore(Progress progress);
    Progress snapshot() const;
    std::vector<TableStatus> status() const;

    /// Waits for a unit. Returns nothing once there will be no more, or on a stop.
    std::optional<Ticket> take(const std::stop_token& stop);
    /// A unit that was put off and is due. Waits for one only while all their notes take more than `room`.
    std::optional<Ticket> take_due(size_t room, const std::stop_token& stop);
    /// Throws if the step's rejects pass the limit. They are in the file then, but the step is not recorded.
    void advance(Ticket ticket, Step step);
    /// Throws if the rejects of the whole job pass the limit.
    void judge_rejects() const;

    size_t open_tasks() const;
    size_t put_off_bytes() const;
    /// Counts one more stuck unit, and returns how many there have been since the table last gave a batch.
    size_t note_stuck(size_t table);
    void note_unstuck(size_t table);

private:
    [[noreturn]] void too_many_rejects(const TableProgress& table) const;

    bool is_due() const { return !later_.empty() && later_.front().notes->due <= Clock::now(); }
    Ticket take_first_due();
    void await_change(std::unique_lock<std::mutex>& lock, const std::stop_token& stop);

    const Books books_;
    const RejectLimit limit_;
    const double share_;
    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    Progress tables_;  // Without their units
    std::vector<size_t> stuck_;
    std::list<Task> tasks_;
    std::list<Task> later_;  // What is put off, the earliest first
    size_t later_bytes_ = 0;
    std::list<Task> parked_;
    uint64_t changes_ = 0;
    Counts total_;
    bool limit_passed_ = false;
};

}  // namespace cqlferry
