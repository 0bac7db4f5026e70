#include "job/scratch_keyspace.h"

#include <algorithm>
#include <random>
#include <ranges>
#include <regex>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

using Records = std::vector<cql::Record>;

Cell cell_of(const cql::Record& record, const std::string& name) {
    return record.has(name) ? Cell::of(record.fields().at(name).bytes) : Cell::null();
}

std::string literal_of(const cql::Record& record, const std::string& name) {
    return record.has(name) ? to_literal(record.fields().at(name).type, cell_of(record, name)).substr(0, 100) : "null";
}

/// The moments of expiry of a column's cell, or of each of its elements. 0 is never.
std::vector<int64_t> expiries_of(const cql::Record& record) {
    std::vector<std::string> ttls = record.list("seconds");
    if (ttls.empty()) ttls.push_back(record.text("seconds"));
    std::vector<int64_t> moments;
    moments.reserve(ttls.size());
    for (const std::string& ttl : ttls)
        moments.push_back(ttl.empty() ? 0 : record.number("now") / 1000 + integer_of(ttl));
    return moments;
}

}  // namespace

ScratchKeyspace::ScratchKeyspace(const cql::ClusterConfig& cluster, const Patience& patience)
    : patience_(patience),
      name_(fmt::format("cqlferry_selftest_{:08x}", std::random_device()())),
      session_(cluster, cql::Window::for_pages, patience),
      server_(cql::Server::of(session_, patience)) {
    // Not to be interrupted, or the keyspace would stay.
    session_.query(
        fmt::format(
            "CREATE KEYSPACE IF NOT EXISTS {} WITH replication = {{'class': 'NetworkTopologyStrategy', {}: {}}}", name_,
            quote_text(server_.data_centre), std::min(server_.nodes_by_data_centre.at(server_.data_centre), 3)),
        {});
}

ScratchKeyspace::~ScratchKeyspace() {
    try {
        session_.query("DROP KEYSPACE IF EXISTS " + name_, {});
    } catch (const std::exception& error) {
        log(Level::warning, "keyspace " + name_ + " is left, and can be dropped: " + error.what());
    }
}

std::expected<Records, std::string> ScratchKeyspace::try_run(std::string statement, const std::string& table) {
    statement = std::regex_replace(statement, std::regex(R"(\$T)"), "$$K." + table);
    statement = std::regex_replace(statement, std::regex(R"(\$K)"), name_);
    if (statement.starts_with("CREATE")) session_.await_schema(patience_);
    auto records = session_.try_query(statement, patience_, cql::no_node, session_.config().consistency);
    if (!records) return std::unexpected(records.error().message);
    if (statement.starts_with("CREATE")) session_.await_schema(patience_);
    return std::move(*records);
}

Records ScratchKeyspace::run(const std::string& statement, const std::string& table) {
    auto records = try_run(statement, table);
    if (!records) fail("the cluster refuses a statement: {}\n  {}", records.error(), statement.substr(0, 300));
    return std::move(*records);
}

std::optional<std::string> ScratchKeyspace::difference(const std::string& table, const std::string& other) {
    const Records ours = run("SELECT * FROM $T", table);
    const Records theirs = run("SELECT * FROM $T", other);
    if (ours.size() != theirs.size()) return fmt::format("{} rows became {}", ours.size(), theirs.size());
    std::set<std::string> columns;
    for (const auto& [a, b] : std::views::zip(ours, theirs)) {
        columns.insert_range(a.fields() | std::views::keys);
        columns.insert_range(b.fields() | std::views::keys);
        for (const std::string& column : columns) {
            if (cell_of(a, column) != cell_of(b, column))
                return fmt::format("in {}, {} became {}", column, literal_of(a, column), literal_of(b, column));
        }
    }
    const auto has_counters = [](const cql::Record& row) {
        return std::ranges::any_of(row.fields(),
                                   [](const auto& field) { return field.second.type.kind == Kind::counter; });
    };
    if (std::ranges::any_of(ours, has_counters)) return std::nullopt;
    bool has_times = false;
    for (const std::string& column : columns) {
        const std::string select = fmt::format(
            "SELECT WRITETIME({0}) AS written, TTL({0}) AS seconds, toUnixTimestamp(now()) AS now FROM $T", column);
        const auto times = try_run(select, table);
        if (!times) continue;  // Of a key, or of a collection on some servers
        has_times = true;
        for (const Records copied = run(select, other); const auto& [a, b] : std::views::zip(*times, copied)) {
            if (cell_of(a, "written") != cell_of(b, "written")) {
                return fmt::format("in {}, the write time {} became {}", column, literal_of(a, "written"),
                                   literal_of(b, "written"));
            }
            // 2 s is the promise, and the reading adds 1 s of rounding.
            const auto is_close = [](int64_t x, int64_t y) { return std::abs(x - y) <= 3; };
            if (!std::ranges::equal(expiries_of(a), expiries_of(b), is_close))
                return fmt::format("in {}, the TTL {} became {}", column, literal_of(a, "seconds"),
                                   literal_of(b, "seconds"));
        }
    }
    return has_times ? std::nullopt : std::optional("no write time could be read");
}

}  // namespace cqlferry
