#include "engine/sample.h"

#include "base/strings.h"
#include "text/literal.h"
#include "text/quantities.h"

namespace cqlferry {
namespace {

constexpr size_t shown_rows = 3;
constexpr size_t shown_value_size = 60;

/// Calls `visit(column, value)` for each value of a row.
void each_value(const Batch& batch, size_t row, const auto& visit) {
    for (size_t column = 0; column < batch.width(); ++column) {
        if (!batch.cells(row)[column].is_absent()) visit(column, batch.cells(row)[column]);
    }
    for (const Part& part : batch.parts(row)) visit(part.column, part.value);
}

std::string show(const Table& table, const Batch& batch, size_t row) {
    std::vector<std::string> values;
    each_value(batch, row, [&](size_t index, Cell value) {
        const Column& column = table.columns[index];
        values.push_back(
            printable(column.name + " = " + to_literal(column.type, value), column.name.size() + shown_value_size));
    });
    return join(values, ", ");
}

}  // namespace

Sample sample(Transfer& transfer, Duration allowance, const Patience& patience) {
    Budget memory(size_t{64} << 20);
    const ReadContext context{patience, memory, size_t{1} << 20, 5000};
    const Moment start = Clock::now();
    Sample result;
    double covered = 0;
    for (const Unit& unit : transfer.source->units(patience)) {
        const auto reader = transfer.source->read(unit, context);
        ReadResult read{.status = ReadResult::Status::more};
        double left = unit.share;
        // Rows come in the order of a hash, so the first ones are a fair sample.
        for (int batches = 0; read.status == ReadResult::Status::more; ++batches) {
            if (Clock::now() - start > allowance && batches >= 3) break;
            Batch batch;
            read = reader->next(batch);
            if (read.status != ReadResult::Status::stuck)
                left = read.status == ReadResult::Status::done ? 0 : read.rest.share;
            transfer.map(batch);
            result.estimated_rows += static_cast<double>(batch.counted_rows());
            for (size_t row = 0; row < batch.size(); ++row) {
                if (result.rows.size() < shown_rows) result.rows.push_back(show(transfer.table, batch, row));
                each_value(batch, row,
                           [&](size_t, Cell value) { result.estimated_bytes += static_cast<double>(value.size()); });
            }
        }
        covered += unit.share - left;
        result.is_whole &= read.status == ReadResult::Status::done;
    }
    const double scale = result.is_whole || covered <= 0 ? 1 : 1 / covered;
    result.estimated_rows *= scale;
    result.estimated_bytes *= scale;
    result.reading_time = from_seconds(std::min(in_seconds(Clock::now() - start) * scale, 1e9));
    return result;
}

}  // namespace cqlferry
