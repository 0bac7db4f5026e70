#include "cql/wire/requests.h"

namespace cqlferry::cql {
namespace {

constexpr uint32_t has_values = 0x01;
constexpr uint32_t skips_metadata = 0x02;
constexpr uint32_t has_page_size = 0x04;
constexpr uint32_t has_paging_state = 0x08;
constexpr uint32_t has_serial_consistency = 0x10;
constexpr uint32_t has_timestamp = 0x20;
constexpr uint32_t has_keyspace = 0x80;
constexpr uint32_t has_now = 0x100;

void write_parameters(ByteWriter& out, int version, const Parameters& p) {
    const uint32_t flags = (p.values.empty() ? 0 : has_values) | (p.skip_metadata ? skips_metadata : 0) |
                           (p.page_size ? has_page_size : 0) | (p.paging_state.empty() ? 0 : has_paging_state) |
                           (p.now && version >= 5 ? has_now : 0);
    out.number(std::to_underlying(p.consistency));
    version >= 5 ? out.number(flags) : out.number(static_cast<uint8_t>(flags));
    if (flags & has_values) out.number(static_cast<uint16_t>(p.values.size()));
    for (const Cell value : p.values) out.cell(value);
    if (flags & has_page_size) out.number(p.page_size);
    if (flags & has_paging_state) out.cell(Cell::of(p.paging_state));
    if (p.now && version >= 5) out.number(static_cast<uint32_t>(p.now->time_since_epoch().count()));
}

std::vector<Cell> read_values(ByteReader& in) {
    std::vector<Cell> values(in.number<uint16_t>());
    for (Cell& value : values) value = in.cell();
    return values;
}

Parameters read_parameters(ByteReader& in, int version) {
    Parameters p;
    p.consistency = Consistency{in.number<uint16_t>()};
    const uint32_t flags = version >= 5 ? in.number<uint32_t>() : in.number<uint8_t>();
    p.skip_metadata = flags & skips_metadata;
    if (flags & has_values) p.values = read_values(in);
    if (flags & has_page_size) p.page_size = in.number<int32_t>();
    if (flags & has_paging_state) p.paging_state = in.cell().bytes();
    if (flags & has_serial_consistency) in.number<uint16_t>();
    if (flags & has_timestamp) in.number<int64_t>();
    if (flags & has_keyspace) in.string();
    if (flags & has_now) p.now = std::chrono::sys_seconds(std::chrono::seconds(in.number<uint32_t>()));
    return p;
}

}  // namespace

const std::map<std::string, Consistency>& consistency_levels() {
    using enum Consistency;
    static const std::map<std::string, Consistency> levels{{"ONE", one},
                                                           {"TWO", two},
                                                           {"THREE", three},
                                                           {"QUORUM", quorum},
                                                           {"ALL", all},
                                                           {"LOCAL_QUORUM", local_quorum},
                                                           {"EACH_QUORUM", each_quorum},
                                                           {"LOCAL_ONE", local_one}};
    return levels;
}

std::string name_of(Consistency consistency) {
    for (const auto& [name, level] : consistency_levels()) {
        if (level == consistency) return name;
    }
    return "another level";
}

std::string encode_startup(const std::map<std::string, std::string>& options) {
    ByteWriter out;
    out.number(static_cast<uint16_t>(options.size()));
    for (const auto& [name, value] : options) out.string(name).string(value);
    return out.release();
}

std::string encode_register(const std::vector<std::string>& events) {
    ByteWriter out;
    out.number(static_cast<uint16_t>(events.size()));
    for (const std::string& event : events) out.string(event);
    return out.release();
}

std::string encode_auth_response(Bytes token) { return ByteWriter().cell(Cell::of(token)).release(); }

std::string encode_query(int version, Bytes text, const Parameters& parameters) {
    ByteWriter out;
    write_parameters(out.cell(Cell::of(text)), version, parameters);
    return out.release();
}

std::string encode_prepare(int version, Bytes text) {
    ByteWriter out;
    out.cell(Cell::of(text));
    if (version >= 5) out.number<uint32_t>(0);
    return out.release();
}

std::string encode_execute(int version, const StatementId& statement, const Parameters& parameters) {
    ByteWriter out;
    out.string(statement.id);
    if (version >= 5) out.string(statement.result_id);
    write_parameters(out, version, parameters);
    return out.release();
}

std::string BatchBuilder::finish(int version, Consistency consistency, std::chrono::sys_seconds now) {
    out_.patch(1, static_cast<uint16_t>(count_));
    write_parameters(out_, version, {.consistency = consistency, .now = now});
    std::string body(out_.bytes());
    restart();
    return body;
}

void BatchBuilder::restart() {
    out_.clear();
    out_.number(std::to_underlying(type_)).number<uint16_t>(0);
    count_ = 0;
}

std::map<std::string, std::string> decode_startup(Bytes body) {
    ByteReader in(body);
    std::map<std::string, std::string> options;
    for (int left = in.number<uint16_t>(); left > 0; --left) {
        const std::string name(in.string());
        options[name] = in.string();
    }
    return options;
}

Bytes decode_prepare(Bytes body) { return ByteReader(body).cell().bytes(); }

DecodedStatement decode_query(int version, Bytes body) {
    ByteReader in(body);
    return {false, in.cell().bytes(), read_parameters(in, version)};
}

DecodedStatement decode_execute(int version, Bytes body) {
    ByteReader in(body);
    const Bytes id = in.string();
    if (version >= 5) in.string();
    return {true, id, read_parameters(in, version)};
}

std::vector<DecodedStatement> decode_batch(Bytes body) {
    ByteReader in(body);
    in.number<uint8_t>();
    std::vector<DecodedStatement> statements;
    for (int left = in.number<uint16_t>(); left > 0; --left) {
        const bool prepared = in.number<uint8_t>() == 1;
        statements.push_back({prepared, prepared ? in.string() : in.cell().bytes(), {.values = read_values(in)}});
    }
    const Consistency consistency{in.number<uint16_t>()};
    for (DecodedStatement& statement : statements) statement.parameters.consistency = consistency;
    return statements;
}

}  // namespace cqlferry::cql
