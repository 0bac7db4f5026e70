#pragma once

#include <atomic>
#include <mutex>

#include "connectors/cql/delivery.h"

namespace cqlferry::cql {

/// Sees to it that lists end with their elements once. A list is written as a removal and then prepends, which can be
/// repeated; two things still leave an element twice, and both show when the list is read back:
///
/// - A straggler: an attempt with no known outcome lands beside the next one. Writing the list again mends it.
/// - A twin: the application wrote the element to both clusters, and the target's copy is newer than our removal.
///   A later removal mends it, once the source has been read after that time. If the application assigned the whole
///   list, the twin's tombstone can also hide our element, which then has to be written a little later.
///
/// Any thread may call it.
class ListGuard {
public:
    struct Settings {
        Duration clock_skew;  ///< Also the most by which an application's two writes may differ in time
        /// Elements from before this have no twins, since the table was empty later.
        WriteTime twins_from{INT64_MIN};
    };

    ListGuard(WriteContext& context, Settings settings) : context_(context), settings_(settings) {}

    WriteResult write(const Batch& batch, const Patience& patience);
    void expect_stragglers() { cut_off_at_ = Clock::now(); }
    Moment stragglers_until() const { return cut_off_at_.load() + context_.straggler_time; }

private:
    struct List {
        uint32_t row;
        std::span<const Part> runs;
        // When last read back
        size_t surplus = 0;
        size_t missing = 0;
    };

    struct Job {
        const Batch& batch;
        const Patience& patience;
        Delivery delivery;
    };

    void mend_stragglers(Job& job, const std::vector<List>& lists, bool all_are_suspect);
    bool mend_twins(Job& job, const std::vector<List>& all);
    bool may_read_again(const Job& job, const List& list);
    std::vector<List> read_back(Job& job, std::vector<List> lists, bool ask_all);
    void compare(List& list, const Rows& stored) const;

    WriteContext& context_;
    const Settings settings_;
    std::atomic<Moment> cut_off_at_;  // When writes were last left with no known outcome
    std::mutex mutex_;
    std::map<std::string, int> readings_;  // Of lists that were too fresh to mend
};

}  // namespace cqlferry::cql
