#include "engine/copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "base/error.h"
#include "base/log.h"

namespace cqlferry {
namespace {

/// What the program, its threads and its sockets take, outside the batches.
constexpr size_t fixed_memory = size_t{32} << 20;
/// A worker holds a batch and room for the next, and each takes several times what the source sent.
constexpr size_t memory_per_batch_byte = 12;
constexpr size_t largest_batch = size_t{1} << 20;
constexpr size_t most_batch_rows = 5000;
constexpr size_t longest_history = 64;

const TableProgress* find(const Progress& progress, const std::string& name) {
    const auto found = std::ranges::find(progress, name, &TableProgress::name);
    return found == progress.end() ? nullptr : &*found;
}

std::optional<std::string> change_since(const TableProgress& then, Transfer& transfer, const Patience& patience) {
    if (transfer.source->identity(patience) != then.source_identity) return "its source was altered or recreated";
    return transfer.sink->lost_since(then.target_mark, patience);
}

}  // namespace

Copy::Copy(std::span<Transfer> transfers, Sink& sink, const JobFolder& folder, CopySettings settings,
           const Patience& patience)
    : transfers_(transfers),
      sink_(sink),
      folder_(folder),
      settings_(std::move(settings)),
      patience_(patience),
      ledger_(folder, settings_.rejects) {
    std::optional<Checkpoint> checkpoint = settings_.restart ? std::nullopt : folder_.load();
    if (checkpoint && checkpoint->finished) checkpoint.reset();
    if (checkpoint && checkpoint->definition != settings_.definition) {
        refuse("an unfinished job of this name has another source, target or mapping; --restart gives it up:\n  {}",
               checkpoint->definition);
    }
    resumed_ = checkpoint.has_value();
    if (resumed_ || settings_.restart) {
        for (Transfer& transfer : transfers_) transfer.sink->expect_stragglers();
    }
    begin(checkpoint);
}

void Copy::begin(const std::optional<Checkpoint>& checkpoint) {
    const Durability durability = sink_.durability();
    losses_ = durability.losses;
    const bool intact = !checkpoint || std::ranges::includes(durability.witnesses, checkpoint->witnesses);
    if (!intact) log(Level::note, "a target node has restarted or is down, so the last writes are sent again");
    Progress synced;
    Progress acknowledged;
    for (Transfer& transfer : transfers_) {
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
            log(Level::warning, fmt::format("{} is copied from the start: {}", name, *change));
        }
        synced.push_back({name, transfer.source->identity(patience_), transfer.sink->mark(patience_),
                          transfer.source->units(patience_)});
        acknowledged.push_back(synced.back());
    }
    history_.push_back({Moment::min(), std::move(synced)});
    ledger_.restore(std::move(acknowledged));
}

void Copy::run() {
    try {
        for (;;) {
            if (!save()) rewind();
            run_workers();
            patience_.check_stop();
            sink_.confirm(patience_);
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

void Copy::check_nothing_parked() const {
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
    throw Error(Error::Kind::unfinished,
                "everything is copied but these parts, which the source could not read:" + places);
}

/// Returns when they run out of work, on a stop, or when the target has lost writes.
void Copy::run_workers() {
    std::stop_source halt;
    const std::stop_callback on_stop(patience_.stop, [&] { halt.request_stop(); });
    const Patience patience{halt.get_token(), patience_.limit, patience_.report};
    Budget memory(std::max(settings_.memory, fixed_memory * 3 / 2) - fixed_memory);
    RateLimiter rate(settings_.rate);
    const size_t count = settings_.workers;
    // Under a rate limit the batches are small, so that all workers have had a turn within a quarter of a second.
    const size_t rows = settings_.rate > 0 ? static_cast<size_t>(settings_.rate) / (4 * count) : most_batch_rows;
    const Crew crew{transfers_,
                    ledger_,
                    count,
                    {patience, memory, std::min(memory.total() / (count * memory_per_batch_byte), largest_batch),
                     std::clamp<size_t>(rows, 1, most_batch_rows)},
                    settings_.rate > 0 ? &rate : nullptr};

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
    for (auto& worker : workers) worker = std::async(std::launch::async, halting_on_error, [&] { work(crew); });
    halting_on_error([&] {
        for (const auto& worker : workers) {
            while (worker.wait_for(settings_.checkpoint_period) != std::future_status::ready) {
                if (!save()) halt.request_stop();
            }
        }
    });
    for (auto& worker : workers) worker.get();
}

bool Copy::save(bool finished) {
    // In this order: a loss that the snapshot could suffer from shows in the durability, now or later.
    Snapshot latest{.progress = ledger_.snapshot()};
    latest.taken_at = Clock::now();
    const Durability durability = sink_.durability();
    if (durability.losses != losses_) return false;
    if (history_.size() == longest_history) history_.pop_back();
    history_.push_back(std::move(latest));
    while (history_.size() > 1 && history_[1].taken_at < durability.safe_before) history_.pop_front();
    folder_.save(
        {settings_.definition, finished, history_.back().progress, history_.front().progress, durability.witnesses});
    return true;
}

void Copy::rewind() {
    log(Level::note, "the target may have lost writes that it acknowledged, so the last ones are sent again");
    history_.resize(1);
    do {
        losses_ = sink_.durability().losses;
        ledger_.restore(history_.front().progress);
    } while (!save());
    for (Transfer& transfer : transfers_) transfer.sink->expect_stragglers();
}

void Copy::check_tables_unchanged() {
    const Progress progress = ledger_.snapshot();
    for (size_t i = 0; i < transfers_.size(); ++i) {
        if (const auto change = change_since(progress[i], transfers_[i], patience_)) {
            throw Error(Error::Kind::unfinished,
                        fmt::format("{} has to be copied again: during the copy {}", progress[i].name, *change));
        }
    }
}

void Copy::finish() {
    sink_.confirm(patience_);
    while (!save(true)) run();
}

}  // namespace cqlferry
