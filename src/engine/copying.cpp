#include "engine/copying.h"

#include "engine/rejects.h"

namespace cqlferry {
namespace {

/// Copies the unit of one ticket.
class Shift {
public:
    Shift(const Worker& worker, const Transfer& transfer, Ledger::Ticket ticket)
        : worker_(worker), ticket_(ticket), transfer_(transfer), reading_(worker.reading) {}

    void run() {
        for (bool more = true; more && !worker_.is_stopping();) {
            if (!reader_) reader_ = transfer_.source->read(ticket_->unit, reading_);
            Batch batch;
            const ReadResult read = reader_->next(batch);
            if (read.status == ReadResult::Status::stuck) {
                reader_.reset();
                more = worker_.get_around(ticket_, *transfer_.source, read.obstacle);
            } else {
                more = pass_on(batch, read);
            }
        }
    }

private:
    bool pass_on(Batch& batch, const ReadResult& read) {
        worker_.ledger.note_unstuck(ticket_->table);
        Ledger::Step step;
        if (read.status == ReadResult::Status::more)
            step.rest = worker_.share_out(ticket_, *transfer_.source, batch.size(), batch.source_bytes, read.rest);
        if (step.rest.size() == 1) {
            reader_->read_ahead();
        } else {
            reader_.reset();
        }
        worker_.keep_to_rate(batch.counted_rows());
        transfer_.map(batch);
        const WriteResult written = transfer_.sink->write(batch, reading_.patience);
        if (written.stale) {
            reader_.reset();
            reading_.batch_rows = std::max<size_t>(batch.size() / 2, 1);
            stale_.pause("rows have to be read again before the target can take them");
            return true;
        }
        stale_.reset();
        reading_.batch_rows += std::min(reading_.batch_rows, worker_.reading.batch_rows - reading_.batch_rows);
        step.counts = {batch.counted_rows() - written.expired, written.rejections.size(),
                       read.skipped + written.expired};
        for (const auto& [row, reason] : written.rejections) {
            step.counts.written -= batch.row(row).kind != Row::Kind::statics;
            step.lines += format_reject(transfer_.table, {&batch, row}, reason);
        }
        worker_.ledger.advance(ticket_, std::move(step));
        return read.status == ReadResult::Status::more;
    }

    const Worker& worker_;
    const Ledger::Ticket ticket_;
    const Transfer& transfer_;
    ReadContext reading_;
    Backoff stale_{reading_.patience};
    std::unique_ptr<Reader> reader_;
};

}  // namespace

void Copying::work(const Worker& worker, Ledger::Ticket ticket) { Shift(worker, transfer, ticket).run(); }

}  // namespace cqlferry
