#include "job/stage.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "engine/copying.h"

namespace cqlferry {
namespace {

class Sorting : public Copying {
public:
    using Copying::Copying;

    std::vector<Unit> begin(const Patience& patience) override {
        dynamic_cast<Sort&>(*transfer.sink).clear();
        return Copying::begin(patience);
    }
};

std::filesystem::path beside(const Books& books, const std::string& ending) {
    return std::filesystem::path(books.checkpoint).replace_extension(ending);
}

Books sort_books(const Books& books) { return {beside(books, "sort.json"), "unsorted"}; }

/// What was sorted for an earlier run is out of date. It goes before the new run has a checkpoint to resume from.
Books without_stale_sort(const Books& books, const PassSettings& settings) {
    if (!settings.to_resume(books)) std::filesystem::remove(sort_books(books).checkpoint);
    return books;
}

}  // namespace

std::filesystem::path Stage::sort_file(const Books& books, const Table& table) {
    return beside(books, table.full_name() + ".sort");
}

Durability Stage::Sorts::durability() {
    for (const auto& sort : all) sort->sync();
    return {};
}

Stage::Stage(Work work, Store& store, const Books& books, const PassSettings& settings, const Patience& patience)
    : patience_(patience),
      memory_(settings.spare_memory()),
      pass_(std::move(work.procedures), store, without_stale_sort(books, settings), settings, patience) {
    if (work.sorts.empty()) return;
    Procedures procedures;
    sort_files_.push_back(sort_books(books).checkpoint);
    for (Transfer& transfer : work.sorts) {
        log(Level::note, fmt::format("the source does not have {} in the target's order, so it is sorted in {}",
                                     transfer.table.full_name(), books.checkpoint.parent_path().string()));
        sort_files_.push_back(sort_file(books, transfer.table));
        sorts_.all.push_back(std::dynamic_pointer_cast<Sort>(transfer.sink));
        procedures.push_back(std::make_unique<Sorting>(std::move(transfer)));
    }
    PassSettings for_sorting = settings;
    for_sorting.share = 1;
    for_sorting.deed = "sorted";
    sorting_.emplace(std::move(procedures), sorts_, sort_books(books), for_sorting, patience);
}

void Stage::run() {
    if (sorting_) {
        is_sorting_ = true;
        sorting_->run();
        for (const auto& sort : sorts_.all) sort->merge(memory_ / 2, patience_);
        is_sorting_ = false;
    }
    pass_.run();
}

void Stage::finish() {
    pass_.finish();
    for (const std::filesystem::path& file : sort_files_) std::filesystem::remove(file);
}

}  // namespace cqlferry
