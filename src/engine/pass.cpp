#include "engine/pass.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <ranges>

#include "base/error.h"
#include "base/log.h"

namespace cqlferry {
namespace {

/// What the program, its threads and its sockets take, outside the batches.
constexpr size_t fixed_memory = size_t{32} << 20;
/// A worker holds a batch and room for the next, and each takes several times what the source sent.
constexpr size_t memory_per_batch_byte = 12;
/// What the leases of a worker that holds a few batches come to. They allow for writing, which it does for one at most.
constexpr size_t own_leases_per_batch_byte = 40;
constexpr size_t largest_batch = size_t{1} << 20;
constexpr size_t most_batch_rows = 5000;
constexpr size_t longest_history = 64;

const TableProgress* find(const Progress& progress, const std::string& name) {
    const auto found = std::ranges::find(progress, name, &TableProgress::name);
    return found == progress.end() ? nullptr : &*found;
}

std::optional<std::string> change_since(const TableProgress& then, const Transfer& transfer, const Patience& patience) {
    if (transfer.source->identity(patience) != then.source_identity) return "its source was altered or recreated";
    return transfer.sink->lost_since(then.target_mark, patience);
}

}  // namespace

size_t PassSettings::spare_memory() const { return std::max(memory, fixed_memory * 3 / 2) - fixed_memory; }

std::optional<Checkpoint> PassSettings::to_resume(const Books& books) const {
    std::optional<Checkpoint> checkpoint = restart ? std::nullopt : books.load();
    if (checkpoint && checkpoint->finished) checkpoint.reset();
    return checkpoint;
}

Pass::Pass(Procedures procedures, Store& store, Books books, PassSettings settings, const Patience& patience)
    : procedures_(std::move(procedures)),
      store_(store),
      books_(std::move(books)),
      settings_(std::move(settings)),
      patience_(patience),
      ledger_(books_, settings_.rejects, settings_.share) {
    const std::optional<Checkpoint> checkpoint = settings_.to_resume(books_);
    if (checkpoint && checkpoint->definition != settings_.definition) {
        refuse("an unfinished job of this name has another source, target or mapping; --restart gives it up:\n  {}",
               checkpoint->definition);
    }
    resumed_ = checkpoint.has_value();
    if (resumed_ || settings_.restart) {
        for (const auto& procedure : procedures_) procedure->transfer.sink->expect_stragglers();
    }
    begin(checkpoint);
    if (!save()) rewind();
}

void Pass::begin(const std::optional<Checkpoint>& checkpoint) {
    const Durability durability = store_.durability();
    losses_ = durability.losses;
    const bool intact = !checkpoint || std::ranges::includes(durability.witnesses, checkpoint->witnesses);
    if (!intact)
        log(Level::note, "a target node has restarted or is down, so the last rows are " + settings_.deed + " again");
    Progress synced;
    Progress acknowledged;
    for (const auto& procedure : procedures_) {
        const Transfer& transfer = procedure->transfer;
        const std::string name = transfer.table.full_name();
        const TableProgress* safe = checkpoint ? find(checkpoint->synced, name) : nullptr;
        const TableProgress* latest = checkpoint && intact ? find(checkpoint->acknowledged, name) : safe;
        if (safe && latest) {
            auto change = change_since(*latest, transfer, patience_);
            if (!change && latest->counts.written > 0 && transfer.sink->is_empty(patience_)) change = "it is empty";
            if (!change) {
                synced.push_back(*safe);
                acknowledged.push_back(*latest);
                continue;
            }
            log(Level::warning, fmt::format("{} is {} from the start: {}", name, settings_.deed, *change));
        }
        synced.push_back(
            {name, transfer.source->identity(patience_), transfer.sink->mark(patience_), procedure->begin(patience_)});
        acknowledged.push_back(synced.back());
    }
    history_.push_back({Moment::min(), std::move(synced)});
    ledger_.restore(std::move(acknowledged));
}

void Pass::run() {
    try {
        for (;;) {
            if (!save()) rewind();
            run_workers();
            patience_.check_stop();
            store_.confirm(patience_);
            if (save()) break;
        }
    } catch (...) {
        if (!save()) rewind();
        throw;
    }
    check_tables_unchanged();
    check_nothing_parked();
    ledger_.judge_rejects();
}

void Pass::check_nothing_parked() const {
    constexpr size_t most_named = 20;
    std::string places;
    size_t count = 0;
    for (const TableStatus& table : status()) {
        for (const Parked& part : table.parked) {
            if (++count <= most_named) places += fmt::format("\n  - {}: {}: {}", table.name, part.place, part.obstacle);
        }
    }
    if (count > most_named) places += fmt::format("\n  - and {} more, which --json lists", count - most_named);
    if (count == 0) return;
    throw Error(Error::Kind::unfinished, fmt::format("everything is {} but these parts:{}", settings_.deed, places));
}

/// Returns when they run out of work, on a stop, or when the target has lost writes.
void Pass::run_workers() {
    std::stop_source halt;
    const std::stop_callback on_stop(patience_.stop, [&] { halt.request_stop(); });
    const Patience patience{halt.get_token(), patience_.limit, patience_.report};
    Budget memory(settings_.spare_memory());
    RateLimiter rate(settings_.rate);
    const size_t count = settings_.workers;
    // Under a rate limit the batches are small, so that all workers have had a turn within a quarter of a second.
    const size_t rows = settings_.rate > 0 ? static_cast<size_t>(settings_.rate) / (4 * count) : most_batch_rows;
    const ReadContext reading{patience, memory,
                              std::min(memory.total() / (count * memory_per_batch_byte), largest_batch),
                              std::clamp<size_t>(rows, 1, most_batch_rows)};
    const auto work = [&] {
        Budget own(reading.batch_bytes * own_leases_per_batch_byte, memory);
        Worker{procedures_, ledger_, count, reading, own, settings_.rate > 0 ? &rate : nullptr}.work();
    };

    const auto halting_on_error = [&](const auto& job) {
        try {
            job();
        } catch (const Cancelled&) {
            return;
        } catch (...) {
            halt.request_stop();
            throw;
        }
    };
    std::vector<std::future<void>> workers(count);
    for (auto& worker : workers) worker = std::async(std::launch::async, halting_on_error, work);
    halting_on_error([&] {
        for (const auto& worker : workers) {
            while (worker.wait_for(settings_.checkpoint_period) != std::future_status::ready) {
                if (!save()) halt.request_stop();
            }
        }
    });
    for (auto& worker : workers) worker.get();
}

bool Pass::save(bool finished) {
    // In this order: a loss that the snapshot could suffer from shows in the durability, now or later.
    Snapshot latest{.progress = ledger_.snapshot()};
    latest.taken_at = Clock::now();
    const Durability durability = store_.durability();
    if (durability.losses != losses_) return false;
    for (const auto& [table, saved] : std::views::zip(latest.progress, history_.back().progress)) {
        if (table.rejects_size > saved.rejects_size) File(books_.list_file(table.name)).sync();
    }
    if (history_.size() == longest_history) history_.pop_back();
    history_.push_back(std::move(latest));
    while (history_.size() > 1 && history_[1].taken_at < durability.safe_before) history_.pop_front();
    books_.save(
        {settings_.definition, finished, history_.back().progress, history_.front().progress, durability.witnesses});
    return true;
}

void Pass::rewind() {
    log(Level::note,
        "the target may have lost writes that it acknowledged, so the last rows are " + settings_.deed + " again");
    history_.resize(1);
    do {
        losses_ = store_.durability().losses;
        ledger_.restore(history_.front().progress);
    } while (!save());
    for (const auto& procedure : procedures_) procedure->transfer.sink->expect_stragglers();
}

void Pass::check_tables_unchanged() {
    const Progress progress = ledger_.snapshot();
    for (size_t i = 0; i < procedures_.size(); ++i) {
        if (const auto change = change_since(progress[i], procedures_[i]->transfer, patience_)) {
            throw Error(Error::Kind::unfinished,
                        fmt::format("{} has to be {} again: meanwhile {}", progress[i].name, settings_.deed, *change));
        }
    }
}

void Pass::finish() {
    store_.confirm(patience_);
    while (!save(true)) run();
}

}  // namespace cqlferry
