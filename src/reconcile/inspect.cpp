#include "reconcile/inspect.h"

#include <map>

#include "base/error.h"
#include "reconcile/report.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

constexpr size_t most_rows = 10'000;
constexpr size_t most_bytes = size_t{32} << 20;

std::deque<Batch> read_all(TableSource& table, const Patience& patience) {
    Budget memory(most_bytes);
    const ReadContext context{patience, memory, size_t{1} << 20, 1000};
    std::deque<Batch> batches;
    size_t rows = 0;
    size_t bytes = 0;
    for (const Unit& unit : table.units(patience)) {
        const auto reader = table.read(unit, context);
        for (ReadResult read{ReadResult::Status::more}; read.status == ReadResult::Status::more;) {
            Batch batch;
            read = reader->next(batch);
            batch.lease = {};
            if (read.status == ReadResult::Status::stuck) fail("{}", read.obstacle);
            rows += batch.counted_rows();
            bytes += batch.source_bytes;
            if (rows > most_rows || bytes > most_bytes) {
                refuse("--key shows up to {} rows or {} MiB; add a condition on the clustering columns", most_rows,
                       most_bytes >> 20);
            }
            batches.push_back(std::move(batch));
        }
    }
    return batches;
}

}  // namespace

Inspection inspect(const Transfer& transfer, TableSource& target, Duration clock_skew, const Patience& patience) {
    const Table& table = transfer.table;
    std::array sides{read_all(*transfer.source, patience), read_all(target, patience)};
    for (Batch& batch : sides[0]) transfer.map(batch);

    const auto precedes = [&](std::span<const Cell> a, std::span<const Cell> b) {
        return target.regions()->order().compare(a, b) < 0;
    };
    std::map<std::span<const Cell>, std::array<RowView, 2>, decltype(precedes)> pairs(precedes);
    Instant now;
    std::array<bool, 2> has_rows{};
    for (size_t side = 0; side < sides.size(); ++side) {
        for (const Batch& batch : sides[side]) {
            now = std::max(now, batch.source_time);
            has_rows.at(side) |= batch.size() > 0;
            for (size_t row = 0; row < batch.size(); ++row) pairs[batch.cells(row)][side] = {&batch, row};
        }
    }

    Inspection result;
    Findings& found = result.found;
    Comparison row(table, clock_skew);
    for (const auto& [key, pair] : pairs) {
        row.compare(pair[0], pair[1], now);
        Json columns = Json::array();
        for (const Gap& gap : row.gaps) {
            const std::string& name = table.columns[gap.any().column].name;
            if (!gap.any().is_marker() && (columns.empty() || columns.back() != name)) columns.push_back(name);
        }
        const bool counts = (row.source ? row.source : row.target).kind() != Row::Kind::statics;
        const Difference difference =
            !counts && has_rows[0] && has_rows[1] ? Difference::different : difference_of(row);
        if (row.gaps.empty()) {
            found.matching += counts;
            found.retimed += counts && row.is_retimed;
        } else {
            count_of(found, difference) += counts || difference == Difference::different;
            ++found.remaining;
        }
        result.rows.push_back({{"key", describe_key(table, key)},
                               {"difference", row.gaps.empty() ? Json() : Json(to_string(difference))},
                               {"columns", columns},
                               {"source", describe_cells(table, row.source)},
                               {"target", describe_cells(table, row.target)}});
    }
    return result;
}

}  // namespace cqlferry
