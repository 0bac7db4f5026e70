#include "base/bytes.h"

#include <boost/algorithm/hex.hpp>

namespace cqlferry {

std::string to_hex(Bytes bytes) {
    std::string hex;
    boost::algorithm::hex_lower(bytes.begin(), bytes.end(), std::back_inserter(hex));
    return hex;
}

std::string from_hex(std::string_view hex) { return boost::algorithm::unhex(std::string(hex)); }

}  // namespace cqlferry
