#include "engine/sort.h"

#include "engine/merge.h"

namespace cqlferry {
namespace {

/// A file starts with the size that it had when it was last synced.
constexpr size_t first_run = 8;
/// A block takes its own bytes, and the batch's index of them.
constexpr size_t memory_per_block_byte = 5;

void start_afresh(File& file) {
    file.truncate(0);
    file.append(big_endian<uint64_t>(first_run));
}

void record_size(File& file) {
    file.sync();
    file.write_at(0, big_endian(file.size()));
    file.sync();
}

class RegionOfRun : public Reader {
public:
    RegionOfRun(RunReader blocks, const Regions& regions, Region region)
        : blocks_(std::move(blocks)), regions_(regions), region_(std::move(region)) {}

    ReadResult next(Batch& batch) override {
        const auto block = std::make_shared<Batch>();
        ReadResult read = blocks_.next(*block);
        batch.reset(block->width());
        batch.share(block);
        batch.source_bytes = block->source_bytes;
        for (size_t row = 0; row < block->size(); ++row) {
            const Token token = regions_.order().token_of(block->cells(row));
            if (token > region_.tokens.last) return {};
            if (token > region_.tokens.after && regions_.is_in_slice(region_, block->cells(row)))
                batch.add({block.get(), row});
        }
        return read;
    }

private:
    RunReader blocks_;
    const Regions& regions_;
    const Region region_;
};

}  // namespace

Sort::Sort(std::filesystem::path path, const Regions& regions, size_t width)
    : path_(std::move(path)), regions_(regions), width_(width), file_(std::make_unique<File>(path_)) {
    const uint64_t synced = file_->size() < first_run ? 0 : load_big<uint64_t>(file_->read_at(0, first_run).data());
    synced<first_run || synced> file_->size() ? clear() : file_->truncate(synced);
}

WriteResult Sort::write(const Batch& batch, const Patience& /*patience*/) {
    if (batch.size() == 0) return {};
    const KeyOrder& order = regions_.order();
    std::vector<std::pair<Token, size_t>> rows;
    rows.reserve(batch.size());
    for (size_t row = 0; row < batch.size(); ++row) rows.emplace_back(order.token_of(batch.cells(row)), row);
    std::ranges::stable_sort(rows, [&](const auto& a, const auto& b) {
        return a.first != b.first ? a.first < b.first
                                  : order.compare_within_token(batch.cells(a.second), batch.cells(b.second)) < 0;
    });
    const std::scoped_lock lock(mutex_);
    const uint64_t size = file_->size();
    try {
        RunWriter run(*file_);
        for (const auto& [token, row] : rows) run.add({&batch, row});
        run.finish();
    } catch (...) {
        file_->truncate(size);  // Or half a run would be synced as the job stops.
        throw;
    }
    return {};
}

std::optional<std::string> Sort::lost_since(const std::string& mark, const Patience& /*patience*/) {
    return mark == format_version ? std::nullopt : std::optional("another release began to sort it");
}

bool Sort::is_empty(const Patience& /*patience*/) { return file_->size() == first_run; }

void Sort::clear() { start_afresh(*file_); }

void Sort::sync() {
    const std::scoped_lock lock(mutex_);
    record_size(*file_);
}

void Sort::merge(size_t memory, const Patience& patience) {
    while (merge_once(memory, patience) > 1) continue;
}

size_t Sort::merge_once(size_t memory, const Patience& patience) {
    const std::filesystem::path draft = path_.string() + ".new";
    File out(draft);
    start_afresh(out);
    size_t runs = 0;
    for (uint64_t offset = first_run, size = file_->size(); offset < size; ++runs) {
        std::vector<std::unique_ptr<Reader>> readers;
        for (size_t used = 0; offset < size && (used < memory || readers.size() < 2);) {
            const Run run = Run::at(*file_, offset);
            readers.push_back(std::make_unique<RunReader>(*file_, run, width_));
            used += 4096 + run.largest_block * memory_per_block_byte;
            offset = run.end;
        }
        RunWriter writer(out);
        for (Merge merge(regions_.order(), std::move(readers)); !merge.is_done();) {
            patience.check_stop();
            patience.waiting("merging the sorted rows");
            merge.fill();
            while (merge.next()) writer.add(merge.row(merge.holders().back()));
        }
        merged_ = writer.finish();
        landmarks_ = writer.landmarks();
    }
    record_size(out);
    std::filesystem::rename(draft, path_);
    file_ = std::make_unique<File>(path_);
    return runs;
}

std::unique_ptr<Reader> Sort::read(const Region& region) const {
    const KeyOrder& order = regions_.order();
    const std::vector<Cell> after = region.after.cells();
    const auto later = std::ranges::partition_point(landmarks_, [&](uint64_t offset) {
        Batch block;
        RunReader(*file_, {offset, merged_.end}, width_).next(block);
        return after.empty() ? order.token_of(block.cells(0)) <= region.tokens.after
                             : order.compare(block.cells(0), after) <= 0;
    });
    const uint64_t start = later == landmarks_.begin() ? merged_.start : *std::prev(later);
    return std::make_unique<RegionOfRun>(RunReader(*file_, {start, merged_.end}, width_), regions_, region);
}

}  // namespace cqlferry
