#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/encoding.h"

// The bodies of requests, for protocols 4 and 5.

namespace cqlferry::cql {

enum class Consistency : uint16_t {
    one = 0x01,
    two = 0x02,
    three = 0x03,
    quorum = 0x04,
    all = 0x05,
    local_quorum = 0x06,
    each_quorum = 0x07,
    local_one = 0x0A,
};

/// By their names in CQL.
const std::map<std::string, Consistency>& consistency_levels();
std::string name_of(Consistency consistency);

/// What names a prepared statement in a request.
struct StatementId {
    std::string id;
    std::string result_id;  ///< Protocol 5
};

struct Parameters {
    Consistency consistency = Consistency::one;
    std::vector<Cell> values;
    int32_t page_size = 0;  ///< 0 for no paging
    Bytes paging_state;
    bool skip_metadata = false;
    /// The time by which the server reckons expiry, in place of its own. Only protocol 5 can say.
    std::optional<std::chrono::sys_seconds> now;
};

std::string encode_startup(const std::map<std::string, std::string>& options);
std::string encode_register(const std::vector<std::string>& events);
std::string encode_auth_response(Bytes token);
std::string encode_query(int version, Bytes text, const Parameters& parameters);
std::string encode_prepare(int version, Bytes text);
std::string encode_execute(int version, const StatementId& statement, const Parameters& parameters);

enum class BatchType : uint8_t { unlogged = 1, counter = 2 };

/// Builds batches of prepared statements, one after another.
class BatchBuilder {
public:
    explicit BatchBuilder(BatchType type = BatchType::unlogged) : type_(type) { restart(); }

    /// Starts a statement. The caller writes exactly that many cells to the result.
    ByteWriter& add(const StatementId& statement, size_t value_count) {
        ++count_;
        return out_.number<uint8_t>(1).string(statement.id).number(static_cast<uint16_t>(value_count));
    }

    size_t count() const { return count_; }
    size_t size() const { return out_.size(); }

    std::string finish(int version, Consistency consistency, std::chrono::sys_seconds now);

private:
    void restart();

    BatchType type_;
    ByteWriter out_;
    size_t count_ = 0;
};

/// A statement in a QUERY, EXECUTE or BATCH. It points into the body that it was decoded from.
struct DecodedStatement {
    bool prepared = false;
    Bytes text_or_id;
    Parameters parameters;
};

std::map<std::string, std::string> decode_startup(Bytes body);
Bytes decode_prepare(Bytes body);
DecodedStatement decode_query(int version, Bytes body);
DecodedStatement decode_execute(int version, Bytes body);
std::vector<DecodedStatement> decode_batch(Bytes body);

}  // namespace cqlferry::cql
