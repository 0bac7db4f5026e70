#include "cql/testing/scripted_node.h"

#include "cql/lang/ddl.h"
#include "cql/lang/types.h"
#include "text/literal.h"

namespace cqlferry::cql::testing {
namespace {

using Field = ScriptedNode::Field;

Field text_field(std::string name, std::string value) {
    return {std::move(name), {.kind = Kind::text}, std::move(value)};
}
Field int_field(std::string name, int32_t value) { return {std::move(name), {.kind = Kind::int32}, big_endian(value)}; }

Field texts_field(std::string name, Kind kind, const std::vector<std::string>& items) {
    const Type type{.kind = kind, .parts = std::vector<Type>(kind == Kind::map ? 2 : 1, {.kind = Kind::text})};
    ByteWriter out;
    out.number(static_cast<int32_t>(items.size() / type.parts.size()));
    for (const std::string& item : items) out.cell(Cell::of(item));
    return {std::move(name), type, out.release()};
}

Message message(Opcode opcode, std::string body) { return {{.opcode = opcode}, std::move(body)}; }

}  // namespace

ScriptedNode::ScriptedNode(Script script) : script_(std::move(script)) {
    const auto on_shard = [this](uint32_t number) -> Listener::Conversation {
        return [this, shard = number % std::max(script_.scylla_shards, 1U)](Channel& client) {
            client.receive_all([&](const Message& request) {
                const Message reply = answer(request, shard);
                client.reply(reply_header(request.header, reply.header.opcode, reply.header.flags), reply.body);
            });
        };
    };
    if (script_.scylla_shards > 0 && script_.shard_port)
        shard_listener_ = std::make_unique<Listener>(script_.address, 0, on_shard);
    listener_ = std::make_unique<Listener>(script_.address, script_.port,
                                           [=, this](uint16_t) { return on_shard(connections_++); });
}

void ScriptedNode::restart() {
    ++generation_;
    drop_connections();
    const std::scoped_lock lock(mutex_);
    prepared_.clear();
}

std::string ScriptedNode::text_of(Bytes id) {
    const std::scoped_lock lock(mutex_);
    const auto found = prepared_.find(id);
    return found == prepared_.end() ? "" : found->second;
}

Message ScriptedNode::result(const Records& records) {
    ByteWriter cells;
    Rows rows{.row_count = records.size()};
    for (const std::vector<Field>& record : records) {
        rows.columns.clear();
        for (const Field& field : record) {
            rows.columns.push_back({field.name, field.type});
            cells.cell(Cell::of(field.bytes));
        }
    }
    rows.column_count = rows.columns.size();
    rows.cells = cells.bytes();
    return message(Opcode::result, encode_rows(rows));
}

Message ScriptedNode::error(ErrorCode code, const std::string& text) {
    return message(Opcode::error, encode_error({code, text}));
}

Message ScriptedNode::answer(const Message& request, uint32_t shard) {
    const int version = request.header.version;
    const Opcode opcode = request.header.opcode;
    if (version > 4 && script_.scylla_shards > 0)
        return error(ErrorCode::protocol_error, "Invalid or unsupported protocol version");
    Call call{request, shard};
    DecodedStatement statement;
    if (opcode == Opcode::query) call.text = decode_query(version, request.body).text_or_id;
    if (opcode == Opcode::prepare) call.text = decode_prepare(request.body);
    if (opcode == Opcode::execute || opcode == Opcode::batch) {
        // Of a batch, only the first statement is looked at.
        if (opcode == Opcode::execute) statement = decode_execute(version, request.body);
        const Bytes id =
            opcode == Opcode::execute ? statement.text_or_id : ByteReader(Bytes(request.body).substr(4)).string();
        call.text = text_of(id);
        if (call.text.empty())
            return message(Opcode::error, encode_error({ErrorCode::unprepared, "", ByteWriter().string(id).release()}));
    }
    if (auto reply = script_.intercept ? script_.intercept(call) : std::nullopt) return *reply;
    switch (opcode) {
        case Opcode::options: return message(Opcode::supported, encode_supported(supported(shard)));
        case Opcode::prepare: return prepare(request, call.text);
        case Opcode::query: return query(call.text);
        case Opcode::batch: return message(Opcode::result, encode_void());
        case Opcode::execute:
            for (const SyntheticTable& table : script_.tables) {
                if (call.text.contains(qualified(table.table()) + " WHERE token("))
                    return message(Opcode::result, table.scan(call.text, statement.parameters));
            }
            return result({});
        default: return message(Opcode::ready, "");
    }
}

Supported ScriptedNode::supported(uint32_t shard) const {
    Supported options{{"COMPRESSION", {"lz4"}}};
    if (script_.scylla_shards == 0) return options;
    options["SCYLLA_SHARD"] = {std::to_string(shard)};
    options["SCYLLA_NR_SHARDS"] = {std::to_string(script_.scylla_shards)};
    options["SCYLLA_SHARDING_IGNORE_MSB"] = {"12"};
    options["SCYLLA_RATE_LIMIT_ERROR"] = {"ERROR_CODE=" + std::to_string(std::to_underlying(rate_limit_error))};
    if (shard_listener_) options["SCYLLA_SHARD_AWARE_PORT"] = {std::to_string(shard_listener_->port())};
    if (script_.tablets) options["TABLETS_ROUTING_V1"] = {""};
    return options;
}

Message ScriptedNode::prepare(const Message& request, const std::string& text) {
    if (text.starts_with("SELECT WRITETIME"))
        return error(ErrorCode::invalid, "Cannot use selection function writeTime on collections");
    const std::string id = big_endian(std::hash<std::string>()(text)) + std::string(8, '\0');
    const std::scoped_lock lock(mutex_);
    prepared_[id] = text;
    return message(Opcode::result, encode_prepared(request.header.version, {{id, id}}));
}

Message ScriptedNode::query(const std::string& text) const {
    if (text == "SELECT * FROM system.local") {
        return result({{{"host_id", {.kind = Kind::uuid}, host_id()},
                        int_field("gossip_generation", generation_),
                        text_field("data_center", "datacenter1"),
                        text_field("partitioner", "org.apache.cassandra.dht.Murmur3Partitioner"),
                        text_field("release_version", script_.scylla_shards > 0 ? "3.0.8" : "5.0.0"),
                        texts_field("tokens", Kind::set, {"0"})}});
    }
    if (text.contains("system.versions")) return result({{text_field("version", "2025.1.0")}});
    if (text.contains("system.peers_v2") && script_.scylla_shards > 0)
        return error(ErrorCode::invalid, "unconfigured table peers_v2");
    if (text.ends_with(" LIMIT 1")) return result({{int_field("key", 0)}});
    return result(text.contains("system_schema.") ? schema_records(text) : Records());
}

ScriptedNode::Records ScriptedNode::schema_records(const std::string& text) const {
    Records records;
    for (const SyntheticTable& synthetic : script_.tables) {
        const Table& table = synthetic.table();
        if (!text.contains(quote_text(table.keyspace)) ||
            (text.contains("table_name =") && !text.contains(quote_text(table.name))))
            continue;
        if (text.contains(".keyspaces"))
            return {{texts_field("replication", Kind::map, {"class", "NetworkTopologyStrategy", "datacenter1", "1"})}};
        if (text.contains(".tables")) {
            records.push_back({text_field("table_name", table.name),
                               texts_field("flags", Kind::set, {"compound"}),
                               {"id", {.kind = Kind::uuid}, (table.name + std::string(16, '_')).substr(0, 16)}});
        }
        for (const Column& column : text.contains(".columns") ? table.columns : std::vector<Column>()) {
            constexpr std::array kinds{"partition_key", "clustering", "static", "regular"};
            records.push_back({text_field("table_name", table.name), text_field("column_name", column.name),
                               text_field("kind", kinds[std::to_underlying(column.role)]),
                               text_field("type", to_cql(column.type))});
        }
    }
    return records;
}

}  // namespace cqlferry::cql::testing
