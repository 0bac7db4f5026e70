#include "engine/ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
namespace cqlferry {
namespace {

/// Returns the file's new size.
uint64_t append_lines(const std::filesystem::path& file, Bytes lines) {
    File out(file);
    out.append(lines);
    return out.size();
}

/// Cuts off what was added after the file had that size.
void rewind_lines(const std::filesystem::path& file, uint64_t size) {
    if (size == 0) {
        std::filesystem::remove(file);
    } else if (std::filesystem::exists(file) && std::filesystem::file_size(file) > size) {
        std::filesystem::resize_file(file, size);
    }
}

}  // namespace

void Ledger::restore(Progress progress) {
    const std::scoped_lock lock(mutex_);
    tables_ = std::move(progress);
    stuck_.assign(tables_.size(), 0);
    tasks_.clear();
    later_.clear();
    later_bytes_ = 0;
    parked_.clear();
    total_ = {};
    for (size_t i = 0; i < tables_.size(); ++i) {
        for (Unit& unit : std::exchange(tables_[i].remaining, {})) tasks_.push_back({i, std::move(unit)});
        total_ += tables_[i].counts;
        rewind_lines(books_.list_file(tables_[i].name), tables_[i].rejects_size);
    }
}

Progress Ledger::snapshot() const {
    const std::scoped_lock lock(mutex_);
    Progress progress = tables_;
    for (const auto* tasks : {&later_, &tasks_, &parked_}) {
        for (const Task& task : *tasks) progress[task.table].remaining.push_back(task.unit);
    }
    return progress;
}

std::vector<TableStatus> Ledger::status() const {
    const std::scoped_lock lock(mutex_);
    std::vector<TableStatus> all;
    for (const TableProgress& table : tables_) {
        all.push_back({.name = table.name, .counts = table.counts, .done = 1, .finished = true});
        if (const auto file = books_.list_file(table.name); table.rejects_size > 0 || (limit_passed_ && exists(file))) {
            all.back().list_file = file;
        }
    }
    for (const auto* tasks : {&later_, &tasks_, &parked_}) {
        for (const Task& task : *tasks) {
            TableStatus& table = all[task.table];
            table.done = std::max(table.done - task.unit.share / share_, 0.0);
            table.finished = false;
            table.active |= task.taken;
            if (task.parked) table.parked.push_back(*task.parked);
        }
    }
    return all;
}

std::optional<Ledger::Ticket> Ledger::take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (; !stop.stop_requested() && !(tasks_.empty() && later_.empty()); await_change(lock, stop)) {
        if (is_due()) return take_first_due();
        if (const auto free = std::ranges::find(tasks_, false, &Task::taken); free != tasks_.end()) {
            free->taken = true;
            return free;
        }
    }
    return std::nullopt;
}

std::optional<Ledger::Ticket> Ledger::take_due(size_t room, const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_); !stop.stop_requested(); await_change(lock, stop)) {
        if (is_due()) return take_first_due();
        if (later_bytes_ <= room) break;
    }
    return std::nullopt;
}

Ledger::Ticket Ledger::take_first_due() {
    later_bytes_ -= later_.front().notes->bytes;
    later_.front().taken = true;
    tasks_.splice(tasks_.begin(), later_, later_.begin());
    return tasks_.begin();
}

void Ledger::await_change(std::unique_lock<std::mutex>& lock, const std::stop_token& stop) {
    const Duration until_due = later_.empty() ? 1h : later_.front().notes->due - Clock::now();
    changed_.wait_for(lock, stop, until_due, [&, before = changes_] { return changes_ != before; });
}

void Ledger::advance(Ticket ticket, Step step) {
    const std::scoped_lock lock(mutex_);
    TableProgress& table = tables_[ticket->table];
    if (!step.lines.empty()) {
        const uint64_t size = append_lines(books_.list_file(table.name), step.lines);
        if (!limit_passed_) limit_passed_ = limit_.exceeded_by(Counts(total_) += step.counts, false);
        if (limit_passed_) too_many_rejects(table);
        table.rejects_size = size;
    }
    table.counts += step.counts;
    total_ += step.counts;
    for (auto& [unit, why] : step.parked) parked_.push_back({ticket->table, std::move(unit), false, std::move(why)});
    if (step.put_off) {
        auto& [unit, notes] = *step.put_off;
        auto place = later_.end();
        while (place != later_.begin() && std::prev(place)->notes->due > notes->due) --place;
        later_bytes_ += notes->bytes;
        later_.insert(place, {.table = ticket->table, .unit = std::move(unit), .notes = notes});
    }
    for (size_t i = 1; i < step.rest.size(); ++i) tasks_.insert(ticket, {ticket->table, std::move(step.rest[i])});
    if (step.rest.empty()) {
        tasks_.erase(ticket);
    } else {
        ticket->unit = std::move(step.rest[0]);
    }
    if (step.rest.size() == 1 && !step.put_off) return;
    ++changes_;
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
         books_.list_file(table.name).string());
}

size_t Ledger::open_tasks() const {
    const std::scoped_lock lock(mutex_);
    return tasks_.size();
}

size_t Ledger::put_off_bytes() const {
    const std::scoped_lock lock(mutex_);
    return later_bytes_;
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
