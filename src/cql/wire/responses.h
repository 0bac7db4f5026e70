#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cql/wire/framing.h"
#include "cql/wire/requests.h"
#include "model/type.h"

// The bodies of responses, for protocols 4 and 5. What is decoded points into the body, unless it is a string.

namespace cqlferry::cql {

enum class ErrorCode : int32_t {
    server_error = 0x0000,
    protocol_error = 0x000A,
    bad_credentials = 0x0100,
    unavailable = 0x1000,
    overloaded = 0x1001,
    bootstrapping = 0x1002,
    write_timeout = 0x1100,
    read_timeout = 0x1200,
    read_failure = 0x1300,
    write_failure = 0x1500,
    syntax_error = 0x2000,
    unauthorized = 0x2100,
    invalid = 0x2200,
    config_error = 0x2300,
    already_exists = 0x2400,
    unprepared = 0x2500,
};

struct ServerError {
    ErrorCode code = ErrorCode::server_error;
    std::string message;
    std::string details;  ///< Encoded as the code requires.
};

struct ColumnSpec {
    std::string name;
    Type type;
};

struct Rows {
    size_t column_count = 0;
    std::vector<ColumnSpec> columns;  ///< Empty if the request skipped the metadata.
    Bytes paging_state;               ///< Empty on the last page, and only there.
    size_t row_count = 0;
    Bytes cells;  ///< Row after row, for a `ByteReader`.
};

struct Prepared {
    StatementId statement;
    std::vector<ColumnSpec> markers;
    std::vector<ColumnSpec> columns;
};

using Supported = std::map<std::string, std::vector<std::string>>;

/// Removes the tracing id, warnings and custom payload that may precede a response, and returns the payload.
std::map<Bytes, Bytes> take_preamble(const Header& header, Bytes& body);

ServerError decode_error(Bytes body);
Supported decode_supported(Bytes body);
/// Any other kind of RESULT has no rows.
Rows decode_rows(Bytes body);
Prepared decode_prepared(int version, Bytes body);

std::string encode_error(const ServerError& error);
std::string encode_supported(const Supported& supported);
std::string encode_void();
std::string encode_rows(const Rows& rows);
std::string encode_prepared(int version, const Prepared& prepared);

}  // namespace cqlferry::cql
