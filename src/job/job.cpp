#include "job/job.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.h"
#include "base/log.h"
#include "base/strings.h"
#include "cql/lang/ddl.h"
#include "job/endpoints.h"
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
    mapping_ = map_schema(schema, sink_->schema(), rules);
    plan_ = sink_->plan(mapping_.wanted);
    plan_.differences.append_range(mapping_.differences);
}

void Job::require_no_problems() const {
    if (plan_.problems.size() == 1) refuse("{}", plan_.problems[0]);
    if (!plan_.problems.empty())
        refuse("{} things stand in the way:\n  - {}", plan_.problems.size(), join(plan_.problems, "\n  - "));
}

std::vector<Transfer> Job::open_sources() {
    std::vector<Transfer> transfers;
    for (const auto& [table, mapping] : std::views::zip(mapping_.wanted.tables, mapping_.tables)) {
        const TableRule& rule = mapping.rule;
        try {
            const auto is_read = [&](const TableMapping& other) { return other.rule.from == rule.to; };
            if (source_->location() == sink_->location() && std::ranges::any_of(mapping_.tables, is_read)) {
                refuse("{} is both a source and a target: the two URLs lead to the same cluster", table.full_name());
            }
            transfers.push_back(
                {table, source_->open({rule.from, rule.drops, rule.filter}, patience_), mapping.widening});
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::refused) throw;
            if (!std::ranges::contains(plan_.problems, error.what())) plan_.problems.emplace_back(error.what());
        }
    }
    return transfers;
}

Copy& Job::prepare_copy() {
    transfers_ = open_sources();
    require_no_problems();
    const JobFolder& folder = folder_.emplace(options_.state, job_name(options_));
    apply(plan_.before_data);
    for (Transfer& transfer : transfers_) transfer.sink = sink_->open(transfer.table, patience_);
    CopySettings settings = options_.copy;
    settings.definition = job_definition(options_);
    if (settings.workers == 0) settings.workers = std::max(source_->parallelism(), sink_->parallelism());
    Copy& copy = copy_.emplace(transfers_, *sink_, folder, settings, patience_);
    for (const std::string& other :
         copy.resumed() ? std::vector<std::string>() : folder.unfinished_like(settings.definition)) {
        log(Level::note,
            fmt::format("job {0} is unfinished, and copies the same through other hosts; --job {0} would resume it",
                        other));
    }
    return copy;
}

}  // namespace cqlferry
