#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cqlferry::cql {

struct Lexeme {
    enum class Kind { word, quoted_name, string, number, symbol };

    Kind kind;
    std::string_view source;  ///< As written
    std::string text;         ///< A word in lower case; a name or string without its quotes

    bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
    /// Whether this is that keyword, in lower case, or that symbol.
    bool is(std::string_view wanted) const { return (kind == Kind::word || kind == Kind::symbol) && text == wanted; }
};

/// Splits CQL text, leaving out spaces and comments. Refuses a string, name or comment that does not end.
std::vector<Lexeme> lex(std::string_view text);

/// What a name that a user typed may mean, best first. In double quotes it is exact. Without, it is as typed, or else
/// in lower case, as CQL would read it.
std::vector<std::string> readings_of(const std::string& typed);

/// `text` with each column name for which `rename` gives another one replaced.
std::string rename_columns(std::string_view text, const std::function<std::string(const std::string&)>& rename);

}  // namespace cqlferry::cql
