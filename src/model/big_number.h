#pragma once

#include <string>

#include "base/bytes.h"

namespace cqlferry {

/// A varint of any size, in decimal.
struct Digits {
    int sign = 0;
    std::string magnitude;

    static Digits of(Bytes varint);
    std::string text() const { return sign < 0 ? "-" + magnitude : magnitude; }
};

}  // namespace cqlferry
