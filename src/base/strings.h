#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cqlferry {

template <class Range, class Projection = std::identity>
std::string join(const Range& items, std::string_view separator, Projection text_of = {}) {
    std::string joined;
    bool first = true;
    for (const auto& item : items) {
        if (!std::exchange(first, false)) joined += separator;
        joined += std::invoke(text_of, item);
    }
    return joined;
}

std::vector<std::string> split(std::string_view text, char separator);
std::string lower(std::string_view text);
bool matches_glob(const std::string& glob, const std::string& name);

/// `text` between two `mark`s, with each inner one doubled.
std::string quoted(std::string_view text, char mark);

/// The number that is all of `text`.
template <class T>
std::optional<T> parse_number(std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace cqlferry
