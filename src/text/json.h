#pragma once

#include <nlohmann/json.hpp>

namespace cqlferry {

using Json = nlohmann::ordered_json;

inline std::string to_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace cqlferry
