#include "job/read_back.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "mapping/condition.h"
#include "reconcile/comparing.h"

namespace cqlferry {

std::shared_ptr<TableSource> ReadBack::open(const Transfer& transfer, const std::string& where,
                                            const Purpose& purpose) {
    if (!target_) {
        config_.tokens_for = transfer.source->regions()->order().partitioner();
        // A guess that follows the row could make a wrong expiry look right.
        if (config_.unreadable.ttl == cql::UnreadableTimes::Ttl::row)
            config_.unreadable.ttl = cql::UnreadableTimes::Ttl::ask;
        target_ = cql::connect_source(config_, patience_);
    }
    const Table& table = transfer.table;
    return target_->open(
        {.table = table.name,
         .where = where,
         .for_comparing = true,
         .keys_only = purpose.kind == Purpose::Kind::count,
         .from_all_replicas = purpose.writes() && table.has_counters(),
         .columns = table.columns | std::views::transform(&Column::name) | std::ranges::to<std::vector>()},
        patience_);
}

void ReadBack::add(Stage::Work& work, Transfer transfer, const TableMapping& mapping, const Purpose& purpose,
                   const Books& books) {
    const Table& table = transfer.table;
    const TableRule& rule = mapping.rule;
    const std::string filter = condition_on_target(rule.filter, rule);
    if (purpose.rules.delete_extra && filter != condition_on_target(rule.filter, {.renames = rule.renames})) {
        refuse("--delete-extra cannot tell which rows of {} the filter is about, since it names a dropped column",
               table.full_name());
    }
    Pairing pairing{.target = open(transfer, filter, purpose),
                    .source_key = [widening = mapping.widening](const Key& key) { return widening.undo(key); },
                    .is_filtered = !rule.filter.empty()};
    if (config_.tokens && mapping.widening.changes_any_of(table.partition_key_size())) {
        refuse("{} cannot be compared by --tokens: its partition key is wider on the target, which changes the tokens",
               table.full_name());
    }
    if (!transfer.source->regions()->order().agrees_with(pairing.regions().order())) {
        const size_t width = purpose.kind == Purpose::Kind::count ? table.key_size() : table.columns.size();
        pairing.sorted = std::make_shared<Sort>(Stage::sort_file(books, table), pairing.regions(), width);
        work.sorts.emplace_back(transfer).sink = pairing.sorted;
    }
    work.procedures.push_back(std::make_unique<Comparing>(std::move(transfer), std::move(pairing), purpose));
}

}  // namespace cqlferry
