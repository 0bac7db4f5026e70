#include "job/url.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/strings.h"
#include "text/address.h"

namespace cqlferry {
namespace {

constexpr std::string_view scheme = "cql://";
constexpr std::string_view shape = "cql://[USER@]HOST[:PORT][,HOST...]/KEYSPACE[/TABLE]";

}  // namespace

CqlUrl CqlUrl::parse(std::string_view text, std::string_view side) {
    if (lower(text.substr(0, scheme.size())) != scheme) refuse("the {} must be a URL like {}", side, shape);
    text.remove_prefix(scheme.size());
    CqlUrl url;
    if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
        url.user = text.substr(0, at);
        text.remove_prefix(at + 1);
    }
    if (url.user.contains(':')) {
        refuse(
            "the {0}'s URL holds a password, which other users could see: use --{0}-password-file or "
            "CQLFERRY_{1}_PASSWORD",
            side, side == "source" ? "SOURCE" : "TARGET");
    }
    if (text.ends_with('/')) text.remove_suffix(1);
    std::vector<std::string> path = split(text, '/');
    if (path.empty() || path.size() > 3 || text.size() > 10'000) refuse("the {} must be a URL like {}", side, shape);
    path.resize(3);

    std::smatch match;
    const std::regex address(R"((?:\[([0-9A-Fa-f:.]+(?:%\w+)?)\]|([\w.-]+))(?::(\d+))?)");
    for (const std::string& host : split(path[0], ',')) {
        const bool valid = std::regex_match(host, match, address);
        const auto port = valid && match[3].matched ? parse_number<uint16_t>(match.str(3)) : cql::Address().port;
        if (!valid || !port || port == 0) refuse("a host of the {} is not HOST, HOST:PORT or [IPV6]:PORT", side);
        url.hosts.push_back({match.str(1) + match.str(2), *port});
    }
    if (url.hosts.empty()) refuse("the {}'s URL has no host", side);
    const auto name = [&](const std::string& part) {
        if (!std::regex_match(part, match, std::regex(R"re((\w*)|"(\w+)")re"))) {
            refuse("the {}'s keyspace and table may hold only letters, digits and _, as in {}", side, shape);
        }
        return part;
    };
    url.keyspace = name(path[1]);
    url.table = name(path[2]);
    return url;
}

std::string CqlUrl::canonical() const {
    std::vector<std::string> addresses;
    addresses.reserve(hosts.size());
    for (const cql::Address& address : hosts) addresses.push_back(host_and_port(address.host, address.port));
    std::ranges::sort(addresses);
    return fmt::format("{}{}/{}", scheme, join(addresses, ","), path());
}

}  // namespace cqlferry
