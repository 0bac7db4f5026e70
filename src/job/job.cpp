#include "job/job.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.h"
#include "base/log.h"
#include "base/strings.h"
#include "cql/lang/ddl.h"
#include "engine/copying.h"
#include "job/endpoints.h"
#include "mapping/condition.h"
#include "text/literal.h"

namespace cqlferry {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(TableRule, from, to, filter, renames, drops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(MappingRules, tables, include, exclude, renames, drops, filter)

namespace {

CqlUrl target_url(const JobOptions& options) {
    CqlUrl url = url_of(options.target);
    if (url.keyspace.empty()) url.keyspace = url_of(options.source).keyspace;
    return url;
}

SchemaPlan as_it_is(const Schema& schema) {
    SchemaPlan plan{.before_data = {cql::create_keyspace(schema, {})}};
    for (const Type& type : schema.types) plan.before_data.push_back(cql::create_type(schema.keyspace, type));
    for (const Table& table : schema.tables) {
        plan.before_data.push_back(cql::create_table(table));
        for (const Index& index : table.indexes) plan.after_data.push_back(cql::create_index(table, index));
        for (const View& view : table.views) plan.after_data.push_back(cql::create_view(table, view));
    }
    if (!schema.not_carried.empty()) plan.changes["not shown"] = schema.not_carried;
    return plan;
}

/// The options that a verify cannot be resumed without.
std::string manner_of(const Purpose& purpose) {
    return fmt::format("{} {:g}%{}{}", std::array{"count", "report", "repair"}.at(std::to_underlying(purpose.kind)),
                       purpose.sample * 100, purpose.rules.overwrite_newer ? " overwrite-newer" : "",
                       purpose.rules.delete_extra ? " delete-extra" : "");
}

}  // namespace

std::string job_definition(const JobOptions& options) {
    nlohmann::ordered_json json{{"source", url_of(options.source).path()},
                                {"target", target_url(options).path()},
                                {"mapping", nlohmann::json(options.mapping)}};
    // Only what is set, so that an option added by a later release leaves the definition as it was.
    const auto prune = [](this const auto& self, nlohmann::ordered_json& node) -> void {
        const nlohmann::ordered_json blank = "";
        for (auto item = node.begin(); item != node.end();) {
            if (item->is_structured()) self(*item);
            item = item->empty() || *item == blank ? node.erase(item) : std::next(item);
        }
    };
    if (options.tokens) json["tokens"] = to_string(options.tokens->after) + ":" + to_string(options.tokens->last);
    prune(json);
    return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string job_name(const JobOptions& options) {
    if (!options.name.empty()) return options.name;
    const CqlUrl source = url_of(options.source);
    const auto hash = static_cast<uint64_t>(
        token_of(Partitioner::murmur3, source.canonical() + target_url(options).canonical() + job_definition(options))
            .value);
    std::string name = source.path();
    std::erase(name, '"');
    std::ranges::replace(name, '/', '.');
    return fmt::format("{}-{:012x}", name.substr(0, 100), hash >> 16);
}

Job::Job(JobOptions options, const Patience& patience) : options_(std::move(options)), patience_(patience) {
    const CqlUrl from = url_of(options_.source);
    MappingRules rules = options_.mapping;
    if (!from.table.empty()) {
        if (!rules.tables.empty()) refuse("the source's URL names a table, and so does the job file's 'tables'");
        rules.tables = {{.from = from.table}};
    }
    source_cluster_ = cluster_of(options_.source);
    source_ = cql::connect_source({source_cluster_, from.keyspace, options_.tokens, options_.unreadable}, patience);
    const Schema& schema = source_->schema();
    if (options_.target.url.empty()) {
        mapping_ = map_schema(schema, {.keyspace = schema.keyspace}, rules);
        plan_ = as_it_is(mapping_.wanted);
        return;
    }
    const CqlUrl to = url_of(options_.target);
    rules.target_table = to.table;
    target_cluster_ = cluster_of(options_.target);
    sink_ = cql::connect_sink({target_cluster_, to.keyspace.empty() ? quote_name(schema.keyspace) : to.keyspace,
                               options_.schema, options_.unreadable.clock_skew},
                              patience);
    read_back_ = std::make_unique<ReadBack>(
        cql::SourceConfig{target_cluster_, quote_name(sink_->schema().keyspace), options_.tokens, options_.unreadable},
        patience);
    mapping_ = map_schema(schema, sink_->schema(), rules);
    plan_ = sink_->plan(mapping_.wanted);
    plan_.differences.append_range(mapping_.differences);
}

void Job::require_no_problems() const {
    if (plan_.problems.size() == 1) refuse("{}", plan_.problems[0]);
    if (!plan_.problems.empty())
        refuse("{} things stand in the way:\n  - {}", plan_.problems.size(), join(plan_.problems, "\n  - "));
}

std::vector<Transfer> Job::open_sources(Selection how) {
    std::vector<Transfer> transfers;
    for (const auto& [table, mapping] : std::views::zip(mapping_.wanted.tables, mapping_.tables)) {
        const TableRule& rule = mapping.rule;
        try {
            const auto is_read = [&](const TableMapping& other) { return other.rule.from == rule.to; };
            if (source_->location() == sink_->location() && std::ranges::any_of(mapping_.tables, is_read)) {
                refuse("{} is both a source and a target: the two URLs lead to the same cluster", table.full_name());
            }
            std::tie(how.table, how.dropped, how.where) = std::tie(rule.from, rule.drops, rule.filter);
            transfers.push_back({table, source_->open(how, patience_), mapping.widening});
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::refused) throw;
            if (!std::ranges::contains(plan_.problems, error.what())) plan_.problems.emplace_back(error.what());
        }
    }
    return transfers;
}

const JobFolder& Job::folder() { return folder_ ? *folder_ : folder_.emplace(options_.state, job_name(options_)); }

PassSettings Job::pass_settings() const {
    PassSettings settings = options_.pass;
    settings.definition = job_definition(options_);
    if (settings.workers == 0) settings.workers = std::max(source_->parallelism(), sink_->parallelism());
    return settings;
}

Purpose Job::with_skew(Purpose purpose) const {
    purpose.rules.clock_skew = options_.unreadable.clock_skew;
    return purpose;
}

Stage& Job::prepare_copy() {
    std::vector<Transfer> transfers = open_sources();
    require_no_problems();
    const Books books = folder().copy_books();
    apply(plan_.before_data);
    Stage::Work work;
    for (const auto& [transfer, mapping] : std::views::zip(transfers, mapping_.tables)) {
        transfer.sink = sink_->open(transfer.table, patience_);
        if (transfer.table.has_counters()) {
            read_back_->add(work, transfer, mapping, with_skew({Purpose::Kind::copy}), books);
        } else {
            work.procedures.push_back(std::make_unique<Copying>(transfer));
        }
    }
    const PassSettings settings = pass_settings();
    Stage& copy = copy_.emplace(std::move(work), *sink_, books, settings, patience_);
    // What an unfinished verify has found may no longer hold.
    if (!std::ranges::all_of(copy.status(), &TableStatus::finished)) {
        for (const bool is_quick : {false, true}) std::filesystem::remove(folder().verify_books(is_quick).checkpoint);
    }
    for (const std::string& other :
         copy.resumed() ? std::vector<std::string>() : folder().unfinished_like(settings.definition)) {
        log(Level::note,
            fmt::format("job {0} is unfinished, and copies the same through other hosts; --job {0} would resume it",
                        other));
    }
    return copy;
}

/// What only stands in the way of creating or writing tables does not matter to a comparison.
void Job::require_tables() {
    std::erase_if(plan_.problems,
                  [&](const std::string& problem) { return !std::ranges::contains(plan_.differences, problem); });
    for (const Table& table : mapping_.wanted.tables) {
        if (sink_->schema().find(table.name)) continue;
        refuse("the target has no table {}; copy it first, or leave it out with --exclude", table.full_name());
    }
}

Stage& Job::prepare_verify() {
    const Purpose purpose = with_skew(options_.verify);
    require_tables();
    std::vector<Transfer> transfers =
        open_sources({.for_comparing = true, .keys_only = purpose.kind == Purpose::Kind::count});
    require_no_problems();
    const Books books = folder().verify_books(purpose.kind == Purpose::Kind::count || purpose.sample < 1);
    Stage::Work work;
    for (const auto& [transfer, mapping] : std::views::zip(transfers, mapping_.tables)) {
        transfer.sink = sink_->open(transfer.table, patience_);
        read_back_->add(work, transfer, mapping, purpose, books);
    }

    PassSettings settings = pass_settings();
    settings.definition += " " + manner_of(purpose);
    settings.share = purpose.sample;
    settings.deed = "verified";
    if (const auto earlier = settings.to_resume(books); earlier && earlier->definition != settings.definition) {
        log(Level::note, "an unfinished verify of this job had other options, so this one starts over");
        settings.restart = true;
    }
    return verify_.emplace(std::move(work), *sink_, books, settings, patience_);
}

Inspection Job::inspect(const std::string& key) {
    if (mapping_.tables.size() != 1) refuse("--key needs one table: name it in the URL, or with --tables");
    TableRule& rule = mapping_.tables[0].rule;
    rule.filter = condition_for_key(key, *source_->schema().find(rule.from), rule);
    require_tables();
    const std::vector<Transfer> transfers = open_sources({.for_comparing = true});
    require_no_problems();
    const auto target = read_back_->open(transfers[0], condition_on_target(rule.filter, rule), {});
    return cqlferry::inspect(transfers[0], *target, options_.unreadable.clock_skew, patience_);
}

}  // namespace cqlferry
