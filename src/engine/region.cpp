#include "engine/region.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "model/between.h"
#include "model/order.h"
#include "text/literal.h"

namespace cqlferry {

namespace {

/// Ends a region at a token, and returns the rest.
Region cut_off(Region& region, Token last) {
    Region rest = region;
    rest.tokens.after = region.tokens.last = last;
    rest.after = region.until = {};
    return rest;
}

}  // namespace

Regions::Regions(const Table& table, Partitioner partitioner, TokenRange scope)
    : table_(table),
      order_(table, partitioner),
      scope_(scope),
      partition_key_size_(table.partition_key_size()),
      clustering_size_(table.count(Role::clustering)) {
    while (sliceable_ < clustering_size_ && !table.has_index_on(clustering(sliceable_).name)) ++sliceable_;
}

Unit Regions::to_unit(const Region& region) const {
    nlohmann::json json{
        {"tokens", nlohmann::json::array({to_string(region.tokens.after), to_string(region.tokens.last)})}};
    for (const std::string& value : region.slice.prefix) json["prefix"].push_back(to_hex(value));
    if (region.slice.low) json["low"] = to_hex(*region.slice.low);
    if (region.slice.high) json["high"] = to_hex(*region.slice.high);
    if (!region.after.empty()) json["after"] = to_hex(region.after.bytes());
    if (region.statics_only) json["statics_only"] = true;
    if (region.troubled) json["troubled"] = true;
    if (region.unfiltered) json["unfiltered"] = true;
    if (!region.until.empty()) json["until"] = to_hex(region.until.bytes());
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
                  json.value("troubled", false),
                  json.value("unfiltered", false),
                  Key::from_bytes(bytes("until").value_or(""))};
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
    if (!region.until.empty()) text += ", up to the row " + describe_key(table_, region.until.cells());
    return region.statics_only ? "the static columns of " + text : text;
}

bool Regions::is_done(const Region& region, std::span<const Cell> row) const {
    const std::vector<Cell> after = region.after.cells();
    if (after.empty()) return false;
    for (size_t i = 0; i < clustering_size_ && order_.same_partition(row, after); ++i) {
        const Column& column = clustering(i);
        const Cell a = row[partition_key_size_ + i];
        const Cell b = after[partition_key_size_ + i];
        if (a == b) continue;
        if (column.type.contains(Kind::custom) || column.type.contains(Kind::vector) ||
            (column.descending && (a.length == 0 || b.length == 0))) {
            return !a.has_value();
        }
        if (compare(column.type, a, b) != 0) break;
    }
    return order_.compare(row, after) <= 0;
}

bool Regions::is_in_slice(const Region& region, std::span<const Cell> row) const {
    const std::span<const Cell> values = row.subspan(partition_key_size_, clustering_size_);
    const bool is_statics = !values.empty() && !values[0].has_value();
    const Slice& slice = region.slice;
    if (region.statics_only || is_statics) return is_statics && slice.is_everything();
    const auto order = [&](size_t i, const std::string& bound) {
        return compare(clustering(i).type, values[i], Cell::of(bound));
    };
    const size_t depth = slice.prefix.size();
    for (size_t i = 0; i < depth; ++i) {
        if (order(i, slice.prefix[i]) != 0) return false;
    }
    return (!slice.low || order(depth, *slice.low) > 0) && (!slice.high || order(depth, *slice.high) < 0);
}

Region Regions::up_to(Region region, std::span<const Cell> row) const {
    region.tokens.last = order_.token_of(row);
    region.until = Key(row.first(order_.key_size()));
    return region;
}

std::vector<Region> Regions::holding(std::span<const Key> keys, bool adjacent) const {
    std::vector<Cells> rows = keys | std::views::transform(&Key::cells) | std::ranges::to<std::vector>();
    if (!adjacent) std::ranges::sort(rows, [&](const Cells& a, const Cells& b) { return order_.compare(a, b) < 0; });
    std::vector<std::span<const Cells>> partitions;
    const auto go_together = [&](const Cells& a, const Cells& b) { return order_.same_partition(a, b); };
    for (const auto partition : rows | std::views::chunk_by(go_together)) partitions.emplace_back(partition);

    const auto token = [&](size_t partition) { return order_.token_of(partitions[partition][0]); };
    std::vector<Region> regions;
    // The outer partitions may go on for any length.
    if (const size_t outer = clustering_size_ > 0 ? 1 : 0; adjacent && partitions.size() > 2 * outer) {
        regions.push_back({{TokenRange::only(token(outer)).after, token(partitions.size() - 1 - outer)}});
        partitions = outer > 0 ? std::vector{partitions.front(), partitions.back()} : decltype(partitions)();
    }
    for (size_t i = 0; i < partitions.size(); ++i) {
        const Region region{TokenRange::only(token(i))};
        const bool has_statics = clustering_size_ > 0 && !partitions[i][0][partition_key_size_].has_value();
        if (has_statics) regions.push_back({.tokens = region.tokens, .statics_only = true});
        if (partitions[i].size() > has_statics) cover(partitions[i].subspan(has_statics), region, regions);
    }
    for (Region& region : regions) region.unfiltered = true;
    return regions;
}

/// Adds regions for rows of one partition that share the prefix of `within`.
void Regions::cover(std::span<const Cells> rows, const Region& within, std::vector<Region>& regions) const {
    const size_t depth = within.slice.prefix.size();
    const auto value = [&](const Cells& row) { return row[partition_key_size_ + depth]; };
    if (depth == sliceable_ || !std::ranges::all_of(rows, &Cell::has_value, value)) {
        regions.push_back(within);
        return;
    }
    std::vector<std::span<const Cells>> groups;
    const auto go_together = [&](const Cells& a, const Cells& b) { return value(a) == value(b); };
    for (const auto group : rows | std::views::chunk_by(go_together)) groups.emplace_back(group);
    if (groups.size() > 3 && !clustering(depth).type.contains(Kind::custom)) {
        Slice& between = regions.emplace_back(within).slice;
        between.low = value(rows.front()).bytes();
        between.high = value(rows.back()).bytes();
        if (clustering(depth).descending) std::swap(between.low, between.high);
        groups = {groups.front(), groups.back()};
    }
    for (const std::span<const Cells> group : groups) {
        Region part = within;
        part.slice.prefix.emplace_back(value(group[0]).bytes());
        cover(group, part, regions);
    }
}

Region Regions::rest_after(Region region, std::span<const Cell> row) const {
    region.tokens.after = TokenRange::only(order_.token_of(row)).after;
    region.after = Key(row.first(partition_key_size_ + clustering_size_));
    region.troubled = false;
    return region;
}

std::optional<std::vector<Slice>> Regions::slices_after(const Region& region) const {
    if (region.after.empty() || clustering_size_ == 0 || sliceable_ < clustering_size_ || region.statics_only)
        return std::nullopt;
    std::vector<std::string> values;
    for (const Cell cell : region.after.cells() | std::views::drop(partition_key_size_)) {
        if (!cell.has_value()) return std::nullopt;
        values.emplace_back(cell.bytes());
    }
    const Slice& within = region.slice;
    const size_t depth = within.prefix.size();
    const auto precedes = [&](const std::string& a, const std::string& b) {
        return compare(clustering(depth).type, Cell::of(a), Cell::of(b)) < 0;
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
        parts.push_back(cut_off(parts.back(), {parts.back().tokens.after.value + static_cast<__int128>(step)}));
    }
    return parts;
}

std::vector<Region> Regions::narrow(Region region) const {
    region.troubled = true;
    if (region.tokens.width() > 1) {
        if (region.after.empty()) return divide(region, 8);
        // The obstacle is most often in the partition where reading stopped.
        const Region others = cut_off(region, region.tokens.first());
        return {region, others};
    }
    const Slice& slice = region.slice;
    if (region.statics_only) return {};
    std::vector<Region> parts;
    for (Slice& part : split(slice)) parts.emplace_back(region).slice = std::move(part);
    if (!parts.empty() && slice.is_everything() && region.after.empty() && table_.count(Role::static_value) > 0) {
        parts.push_back(
            {.tokens = region.tokens, .statics_only = true, .troubled = true, .unfiltered = region.unfiltered});
    }
    return parts;
}

std::vector<Slice> Regions::split(const Slice& slice) const {
    if (slice.prefix.size() >= sliceable_) return {};
    const auto middle = value_between(clustering(slice.prefix.size()).type, slice.low, slice.high);
    if (!middle) return {};
    std::vector<Slice> parts{{slice.prefix, slice.low, middle}, {slice.prefix}, {slice.prefix, middle, slice.high}};
    parts[1].prefix.push_back(*middle);
    return parts;
}

}  // namespace cqlferry
