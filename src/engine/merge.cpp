#include "engine/merge.h"

namespace cqlferry {

Merge::Merge(const KeyOrder& order, std::vector<std::unique_ptr<Reader>> readers)
    : order_(order), streams_(readers.size()) {
    for (size_t i = 0; i < readers.size(); ++i) {
        streams_[i].reader = std::move(readers[i]);
        emptied_.push_back(i);
    }
}

std::weak_ordering Merge::compare(size_t a, size_t b) const {
    if (streams_[a].token != streams_[b].token) return streams_[a].token <=> streams_[b].token;
    return order_.compare_within_token(upcoming(a).cells(), upcoming(b).cells());
}

auto Merge::comes_later() const {
    return [this](size_t a, size_t b) { return compare(a, b) > 0; };
}

void Merge::enqueue(size_t stream) {
    Stream& of = streams_[stream];
    if (of.next == of.batch.size()) {
        if (of.reader) emptied_.push_back(stream);
        return;
    }
    const std::span<const Cell> cells = of.batch.cells(of.next);
    if (of.next == 0 || !order_.same_partition(cells, of.batch.cells(of.next - 1))) of.token = order_.token_of(cells);
    waiting_.push_back(stream);
    std::ranges::push_heap(waiting_, comes_later());
}

std::optional<std::string> Merge::fill() {
    while (!emptied_.empty()) {
        for (const size_t stream : emptied_) {
            streams_[stream].batch.reset(0);
            streams_[stream].next = 0;
            streams_[stream].reader->read_ahead();
        }
        for (const size_t stream : std::exchange(emptied_, {})) {
            Stream& of = streams_[stream];
            const ReadResult read = of.reader->next(of.batch);
            if (read.status == ReadResult::Status::stuck) return read.obstacle;
            if (read.status == ReadResult::Status::done) of.reader.reset();
            enqueue(stream);
        }
    }
    return std::nullopt;
}

bool Merge::next() {
    if (waiting_.empty() || !emptied_.empty()) return false;
    for (const size_t stream : holders_) streams_[stream].current = {};
    holders_.clear();
    do {
        std::ranges::pop_heap(waiting_, comes_later());
        holders_.push_back(waiting_.back());
        waiting_.pop_back();
    } while (!waiting_.empty() && compare(waiting_[0], holders_[0]) == 0);
    std::ranges::sort(holders_);
    token_ = streams_[holders_[0]].token;
    for (const size_t stream : holders_) {
        streams_[stream].current = upcoming(stream);
        ++streams_[stream].next;
        enqueue(stream);
    }
    return true;
}

}  // namespace cqlferry
