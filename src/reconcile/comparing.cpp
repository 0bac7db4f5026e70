#include "reconcile/comparing.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "engine/merge.h"
#include "reconcile/sampling.h"
#include "reconcile/suspects.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

constexpr size_t source = 0;
constexpr size_t target = 1;

class MappedReader : public Reader {
public:
    MappedReader(const Transfer& transfer, const Unit& unit, const ReadContext& context)
        : transfer_(transfer), reader_(transfer.source->read(unit, context)) {}

    ReadResult next(Batch& batch) override {
        ReadResult result = reader_->next(batch);
        transfer_.map(batch);
        return result;
    }

    void read_ahead() override { reader_->read_ahead(); }

private:
    const Transfer& transfer_;
    const std::unique_ptr<Reader> reader_;
};

Ledger::Step step_for(Unit stretch, std::shared_ptr<Suspects> suspects) {
    if (suspects->is_settled()) return suspects->outcome();
    return {.put_off = {{std::move(stretch), std::move(suspects)}}};
}

/// The first reading of one ticket's unit.
class Scan {
public:
    Scan(const Worker& worker, Ledger::Ticket ticket, const Transfer& transfer, const Pairing& pairing,
         const Purpose& purpose)
        : worker_(worker),
          ticket_(ticket),
          transfer_(transfer),
          pairing_(pairing),
          purpose_(purpose),
          regions_(pairing.regions()),
          order_(regions_.order()),
          reading_{worker.reading.patience, worker.own_memory, worker.reading.batch_bytes, worker.reading.batch_rows},
          row_(transfer.table, purpose.rules.clock_skew) {}

    void run() {
        for (bool more = true; more && !worker_.is_stopping();) {
            worker_.catch_up();
            if (!merge_) start();
            if (const auto obstacle = merge_->fill()) {
                merge_.reset();
                more = worker_.get_around(ticket_, least_sliceable(), *obstacle);
            } else {
                more = scan_stretch();
            }
        }
    }

private:
    void start() {
        const Duration in_doubt = transfer_.sink->stragglers_until() - Clock::now();
        if (purpose_.writes() && transfer_.table.has_counters() && in_doubt > 0s) {
            reading_.patience.waiting("letting earlier adds to counters land");
            pause_for(in_doubt, reading_.patience.stop);
        }
        region_ = Regions::from_unit(ticket_->unit);
        std::vector<std::unique_ptr<Reader>> readers(2);
        readers[source] = pairing_.sorted ? pairing_.sorted->read(region_)
                                          : std::make_unique<MappedReader>(transfer_, ticket_->unit, reading_);
        readers[target] = pairing_.target->read(ticket_->unit, reading_);
        merge_ = std::make_unique<Merge>(order_, std::move(readers));
        may_overlap_ = true;
        place_ = SIZE_MAX / 2;
    }

    /// The side whose slices suit both.
    TableSource& least_sliceable() const {
        const bool is_source = !pairing_.sorted && transfer_.source->regions()->sliceable() < regions_.sliceable();
        return is_source ? *transfer_.source : *pairing_.target;
    }

    /// Compares what both sides have been read up to. Returns whether the ticket goes on.
    bool scan_stretch() {
        worker_.ledger.note_unstuck(ticket_->table);
        const auto suspects = std::make_shared<Suspects>(transfer_, pairing_, purpose_);
        const Instant now = std::max(merge_->batch(source).source_time, merge_->batch(target).source_time);
        const std::vector<Cell> after = region_.after.cells();
        const std::vector<Cell> until = region_.until.cells();
        std::span<const Cell> last = after;
        size_t rows = 0;
        bool is_past_end = false;
        while (!suspects->is_full(reading_) && merge_->next()) {
            const RowView row = merge_->row(merge_->holders()[0]);
            if (may_overlap_ && regions_.is_done(region_, row.cells())) continue;
            may_overlap_ = false;
            is_past_end = !until.empty() && merge_->token() == region_.tokens.last &&
                          order_.compare_within_token(row.cells(), until) > 0;
            if (is_past_end) break;
            place_ = last.empty() || !order_.same_partition(last, row.cells()) ? 0 : place_ + 1;
            last = row.cells();
            ++rows;
            if (merge_->holders().size() == 1 && !counts_alone(row)) continue;
            row_.compare(merge_->row(source), merge_->row(target), now);
            suspects->add(row_, standing_of(row), place_);
        }
        const bool is_last = is_past_end || merge_->is_done();
        if (rows == 0 && !is_last) return true;

        worker_.keep_to_rate(rows);
        suspects->end_scan(reading_.patience);
        Ledger::Step step = step_for(regions_.to_unit(is_last ? region_ : regions_.up_to(region_, last)), suspects);
        if (!is_last) {
            region_ = regions_.rest_after(region_, last);
            const Batch& batch = merge_->batch(merge_->holders()[0]);
            step.rest = worker_.share_out(ticket_, *pairing_.target, rows, batch.source_bytes * rows / batch.size(),
                                          regions_.to_unit(region_));
        }
        if (step.rest.size() != 1) merge_.reset();
        worker_.ledger.advance(ticket_, std::move(step));
        return !is_last;
    }

    /// Of a row that only one side has.
    bool counts_alone(RowView row) const {
        const std::span<const Cell> cells = row.cells();
        const size_t other = 1 - merge_->holders()[0];
        const RowView next = merge_->upcoming(other);
        if (next && order_.same_partition(cells, next.cells())) {
            const auto columns = std::span(transfer_.table.columns).first(order_.key_size());
            if (std::ranges::any_of(columns, [](const Column& c) {
                    return c.role == Role::clustering && c.type.contains(Kind::custom);
                })) {
                fail(
                    "{} differs near {}, and cannot be compared beyond: the order of its custom clustering type is "
                    "not known",
                    transfer_.table.full_name(), describe_key(transfer_.table, cells));
            }
        }
        // The job's tokens are those of the source.
        const Regions& of_source = *transfer_.source->regions();
        return !pairing_.sorted || other == target || of_source.scope().contains(of_source.order().token_of(cells));
    }

    Standing standing_of(RowView row) const {
        if (row.kind() != Row::Kind::statics) return Standing::row;
        if (merge_->holders().size() == 2) return Standing::statics;
        const RowView next = merge_->upcoming(1 - merge_->holders()[0]);
        return next && order_.same_partition(row.cells(), next.cells()) ? Standing::statics : Standing::lone_statics;
    }

    const Worker& worker_;
    const Ledger::Ticket ticket_;
    const Transfer& transfer_;
    const Pairing& pairing_;
    const Purpose& purpose_;
    const Regions& regions_;
    const KeyOrder& order_;
    const ReadContext reading_;
    Comparison row_;
    Region region_;  // What is left
    std::unique_ptr<Merge> merge_;
    bool may_overlap_ = false;
    size_t place_ = 0;  // Of the last row in its partition; very large if the scan began inside that
};

}  // namespace

std::vector<Unit> Comparing::begin(const Patience& patience) {
    if (purpose_.sample >= 1) return pairing_.target->units(patience);
    std::vector<Unit> units;
    for (const TokenRange range : sample_of(pairing_.regions().scope(), purpose_.sample, std::random_device()()))
        units.push_back(pairing_.regions().to_unit({range}));
    return units;
}

void Comparing::work(const Worker& worker, Ledger::Ticket ticket) {
    const auto suspects = std::static_pointer_cast<Suspects>(ticket->notes);
    if (!suspects) return Scan(worker, ticket, transfer, pairing_, purpose_).run();
    if (const auto obstacle = suspects->examine(worker)) {
        worker.ledger.advance(ticket,
                              {.parked = {{ticket->unit, {pairing_.target->describe(ticket->unit), *obstacle}}}});
    } else {
        worker.ledger.advance(ticket, step_for(ticket->unit, suspects));
    }
}

}  // namespace cqlferry
