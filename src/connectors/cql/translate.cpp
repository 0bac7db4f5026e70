#include "connectors/cql/translate.h"

#include <fmt/format.h>

#include <regex>
#include <set>

#include "base/strings.h"
#include "cql/lang/ddl.h"
#include "cql/lang/lexer.h"

namespace cqlferry::cql {
namespace {

using Names = std::set<std::string>;

bool accepts(const Server& target, const std::string& option) {
    static const Names everywhere{"bloom_filter_fp_chance",
                                  "caching",
                                  "comment",
                                  "compaction",
                                  "compression",
                                  "crc_check_chance",
                                  "default_time_to_live",
                                  "gc_grace_seconds",
                                  "max_index_interval",
                                  "memtable_flush_period_in_ms",
                                  "min_index_interval",
                                  "speculative_retry",
                                  "cdc"};
    static const Names scylla_only{"tombstone_gc", "per_partition_rate_limit"};
    static const std::map<std::string, Server::Version> cassandra_from{{"additional_write_policy", {4, 0}},
                                                                       {"read_repair", {4, 0}},
                                                                       {"memtable", {4, 1}},
                                                                       {"allow_auto_snapshot", {5, 0}},
                                                                       {"incremental_backups", {5, 0}}};
    if (option.ends_with("read_repair_chance")) return !target.is_scylla && !target.is_cassandra_from({4, 0});
    if (cassandra_from.contains(option)) return target.is_cassandra_from(cassandra_from.at(option));
    return everywhere.contains(option) || (target.is_scylla && scylla_only.contains(option));
}

void keep_only(TextMap& options, const Names& names) {
    std::erase_if(options, [&](const auto& option) { return !names.contains(option.first); });
}

/// What every server takes for a compaction strategy.
Names common_compaction_options(const std::string& strategy) {
    Names names{"class",
                "enabled",
                "min_threshold",
                "max_threshold",
                "tombstone_threshold",
                "tombstone_compaction_interval",
                "unchecked_tombstone_compaction"};
    if (strategy == "SizeTieredCompactionStrategy") names.insert({"bucket_low", "bucket_high", "min_sstable_size"});
    if (strategy == "LeveledCompactionStrategy") names.insert("sstable_size_in_mb");
    if (strategy == "TimeWindowCompactionStrategy") names.insert({"compaction_window_unit", "compaction_window_size"});
    return names;
}

std::string strategy_for(const Server& target, const std::string& strategy, const TextMap& options) {
    const bool has_incremental = target.is_scylla_from({2025, 1});
    if (strategy == "UnifiedCompactionStrategy" && !target.is_cassandra_from({5, 0})) {
        const bool leveled =
            options.contains("scaling_parameters") && options.at("scaling_parameters").starts_with('L');
        if (leveled) return "LeveledCompactionStrategy";
        return has_incremental ? "IncrementalCompactionStrategy" : "SizeTieredCompactionStrategy";
    }
    if (strategy == "DateTieredCompactionStrategy" && (target.is_scylla || target.version >= Server::Version{5, 0})) {
        return "TimeWindowCompactionStrategy";
    }
    static const Names known{"SizeTieredCompactionStrategy", "LeveledCompactionStrategy",
                             "TimeWindowCompactionStrategy", "UnifiedCompactionStrategy",
                             "DateTieredCompactionStrategy"};
    const bool available = known.contains(strategy) || (strategy == "IncrementalCompactionStrategy" && has_incremental);
    return available ? strategy : "SizeTieredCompactionStrategy";
}

/// ScyllaDB refuses more than 50 time windows within the default TTL.
void widen_windows(TextMap& options, int64_t default_ttl) {
    const auto value = [&](const char* name, const char* otherwise) {
        return options.contains(name) ? options.at(name) : otherwise;
    };
    const std::string unit = value("compaction_window_unit", "DAYS");
    const int64_t seconds = unit == "MINUTES" ? 60 : unit == "HOURS" ? 3600 : 86400;
    const int64_t needed = (default_ttl + 50 * seconds - 1) / (50 * seconds);
    if (parse_number<int64_t>(value("compaction_window_size", "1")).value_or(1) < needed) {
        options["compaction_window_size"] = std::to_string(needed);
    }
}

void translate_compaction(TextMap& options, bool same_family, const Server& target, int64_t default_ttl) {
    const std::string from = short_name(options["class"]);
    const std::string to = strategy_for(target, from, options);
    if (to != from) options["class"] = to;
    if (to != from || !same_family) {
        Names names = common_compaction_options(to == from || to.starts_with("Size") ? to : "");
        const std::string resolution = options.contains("timestamp_resolution") ? options["timestamp_resolution"] : "";
        if (resolution == "MILLISECONDS" || resolution == "MICROSECONDS") names.insert("timestamp_resolution");
        if (!to.starts_with("TimeWindow")) names.erase("timestamp_resolution");
        keep_only(options, names);
    }
    if (!target.is_scylla && !target.is_cassandra_from({4, 0}) && to.starts_with("Leveled")) {
        for (const char* name : {"single_sstable_uplevel", "min_threshold", "max_threshold"}) options.erase(name);
    }
    if (target.is_scylla && to.starts_with("TimeWindow")) widen_windows(options, default_ttl);
}

void translate_compression(TextMap& options, bool same_family, const Server& target) {
    const bool old = !target.is_scylla && !target.is_cassandra_from({4, 0});
    const std::string stored = options.contains("class") ? options["class"] : options["sstable_compression"];
    std::string compressor = short_name(stored);
    const bool disabled = options.contains("enabled") && options["enabled"] == "false";
    if (compressor.empty() || disabled || (compressor == "NoopCompressor" && (old || target.is_scylla))) {
        options = target.is_scylla ? TextMap{{"sstable_compression", ""}} : TextMap{{"enabled", "false"}};
        return;
    }
    Names available{"LZ4Compressor", "SnappyCompressor", "DeflateCompressor", "NoopCompressor"};
    if (!old) available.insert("ZstdCompressor");
    if (target.is_scylla_from({2025, 2})) available.insert({"LZ4WithDictsCompressor", "ZstdWithDictsCompressor"});
    if (!available.contains(compressor)) {
        compressor = compressor.starts_with("Zstd") && !old ? "ZstdCompressor" : "LZ4Compressor";
    }
    const bool replaced = compressor != short_name(stored);
    if (replaced || !same_family)
        keep_only(options, {"chunk_length_in_kb", compressor.starts_with("Zstd") ? "compression_level" : ""});
    if (old) options.erase("min_compress_ratio");
    options.erase("class");
    options.erase("sstable_compression");
    options[target.is_scylla ? "sstable_compression" : "class"] = replaced ? compressor : stored;
    if (target.is_scylla && options.contains("chunk_length_in_kb") &&
        parse_number<int>(options["chunk_length_in_kb"]) > 128) {
        options["chunk_length_in_kb"] = "128";
    }
}

std::string translate_retry(const std::string& literal, const Server& target) {
    std::smatch percentile;
    const std::string policy = lower(literal);
    const bool has_percentile = std::regex_search(policy, percentile, std::regex("([0-9.]+)p"));
    if (target.is_cassandra_from({4, 0})) {
        if (policy == "'none'") return "'NEVER'";
        return policy.ends_with("percentile'")
                   ? fmt::format("'{:g}p'", parse_number<double>(percentile.str(1)).value_or(99))
                   : literal;
    }
    if (policy == "'never'") return "'NONE'";
    if (!has_percentile || policy.ends_with("percentile'")) return literal;
    const std::string number = percentile.str(1);
    return fmt::format("'{}{}PERCENTILE'", number, target.is_scylla && !number.contains('.') ? ".0" : "");
}

/// Whether the target can do without an option that it knows, because its value belongs to the source.
bool is_foreign(const std::string& name, const Option& value, const Server& target) {
    if (name == "cdc") return std::holds_alternative<TextMap>(value) != target.is_scylla;
    if (name != "memtable") return false;
    const std::string configuration = lex(to_cql(value)).at(0).text;
    return configuration != "default" && std::ranges::none_of(target.settings, [&](const auto& setting) {
               const auto& [key, text] = setting;  // Releases show a row for each configuration, or one for all.
               return key.starts_with("memtable.configurations") &&
                      (key.contains("." + configuration + ".") || text.contains("{" + configuration + "=") ||
                       text.contains(" " + configuration + "="));
           });
}

}  // namespace

std::string short_name(const std::string& class_name) { return class_name.substr(class_name.rfind('.') + 1); }

Options translate_options(Options options, bool from_scylla, const Server& target, Changes& changes) {
    const Options original = options;
    const bool same_family = from_scylla == target.is_scylla;
    const int64_t default_ttl = Table{.options = original}.number_option("default_time_to_live", 0);
    std::erase_if(options,
                  [&](const auto& o) { return !accepts(target, o.first) || is_foreign(o.first, o.second, target); });
    for (auto& [name, value] : options) {
        if (auto* map = std::get_if<TextMap>(&value)) {
            if (name == "compaction") translate_compaction(*map, same_family, target, default_ttl);
            if (name == "tombstone_gc" && (*map)["mode"] != "disabled") (*map)["mode"] = "timeout";
            if (name == "compression") translate_compression(*map, same_family, target);
            // On Cassandra, ScyllaDB's usual setting would turn the row cache on.
            if (name == "caching" && from_scylla && !target.is_scylla) {
                *map = {{"keys", map->contains("keys") ? map->at("keys") : "ALL"}, {"rows_per_partition", "NONE"}};
            }
        } else if (name == "speculative_retry") {
            value = translate_retry(to_cql(value), target);
        } else if (name == "memtable_flush_period_in_ms" && target.is_scylla) {
            const int64_t period = parse_number<int64_t>(to_cql(value)).value_or(0);
            if (period > 0 && period < 60000) value = "60000";
        }
    }
    for (const auto& [name, value] : original) {
        if (!options.contains(name)) {
            changes.push_back(fmt::format("{} = {} is left out", name, to_cql(value)));
        } else if (options.at(name) != value) {
            changes.push_back(fmt::format("{} = {} becomes {}", name, to_cql(value), to_cql(options.at(name))));
        }
    }
    if (target.is_scylla_from({5, 0}) && !from_scylla) {
        options["tombstone_gc"] = TextMap{{"mode", "timeout"}};
        changes.emplace_back("tombstone_gc = {'mode': 'timeout'} is added, so that gc_grace_seconds keeps its meaning");
    }
    return options;
}

std::optional<Index> translate_index(Index index, const Table& table, const Server& target, Changes& changes) {
    const std::vector<Lexeme> lexemes = lex(index.target);
    if (index.target.starts_with('(') && !target.is_scylla) {
        index.target = lexemes.back().source;
        changes.emplace_back("a local index becomes a plain one");
    }
    const std::string kind = lower(short_name(index.class_name));
    const bool sai = kind == "sai" || kind == "storageattachedindex";
    const bool sasi = kind == "sasiindex";
    const bool scyllas = kind == "vector_index" || kind == "fulltext_index";
    const bool has_sai = target.is_cassandra_from({5, 0});
    const bool has_sasi =
        !target.is_scylla && (!target.is_cassandra_from({4, 0}) ||
                              target.setting({"sasi_indexes_enabled", "enable_sasi_indexes"}) == "true");
    if (kind.empty() && target.setting({"default_secondary_index"}) == "sai") {
        index.class_name = "sai";
        changes.emplace_back("a plain index becomes a storage-attached one, which is the target's default");
        return index;
    }
    if (kind.empty() || (sai ? has_sai : sasi ? has_sasi : scyllas == target.is_scylla)) return index;

    const Column* column = lexemes.size() == 1 ? table.find(lexemes[0].text) : nullptr;
    const bool on_vector = column && column->type.kind == Kind::vector;
    const std::string from = std::exchange(index.class_name, "");
    index.options.clear();
    if (kind == "vector_index" && has_sai) {
        index.class_name = "StorageAttachedIndex";
        changes.emplace_back("a vector_index becomes a StorageAttachedIndex");
        return index;
    }
    if ((sai || sasi) && !on_vector) {
        changes.push_back(fmt::format("an index USING '{}' becomes a plain one, which answers only equality", from));
        return index;
    }
    changes.push_back(fmt::format("an index USING '{}' is left out", from));
    return std::nullopt;
}

std::expected<TextMap, std::string> translate_replication(const TextMap& replication, const TextMap& data_centres,
                                                          const Server& target, Changes& changes) {
    const auto& theirs = target.nodes_by_data_centre;
    const std::string names = join(theirs, ", ", [](const auto& entry) { return entry.first; });
    std::map<std::string, int> factors = replication_factors(replication);
    std::erase_if(factors, [](const auto& entry) { return entry.second == 0; });
    for (const auto& [name, to] : data_centres) {
        if (!replication.contains(name))
            return std::unexpected(fmt::format("--map-dc names {}, but the source's keyspace has replication = {}",
                                               name, to_cql(replication)));
    }
    const bool simple = factors.contains("");
    TextMap result{{"class", "NetworkTopologyStrategy"}};
    if (simple && !target.is_scylla) {
        result = {{"class", "SimpleStrategy"}, {"replication_factor", std::to_string(factors[""])}};
    } else if (factors.empty()) {
        for (const auto& [name, nodes] : theirs) result[name] = std::to_string(std::min(nodes, 3));
    } else if (simple && theirs.size() > 1) {
        return std::unexpected(
            fmt::format("SimpleStrategy does not say how to replicate over the target's data "
                        "centres ({}): create the keyspace there first",
                        names));
    } else {
        for (const auto& [name, factor] : factors) {
            std::string to = factors.size() == 1 && theirs.size() == 1 ? theirs.begin()->first : name;
            if (data_centres.contains(name)) to = data_centres.at(name);
            if (to.empty()) continue;
            if (!theirs.contains(to)) {
                return std::unexpected(
                    fmt::format("the target has no data centre {}; it has {}. Say where {} goes with "
                                "--map-dc {}=NEW, or leave it out with --map-dc {}=",
                                to, names, name, name, name));
            }
            if (!result.emplace(to, std::to_string(factor)).second) {
                return std::unexpected(
                    fmt::format("two data centres would become {}: leave one out with --map-dc {}=", to, name));
            }
        }
    }
    if (result.size() == 1) return std::unexpected("--map-dc leaves out every data centre");
    TextMap original = replication;
    original["class"] = short_name(original["class"]);
    if (result != original)
        changes.push_back(fmt::format("replication = {} becomes {}", to_cql(original), to_cql(result)));
    return result;
}

}  // namespace cqlferry::cql
