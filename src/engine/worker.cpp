#include "engine/worker.h"

#include <fmt/format.h>

namespace cqlferry {

void Worker::work() const {
    while (const auto ticket = ledger.take(reading.patience.stop)) procedures[(*ticket)->table]->work(*this, *ticket);
}

void Worker::catch_up() const {
    const size_t room = reading.memory.total() / 3;
    while (const auto ticket = ledger.take_due(room, reading.patience.stop)) {
        procedures[(*ticket)->table]->work(*this, *ticket);
        if (ledger.put_off_bytes() <= room) return;
    }
}

void Worker::keep_to_rate(size_t rows) const {
    if (rate) pause_for(rate->book(rows, Clock::now()), reading.patience.stop);
}

bool Worker::get_around(Ledger::Ticket ticket, TableSource& source, const std::string& obstacle) const {
    std::vector<Unit> parts;
    if (ledger.note_stuck(ticket->table) <= most_stuck_in_a_row) parts = source.narrow(ticket->unit);
    if (parts.empty()) {
        ledger.advance(ticket, {.parked = {{ticket->unit, {source.describe(ticket->unit), obstacle}}}});
        return false;
    }
    const std::string& table = procedures[ticket->table]->transfer.table.name;
    reading.patience.waiting(fmt::format("narrowing down a part of {}: {}", table, obstacle));
    ledger.advance(ticket, {std::move(parts)});
    return true;
}

std::vector<Unit> Worker::share_out(Ledger::Ticket ticket, TableSource& source, size_t rows, size_t bytes,
                                    const Unit& rest) const {
    const size_t open = ledger.open_tasks();
    if (open >= crew_size || rows == 0) return {rest};
    const double fullness = std::max(static_cast<double>(bytes) / static_cast<double>(reading.batch_bytes),
                                     static_cast<double>(rows) / static_cast<double>(reading.batch_rows));
    const double covered = ticket->unit.share - rest.share;
    // A batch that covered nothing measurable is inside one large partition, and tells nothing of the rest.
    const double batches_left = covered > 0 ? fullness * rest.share / covered : 8 * fullness;
    const double pieces = std::min(static_cast<double>(crew_size - open + 1), batches_left / 3);
    return pieces < 2 ? std::vector{rest} : source.divide(rest, static_cast<size_t>(pieces));
}

}  // namespace cqlferry
