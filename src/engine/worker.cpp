#include "engine/worker.h"

#include <fmt/format.h>

#include "engine/rejects.h"

namespace cqlferry {
namespace {

/// If this many parts of a table are stuck in a row, narrowing has stopped finding parts that can be read.
constexpr size_t most_stuck_in_a_row = 100;

/// Copies the unit of one ticket.
class Shift {
public:
    Shift(const Crew& crew, Ledger::Ticket ticket)
        : crew_(crew), ticket_(ticket), transfer_(crew.transfers[ticket->table]), reading_(crew.reading) {}

    void run() {
        for (bool more = true; more && !reading_.patience.stop.stop_requested();) {
            if (!reader_) reader_ = transfer_.source->read(ticket_->unit, reading_);
            Batch batch;
            const ReadResult read = reader_->next(batch);
            more = read.status == ReadResult::Status::stuck ? get_around(read.obstacle) : pass_on(batch, read);
        }
    }

private:
    bool get_around(const std::string& obstacle) {
        reader_.reset();
        std::vector<Unit> parts;
        if (crew_.ledger.note_stuck(ticket_->table) <= most_stuck_in_a_row) {
            parts = transfer_.source->narrow(ticket_->unit);
        }
        if (parts.empty()) {
            crew_.ledger.park(ticket_, {transfer_.source->describe(ticket_->unit), obstacle});
            return false;
        }
        reading_.patience.waiting(fmt::format("narrowing down a part of {}: {}", transfer_.table.name, obstacle));
        crew_.ledger.advance(ticket_, {std::move(parts)});
        return true;
    }

    bool pass_on(Batch& batch, const ReadResult& read) {
        crew_.ledger.note_unstuck(ticket_->table);
        Ledger::Step step;
        if (read.status == ReadResult::Status::more) step.rest = share_out(batch, read.rest);
        if (step.rest.size() == 1) {
            reader_->read_ahead();
        } else {
            reader_.reset();
        }
        if (crew_.rate) pause_for(crew_.rate->book(batch.counted_rows(), Clock::now()), reading_.patience.stop);
        transfer_.map(batch);
        const WriteResult written = transfer_.sink->write(batch, reading_.patience);
        if (written.stale) {
            reader_.reset();
            reading_.batch_rows = std::max<size_t>(batch.size() / 2, 1);
            stale_.pause("rows have to be read again before the target can take them");
            return true;
        }
        stale_.reset();
        reading_.batch_rows += std::min(reading_.batch_rows, crew_.reading.batch_rows - reading_.batch_rows);
        step.counts = {batch.counted_rows() - written.expired, written.rejections.size(),
                       read.skipped + written.expired};
        for (const Rejection& rejection : written.rejections) {
            step.counts.written -= batch.row(rejection.row).kind != Row::Kind::statics;
        }
        step.rejects = format_rejects(transfer_.table, batch, written.rejections);
        crew_.ledger.advance(ticket_, std::move(step));
        return read.status == ReadResult::Status::more;
    }

    /// Divides the rest if workers are idle and, going by how far this batch got, it has several batches for each.
    std::vector<Unit> share_out(const Batch& batch, const Unit& rest) const {
        const size_t open = crew_.ledger.open_tasks();
        if (open >= crew_.size || batch.size() == 0) return {rest};
        const auto rows = static_cast<double>(batch.size());
        const double fullness =
            std::max(static_cast<double>(batch.source_bytes) / static_cast<double>(reading_.batch_bytes),
                     rows / static_cast<double>(reading_.batch_rows));
        const double covered = ticket_->unit.share - rest.share;
        // A batch that covered nothing measurable is inside one large partition, and tells nothing of the rest.
        const double batches_left = covered > 0 ? fullness * rest.share / covered : 8 * fullness;
        const double pieces = std::min(static_cast<double>(crew_.size - open + 1), batches_left / 3);
        return pieces < 2 ? std::vector{rest} : transfer_.source->divide(rest, static_cast<size_t>(pieces));
    }

    const Crew& crew_;
    const Ledger::Ticket ticket_;
    Transfer& transfer_;
    ReadContext reading_;
    Backoff stale_{reading_.patience};
    std::unique_ptr<Reader> reader_;
};

}  // namespace

void work(const Crew& crew) {
    while (const auto ticket = crew.ledger.take(crew.reading.patience.stop)) Shift(crew, *ticket).run();
}

}  // namespace cqlferry
