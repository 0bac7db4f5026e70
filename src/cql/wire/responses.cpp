#include "cql/wire/responses.h"

#include "base/error.h"

namespace cqlferry::cql {
namespace {

constexpr int32_t void_result = 1;
constexpr int32_t rows_result = 2;
constexpr int32_t prepared_result = 4;

constexpr int32_t one_table = 0x01;
constexpr int32_t has_more_pages = 0x02;
constexpr int32_t no_metadata = 0x04;
constexpr int32_t metadata_changed = 0x08;

Type read_type(ByteReader& in, int depth) {
    if (depth > max_type_depth) fail("a type nests more than {} deep", max_type_depth);
    Type type{.kind = Kind{in.number<uint16_t>()}};
    int parts = type.kind == Kind::map ? 2 : type.is_collection();
    if (type.kind == Kind::user) in.string();
    if (type.kind == Kind::user || type.kind == Kind::custom) type.name = in.string();
    if (type.kind == Kind::user || type.kind == Kind::tuple) parts = in.number<uint16_t>();
    for (; parts > 0; --parts) {
        if (type.kind == Kind::user) type.fields.emplace_back(in.string());
        type.parts.push_back(read_type(in, depth + 1));
    }
    if (type.kind == Kind::vector) fail("a result has an unknown type");
    return type;
}

void write_type(ByteWriter& out, const Type& type) {
    out.number(std::to_underlying(type.kind));
    if (type.kind == Kind::user) out.string("");
    if (type.kind == Kind::user || type.kind == Kind::custom) out.string(type.name);
    if (type.kind == Kind::user || type.kind == Kind::tuple) out.number(static_cast<uint16_t>(type.parts.size()));
    for (size_t i = 0; i < type.parts.size(); ++i) {
        if (type.kind == Kind::user) out.string(type.fields[i]);
        write_type(out, type.parts[i]);
    }
}

std::vector<ColumnSpec> read_columns(ByteReader& in, int32_t flags, size_t count) {
    std::vector<ColumnSpec> columns;
    if (flags & no_metadata) return columns;
    const auto skip_table = [&] {
        in.string();
        in.string();
    };
    if (flags & one_table) skip_table();
    while (columns.size() < count) {
        if (!(flags & one_table)) skip_table();
        columns.push_back({std::string(in.string()), read_type(in, 0)});
    }
    return columns;
}

void write_columns(ByteWriter& out, const std::vector<ColumnSpec>& columns) {
    for (const ColumnSpec& column : columns) write_type(out.string("").string("").string(column.name), column.type);
}

Rows read_metadata(ByteReader& in) {
    Rows rows;
    const auto flags = in.number<int32_t>();
    rows.column_count = in.number<uint32_t>();
    if (flags & has_more_pages) {
        rows.paging_state = in.cell().bytes();
        if (rows.paging_state.empty()) fail("a result has more pages, but no paging state to ask for them with");
    }
    if (flags & metadata_changed) in.string();
    rows.columns = read_columns(in, flags, rows.column_count);
    return rows;
}

void write_metadata(ByteWriter& out, const Rows& rows) {
    out.number((rows.columns.empty() ? no_metadata : 0) | (rows.paging_state.empty() ? 0 : has_more_pages));
    out.number(static_cast<int32_t>(rows.column_count));
    if (!rows.paging_state.empty()) out.cell(Cell::of(rows.paging_state));
    write_columns(out, rows.columns);
}

}  // namespace

std::map<Bytes, Bytes> take_preamble(const Header& header, Bytes& body) {
    ByteReader in(body);
    std::map<Bytes, Bytes> payload;
    if (header.flags & Header::traced) in.take(16);
    for (int left = header.flags & Header::has_warnings ? in.number<uint16_t>() : 0; left > 0; --left) in.string();
    for (int left = header.flags & Header::has_payload ? in.number<uint16_t>() : 0; left > 0; --left) {
        const Bytes name = in.string();
        payload[name] = in.cell().bytes();
    }
    body = in.rest();
    return payload;
}

ServerError decode_error(Bytes body) {
    ByteReader in(body);
    return {ErrorCode{in.number<int32_t>()}, std::string(in.string()), std::string(in.rest())};
}

Supported decode_supported(Bytes body) {
    ByteReader in(body);
    Supported supported;
    for (int options = in.number<uint16_t>(); options > 0; --options) {
        auto& values = supported[std::string(in.string())];
        for (int left = in.number<uint16_t>(); left > 0; --left) values.emplace_back(in.string());
    }
    return supported;
}

Rows decode_rows(Bytes body) {
    ByteReader in(body);
    if (in.number<int32_t>() != rows_result) return {};
    Rows rows = read_metadata(in);
    rows.row_count = in.count();
    rows.cells = in.rest();
    if (rows.row_count > 0 && rows.column_count == 0) fail("a result has rows, but no columns");
    if (rows.row_count * rows.column_count > rows.cells.size() / 4) fail("a result has fewer cells than it claims");
    return rows;
}

Prepared decode_prepared(int version, Bytes body) {
    ByteReader in(body);
    if (in.number<int32_t>() != prepared_result) fail("the server answered PREPARE with another kind of result");
    Prepared prepared;
    prepared.statement.id = in.string();
    if (version >= 5) prepared.statement.result_id = in.string();
    const auto flags = in.number<int32_t>();
    const size_t markers = in.number<uint32_t>();
    in.take(2 * in.count());  // Which markers are the partition key
    prepared.markers = read_columns(in, flags, markers);
    prepared.columns = read_metadata(in).columns;
    return prepared;
}

std::string encode_error(const ServerError& error) {
    return ByteWriter().number(std::to_underlying(error.code)).string(error.message).raw(error.details).release();
}

std::string encode_supported(const Supported& supported) {
    ByteWriter out;
    out.number(static_cast<uint16_t>(supported.size()));
    for (const auto& [name, values] : supported) {
        out.string(name).number(static_cast<uint16_t>(values.size()));
        for (const std::string& value : values) out.string(value);
    }
    return out.release();
}

std::string encode_void() { return big_endian(void_result); }

std::string encode_rows(const Rows& rows) {
    ByteWriter out;
    write_metadata(out.number(rows_result), rows);
    return out.number(static_cast<int32_t>(rows.row_count)).raw(rows.cells).release();
}

std::string encode_prepared(int version, const Prepared& prepared) {
    ByteWriter out;
    out.number(prepared_result).string(prepared.statement.id);
    if (version >= 5) out.string(prepared.statement.result_id);
    out.number<int32_t>(0).number(static_cast<int32_t>(prepared.markers.size())).number<int32_t>(0);
    write_columns(out, prepared.markers);
    write_metadata(out, {.column_count = prepared.columns.size(), .columns = prepared.columns});
    return out.release();
}

}  // namespace cqlferry::cql
