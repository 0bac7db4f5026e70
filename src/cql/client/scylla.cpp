#include "cql/client/scylla.h"

#include "base/strings.h"

namespace cqlferry::cql {
namespace {

constexpr auto tablets_key = "TABLETS_ROUTING_V1";
constexpr auto rate_limit_key = "SCYLLA_RATE_LIMIT_ERROR";

}  // namespace

Extensions Extensions::from(const Supported& supported, bool tls) {
    const auto number = [&](const std::string& key, std::string_view prefix = "") -> std::optional<uint32_t> {
        if (!supported.contains(key)) return std::nullopt;
        for (const std::string_view value : supported.at(key)) {
            if (value.starts_with(prefix)) return parse_number<uint32_t>(value.substr(prefix.size()));
        }
        return std::nullopt;
    };
    Extensions found;
    found.is_scylla =
        std::ranges::any_of(supported, [](const auto& item) { return item.first.starts_with("SCYLLA_"); });
    found.tablets = supported.contains(tablets_key);
    found.sharding = {std::clamp(number("SCYLLA_NR_SHARDS").value_or(1), 1U, 4096U),
                      number("SCYLLA_SHARDING_IGNORE_MSB").value_or(0) % 64};
    found.shard = number("SCYLLA_SHARD").value_or(0) % found.sharding.shards;
    found.shard_port = number(tls ? "SCYLLA_SHARD_AWARE_PORT_SSL" : "SCYLLA_SHARD_AWARE_PORT").value_or(0);
    if (const auto code = number(rate_limit_key, "ERROR_CODE=")) found.rate_limit_error = static_cast<ErrorCode>(*code);
    return found;
}

void Extensions::ask_for(std::map<std::string, std::string>& options) const {
    if (tablets) options[tablets_key] = "";
    if (rate_limit_error) options[rate_limit_key] = "";
}

}  // namespace cqlferry::cql
