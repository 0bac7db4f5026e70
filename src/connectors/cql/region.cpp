#include "connectors/cql/region.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "model/between.h"
#include "model/encoding.h"
#include "model/order.h"
#include "text/literal.h"

namespace cqlferry::cql {

Key::Key(std::span<const Cell> cells) {
    ByteWriter out;
    for (const Cell cell : cells) out.cell(cell);
    bytes_ = out.release();
}

Key Key::from_bytes(std::string bytes) {
    Key key;
    key.bytes_ = std::move(bytes);
    return key;
}

std::vector<Cell> Key::cells() const {
    std::vector<Cell> cells;
    for (ByteReader in(bytes_); !in.done();) cells.push_back(in.cell());
    return cells;
}

Regions::Regions(const Table& table, Partitioner partitioner, TokenRange scope)
    : table_(table),
      partitioner_(partitioner),
      scope_(scope),
      partition_key_size_(table.partition_key_size()),
      clustering_size_(table.count(Role::clustering)) {}

Unit Regions::to_unit(const Region& region) const {
    nlohmann::json json{
        {"tokens", nlohmann::json::array({to_string(region.tokens.after), to_string(region.tokens.last)})}};
    for (const std::string& value : region.slice.prefix) json["prefix"].push_back(to_hex(value));
    if (region.slice.low) json["low"] = to_hex(*region.slice.low);
    if (region.slice.high) json["high"] = to_hex(*region.slice.high);
    if (!region.after.empty()) json["after"] = to_hex(region.after.bytes());
    if (region.statics_only) json["statics_only"] = true;
    if (region.troubled) json["troubled"] = true;
    return {json.dump(), static_cast<double>(region.tokens.width()) / static_cast<double>(scope_.width())};
}

Region Regions::from_unit(const Unit& unit) {
    const auto json = nlohmann::json::parse(unit.place);
    const auto token = [&](size_t end) { return parse_token(json.at("tokens").at(end).get<std::string>()).value(); };
    const auto bytes = [&](const char* name) {
        return json.contains(name) ? std::optional(from_hex(json[name].get<std::string>())) : std::nullopt;
    };
    Region region{{token(0), token(1)},
                  {{}, bytes("low"), bytes("high")},
                  Key::from_bytes(bytes("after").value_or("")),
                  json.value("statics_only", false),
                  json.value("troubled", false)};
    for (const std::string& hex : json.value("prefix", std::vector<std::string>()))
        region.slice.prefix.push_back(from_hex(hex));
    return region;
}

std::string Regions::describe(const Region& region) const {
    std::string text = region.tokens.width() == 1
                           ? "the partition with token " + to_string(region.tokens.last)
                           : fmt::format("tokens {}:{}", to_string(region.tokens.after), to_string(region.tokens.last));
    const auto relation = [&](size_t index, const char* sign, const std::string& value) {
        text += fmt::format(", {} {} {}", clustering(index).name, sign,
                            to_literal(clustering(index).type, Cell::of(value)));
    };
    const Slice& slice = region.slice;
    for (size_t i = 0; i < slice.prefix.size(); ++i) relation(i, "=", slice.prefix[i]);
    if (slice.low) relation(slice.prefix.size(), ">", *slice.low);
    if (slice.high) relation(slice.prefix.size(), "<", *slice.high);
    if (!region.after.empty()) text += ", after the row " + describe_key(table_, region.after.cells());
    return region.statics_only ? "the static columns of " + text : text;
}

Token Regions::token_of(std::span<const Cell> row) const {
    std::string scratch;
    return cqlferry::token_of(partitioner_, serialize_key(row.first(partition_key_size_), scratch));
}

std::partial_ordering Regions::compare(std::span<const Cell> row, std::span<const Cell> key) const {
    if (!std::ranges::equal(row.first(partition_key_size_), key.first(partition_key_size_))) {
        std::string a;
        std::string b;
        return std::pair(token_of(row), serialize_key(row.first(partition_key_size_), a)) <=>
               std::pair(token_of(key), serialize_key(key.first(partition_key_size_), b));
    }
    for (size_t i = 0; i < clustering_size_; ++i) {
        const Column& column = clustering(i);
        const Cell a = row[partition_key_size_ + i];
        const Cell b = key[partition_key_size_ + i];
        if (a == b) continue;
        if (!a.has_value() || !b.has_value()) return a.has_value() <=> b.has_value();
        if (column.type.contains(Kind::custom) || column.type.contains(Kind::vector) ||
            (column.descending && (a.length == 0 || b.length == 0))) {
            return std::partial_ordering::unordered;
        }
        const auto order =
            column.descending ? cqlferry::compare(column.type, b, a) : cqlferry::compare(column.type, a, b);
        if (order != 0) return order;
    }
    return std::partial_ordering::equivalent;
}

Region Regions::rest_after(Region region, std::span<const Cell> row) const {
    region.tokens.after = TokenRange::only(token_of(row)).after;
    region.after = Key(row.first(partition_key_size_ + clustering_size_));
    region.troubled = false;
    return region;
}

std::optional<std::vector<Slice>> Regions::slices_after(const Region& region) const {
    if (region.after.empty() || clustering_size_ == 0 || region.statics_only) return std::nullopt;
    std::vector<std::string> values;
    for (const Cell cell : region.after.cells() | std::views::drop(partition_key_size_)) {
        if (!cell.has_value()) return std::nullopt;
        values.emplace_back(cell.bytes());
    }
    const Slice& within = region.slice;
    const size_t depth = within.prefix.size();
    const auto precedes = [&](const std::string& a, const std::string& b) {
        return cqlferry::compare(clustering(depth).type, Cell::of(a), Cell::of(b)) < 0;
    };
    if (!std::ranges::equal(within.prefix, values | std::views::take(depth)) ||
        (within.low && !precedes(*within.low, values[depth])) ||
        (within.high && !precedes(values[depth], *within.high))) {
        return std::nullopt;
    }
    std::vector<Slice> slices;
    for (size_t column = clustering_size_; column-- > depth;) {
        const std::string value = values[column];
        values.resize(column);
        Slice& slice = slices.emplace_back(column == depth ? within : Slice{values});
        (clustering(column).descending ? slice.high : slice.low) = value;
    }
    return slices;
}

std::vector<Region> Regions::divide(const Region& region, size_t count) {
    const unsigned __int128 step = std::max<unsigned __int128>(region.tokens.width() / count, 1);
    std::vector<Region> parts{region};
    while (parts.size() < count && parts.back().tokens.width() > step) {
        const Token cut{parts.back().tokens.after.value + static_cast<__int128>(step)};
        parts.back().tokens.last = cut;
        parts.push_back({.tokens = {cut, region.tokens.last}, .troubled = region.troubled});
    }
    return parts;
}

std::vector<Region> Regions::narrow(Region region) const {
    region.troubled = true;
    if (region.tokens.width() > 1) {
        if (region.after.empty()) return divide(region, 8);
        // The obstacle is most often in the partition where reading stopped.
        const Token first{region.tokens.after.value + 1};
        const Region others{.tokens = {first, std::exchange(region.tokens.last, first)}, .troubled = true};
        return {region, others};
    }
    const Slice& slice = region.slice;
    if (region.statics_only) return {};
    std::vector<Region> parts;
    for (Slice& part : split(slice)) parts.push_back({region.tokens, std::move(part), region.after, false, true});
    if (!parts.empty() && slice.is_everything() && table_.count(Role::static_value) > 0) {
        parts.push_back({.tokens = region.tokens, .statics_only = true, .troubled = true});
    }
    return parts;
}

std::vector<Slice> Regions::split(const Slice& slice) const {
    if (slice.prefix.size() == clustering_size_) return {};
    const auto middle = value_between(clustering(slice.prefix.size()).type, slice.low, slice.high);
    if (!middle) return {};
    std::vector<Slice> parts{{slice.prefix, slice.low, middle}, {slice.prefix}, {slice.prefix, middle, slice.high}};
    parts[1].prefix.push_back(*middle);
    return parts;
}

}  // namespace cqlferry::cql
