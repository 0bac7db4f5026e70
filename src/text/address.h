#pragma once

#include <string>

#include "base/bytes.h"

namespace cqlferry {

/// The usual spelling of a 4-byte or 16-byte address. Throws on any other size.
std::string address_text(Bytes address);

/// `host:port`, with an IPv6 address in brackets.
std::string host_and_port(const std::string& host, uint16_t port);

}  // namespace cqlferry
