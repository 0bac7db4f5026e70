#include "cql/client/placement.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/strings.h"

namespace cqlferry::cql {
namespace {

using Ring = std::vector<std::pair<Token, const Host*>>;

/// Walks the ring from `start`, taking each host once, and a rack again only as often as there are too few racks.
std::vector<Replica> walk(const Ring& ring, size_t start, int wanted, int rack_repeats) {
    std::vector<const Host*> chosen;
    for (size_t step = 0; step < ring.size() && std::ssize(chosen) < wanted; ++step) {
        const Host* host = ring[(start + step) % ring.size()].second;
        if (std::ranges::contains(chosen, host)) continue;
        if (std::ranges::contains(chosen, host->rack, &Host::rack) && rack_repeats-- <= 0) continue;
        chosen.push_back(host);
    }
    std::vector<Replica> replicas;
    for (const Host* host : chosen) {
        if (host->node != no_node) replicas.push_back({host->node});
    }
    return replicas;
}

}  // namespace

std::map<std::string, int> replication_factors(const TextMap& replication) {
    std::map<std::string, int> factors;
    for (const auto& [name, value] : replication) {
        if (name == "class") continue;
        // "3/1" is three replicas, one of them transient. ScyllaDB may list racks in place of a number.
        const auto number = parse_number<int>(value.substr(0, value.find('/')));
        factors[name == "replication_factor" ? "" : name] = number.value_or(std::ranges::count(value, ',') + 1);
    }
    return factors;
}

Placement Placement::of_ring(std::span<const Host> hosts, const TextMap& replication, const std::string& data_centre) {
    std::map<std::string, int> factors = replication_factors(replication);
    const bool simple = factors.contains("");
    Ring ring;
    std::set<std::string> racks;
    int members = 0;
    for (const Host& host : hosts) {
        if (host.tokens.empty() || (!simple && host.data_centre != data_centre)) continue;
        for (const Token token : host.tokens) ring.emplace_back(token, &host);
        racks.insert(host.rack);
        ++members;
    }
    std::ranges::sort(ring);
    const int wanted = std::min(factors[simple ? "" : data_centre], members);
    const int repeats = simple ? wanted : wanted - static_cast<int>(racks.size());
    Placement placement;
    Token after{std::numeric_limits<__int128>::min()};
    for (size_t i = 0; i < ring.size(); ++i) {
        placement.assign({std::exchange(after, ring[i].first), ring[i].first}, walk(ring, i, wanted, repeats));
    }
    placement.assign({after, {std::numeric_limits<__int128>::max()}}, walk(ring, 0, wanted, repeats));
    return placement;
}

void Placement::assign(TokenRange range, std::vector<Replica> replicas) {
    if (range.last <= range.after) return;
    std::ranges::sort(replicas);
    Replicas& set = sets_[replicas];
    if (!set) set = std::make_shared<const std::vector<Replica>>(std::move(replicas));
    const auto first = std::ranges::partition_point(spans_, [&](const Span& s) { return s.range.last <= range.after; });
    const auto last = std::ranges::partition_point(spans_, [&](const Span& s) { return s.range.after < range.last; });
    spans_.insert(spans_.erase(first, last), {range, set});
}

const Replicas& Placement::replicas(Token token) const {
    static const Replicas unknown;
    const auto span = std::ranges::partition_point(spans_, [&](const Span& s) { return s.range.last < token; });
    return span != spans_.end() && span->range.after < token ? span->replicas : unknown;
}

}  // namespace cqlferry::cql
