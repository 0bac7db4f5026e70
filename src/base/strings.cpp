#include "base/strings.h"

#include <fnmatch.h>

#include <ranges>

namespace cqlferry {

std::vector<std::string> split(std::string_view text, char separator) {
    return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

std::string lower(std::string_view text) {
    return text | std::views::transform([](unsigned char c) { return static_cast<char>(std::tolower(c)); }) |
           std::ranges::to<std::string>();
}

bool matches_glob(const std::string& glob, const std::string& name) {
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

std::string quoted(std::string_view text, char mark) {
    std::string result;
    result.reserve(text.size() + 2);
    result += mark;
    for (size_t at = 0; (at = text.find(mark)) != std::string_view::npos; text.remove_prefix(at + 1))
        result.append(text, 0, at + 1) += mark;
    result.append(text) += mark;
    return result;
}

}  // namespace cqlferry
