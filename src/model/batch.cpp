#include "model/batch.h"

#include <algorithm>
#include <functional>
#include <ranges>

namespace cqlferry {

void Batch::add_copy(RowView row) {
    add(row);
    const auto each_cell = [&](const std::function<void(Cell&)>& visit) {
        for (Cell& cell : cells(size() - 1)) visit(cell);
        for (Part& part : parts_ | std::views::drop(rows_.back().first_part)) visit(part.value);
    };
    size_t total = 0;
    each_cell([&](Cell cell) { total += cell.size(); });
    constexpr size_t chunk = size_t{16} << 10;
    if (total > spare_.size() || spare_.empty()) spare_ = owned_.emplace_back(std::max(total, chunk), '\0');
    char* to = std::exchange(spare_, spare_.subspan(total)).data();
    each_cell([&](Cell& cell) {
        const Bytes bytes = cell.bytes();
        cell.data = to;
        to = std::ranges::copy(bytes, to).out;
    });
}

}  // namespace cqlferry
