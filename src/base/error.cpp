#include "base/error.h"

#include <fmt/format.h>

namespace cqlferry {

void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args) {
    throw Error(kind, fmt::vformat(format, args));
}

}  // namespace cqlferry
