#include "connectors/cql/packer.h"

#include <map>

namespace cqlferry::cql {
namespace {

/// Servers set no limit on a batch for one partition, but past this it gains nothing.
constexpr size_t partition_pack_bytes = size_t{64} << 10;

/// No less than what a server counts for a row against its limits.
size_t weight_of(const Table& table, const Batch& batch, size_t row) {
    constexpr size_t per_row = 48;
    constexpr size_t per_cell = 24;
    size_t weight = per_row;
    for (const Cell cell : batch.cells(row)) weight += cell.is_absent() ? 0 : per_cell + cell.size();
    if (batch.parts(row).empty()) return weight;
    size_t key_bytes = 0;  // Each part's statement repeats the key.
    for (const Cell cell : batch.cells(row).first(table.key_size())) key_bytes += cell.size();
    for (const Part& part : batch.parts(row)) {
        const Type& type = table.columns[part.column].type;
        size_t cells = 1;
        if (type.is_multi_cell())
            cells = type.kind == Kind::user ? type.parts.size() : ByteReader(part.value.bytes()).count();
        // A list element has an identity of 16 bytes, and brings a tombstone for its earlier copy.
        weight += per_row + key_bytes + part.value.size() +
                  cells * (type.kind == Kind::list ? 2 * (per_cell + 16) : per_cell);
    }
    return weight;
}

class Packer {
public:
    explicit Packer(PackLimits limits) : limits_(limits) {}

    /// Adds a run of rows of one partition, given the weight of each.
    void add(uint32_t first, std::span<const size_t> weights, const Replicas& replicas, Token token, uint32_t shard) {
        const size_t total = std::ranges::fold_left(weights, size_t{0}, std::plus());
        if (total > limits_.bytes / 2) {
            size_t filled = partition_pack_bytes;
            for (const size_t weight : weights) {
                if (filled + weight > partition_pack_bytes) {
                    packs_.push_back({.route = {replicas, token}});
                    filled = 0;
                }
                filled += weight;
                packs_.back().rows.push_back(first++);
            }
            return;
        }
        Open& open = open_[{replicas.get(), shard}];
        if (open.partitions == 0 || open.partitions >= limits_.partitions || open.weight + total > limits_.bytes) {
            open = {.pack = packs_.size()};
            packs_.push_back({.route = {replicas, token}});
            packs_.back().rows.reserve(limits_.partitions);
        }
        ++open.partitions;
        open.weight += total;
        for (uint32_t i = 0; i < weights.size(); ++i) packs_[open.pack].rows.push_back(first + i);
    }

    std::deque<Pack> release() { return std::move(packs_); }

private:
    struct Open {
        size_t pack = 0;
        size_t partitions = 0;
        size_t weight = 0;
    };

    PackLimits limits_;
    std::deque<Pack> packs_;
    std::map<std::pair<const void*, uint32_t>, Open> open_;
};

}  // namespace

std::deque<Pack> pack_rows(const Table& table, const Batch& batch, Partitioner partitioner, const Placement& placement,
                           Sharding sharding, PackLimits limits) {
    const size_t key_size = table.partition_key_size();
    const bool has_clustering = table.key_size() > key_size;
    Packer packer(limits);
    std::string scratch;
    std::vector<size_t> weights;
    for (uint32_t first = 0; first < batch.size(); first += weights.size()) {
        const std::span<const Cell> key = batch.cells(first).first(key_size);
        weights.clear();
        for (size_t row = first;
             row < batch.size() &&
             (row == first || (has_clustering && std::ranges::equal(batch.cells(row).first(key_size), key)));
             ++row) {
            weights.push_back(weight_of(table, batch, row));
        }
        const Token token = token_of(partitioner, serialize_key(key, scratch));
        const Replicas& replicas = placement.replicas(token);
        // A tablet's replicas already say which shards they are.
        const bool by_tablet = replicas && !replicas->empty() && replicas->front().shard >= 0;
        packer.add(first, weights, replicas, token, by_tablet ? 0 : sharding.shard_of(token));
    }
    return packer.release();
}

}  // namespace cqlferry::cql
