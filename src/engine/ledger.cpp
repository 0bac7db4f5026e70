#include "engine/ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "engine/rejects.h"

namespace cqlferry {

void Ledger::restore(Progress progress) {
    const std::scoped_lock lock(mutex_);
    tables_ = std::move(progress);
    stuck_.assign(tables_.size(), 0);
    tasks_.clear();
    parked_ = 0;
    total_ = {};
    for (size_t i = 0; i < tables_.size(); ++i) {
        for (Unit& unit : std::exchange(tables_[i].remaining, {})) tasks_.push_back({i, std::move(unit)});
        total_ += tables_[i].counts;
        rewind_rejects(folder_.rejects_file(tables_[i].name), tables_[i].rejects_size);
    }
}

Progress Ledger::snapshot() const {
    const std::scoped_lock lock(mutex_);
    Progress progress = tables_;
    for (const Task& task : tasks_) progress[task.table].remaining.push_back(task.unit);
    return progress;
}

std::vector<TableStatus> Ledger::status() const {
    const std::scoped_lock lock(mutex_);
    std::vector<TableStatus> all;
    for (const TableProgress& table : tables_) {
        all.push_back({.name = table.name, .counts = table.counts, .done = 1, .finished = true});
        if (const auto file = folder_.rejects_file(table.name);
            table.rejects_size > 0 || (limit_passed_ && exists(file))) {
            all.back().rejects_file = file;
        }
    }
    for (const Task& task : tasks_) {
        TableStatus& table = all[task.table];
        table.done = std::max(table.done - task.unit.share, 0.0);
        table.finished = false;
        table.active |= task.taken;
        if (task.parked) table.parked.push_back(*task.parked);
    }
    return all;
}

std::optional<Ledger::Ticket> Ledger::take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    Ticket free;
    changed_.wait(lock, stop, [&] {
        free = std::ranges::find_if(tasks_, [](const Task& task) { return !task.taken && !task.parked; });
        return free != tasks_.end() || tasks_.size() == parked_;
    });
    if (stop.stop_requested() || free == tasks_.end()) return std::nullopt;
    free->taken = true;
    return free;
}

void Ledger::advance(Ticket ticket, Step step) {
    const std::scoped_lock lock(mutex_);
    TableProgress& table = tables_[ticket->table];
    if (!step.rejects.empty()) {
        const uint64_t size = append_rejects(folder_.rejects_file(table.name), step.rejects);
        if (!limit_passed_) limit_passed_ = limit_.exceeded_by(Counts(total_) += step.counts, false);
        if (limit_passed_) too_many_rejects(table);
        table.rejects_size = size;
    }
    table.counts += step.counts;
    total_ += step.counts;
    for (size_t i = 1; i < step.rest.size(); ++i) tasks_.insert(ticket, {ticket->table, std::move(step.rest[i])});
    if (step.rest.empty()) {
        tasks_.erase(ticket);
    } else {
        ticket->unit = std::move(step.rest[0]);
    }
    if (step.rest.size() != 1) changed_.notify_all();
}

void Ledger::park(Ticket ticket, Parked parked) {
    const std::scoped_lock lock(mutex_);
    ticket->taken = false;
    ticket->parked = std::move(parked);
    ++parked_;
    changed_.notify_all();
}

void Ledger::judge_rejects() const {
    const std::scoped_lock lock(mutex_);
    if (!limit_.exceeded_by(total_, true)) return;
    too_many_rejects(*std::ranges::max_element(tables_, {}, [](const auto& table) { return table.counts.rejected; }));
}

void Ledger::too_many_rejects(const TableProgress& table) const {
    fail("too many rejected rows: over --max-rejects {}. The rows and the reasons are in {}",
         limit_.is_share ? fmt::format("{:g}%", limit_.value * 100) : fmt::format("{:.0f}", limit_.value),
         folder_.rejects_file(table.name).string());
}

size_t Ledger::open_tasks() const {
    const std::scoped_lock lock(mutex_);
    return tasks_.size() - parked_;
}

size_t Ledger::note_stuck(size_t table) {
    const std::scoped_lock lock(mutex_);
    return ++stuck_[table];
}

void Ledger::note_unstuck(size_t table) {
    const std::scoped_lock lock(mutex_);
    stuck_[table] = 0;
}

}  // namespace cqlferry
