#include "text/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>

#include "base/error.h"

namespace cqlferry {

std::string address_text(Bytes address) {
    if (address.size() != 4 && address.size() != 16) fail("an address cannot have {} bytes", address.size());
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(address.size() == 4 ? AF_INET : AF_INET6, &address.front(), text.data(), text.size());
}

std::string host_and_port(const std::string& host, uint16_t port) {
    return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace cqlferry
