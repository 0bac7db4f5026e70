#include "cql/lang/lexer.h"

#include <cctype>

#include "base/error.h"
#include "base/strings.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

bool in_word(unsigned char c) { return std::isalnum(c) || c == '_'; }

/// The length of `text` up to and including the first `end` at or after `from`.
size_t through(std::string_view text, std::string_view end, size_t from) {
    const size_t found = text.find(end, from);
    if (found == std::string_view::npos) refuse("no closing {} in: {}", end, text);
    return found + end.size();
}

Lexeme lex_quoted(std::string_view text) {
    const std::string_view mark = text.substr(0, 1);
    std::string content;
    size_t end = 0;
    do {
        const size_t start = end + 1;
        if (end > 0) content += mark;
        end = through(text, mark, start);
        content += text.substr(start, end - 1 - start);
    } while (text.substr(end).starts_with(mark));
    return {mark == "'" ? Lexeme::Kind::string : Lexeme::Kind::quoted_name, text.substr(0, end), content};
}

Lexeme lex_one(std::string_view text) {
    if (text[0] == '\'' || text[0] == '"') return lex_quoted(text);
    if (text.starts_with("$$")) {
        const size_t end = through(text, "$$", 2);
        return {Lexeme::Kind::string, text.substr(0, end), std::string(text.substr(2, end - 4))};
    }
    if (!in_word(text[0])) return {Lexeme::Kind::symbol, text.substr(0, 1), std::string(1, text[0])};
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, in_word));
    return {text[0] <= '9' ? Lexeme::Kind::number : Lexeme::Kind::word, word, lower(word)};
}

}  // namespace

std::vector<Lexeme> lex(std::string_view text) {
    std::vector<Lexeme> lexemes;
    while (!text.empty()) {
        if (std::isspace(static_cast<unsigned char>(text[0]))) {
            text.remove_prefix(1);
        } else if (text.starts_with("--") || text.starts_with("//")) {
            text.remove_prefix(std::min(text.size(), text.find_first_of("\r\n")));
        } else if (text.starts_with("/*")) {
            text.remove_prefix(through(text, "*/", 2));
        } else {
            text.remove_prefix(lexemes.emplace_back(lex_one(text)).source.size());
        }
    }
    return lexemes;
}

std::vector<std::string> readings_of(const std::string& typed) {
    if (typed.size() > 2 && typed.starts_with('"') && typed.ends_with('"')) {
        const Lexeme name = lex_quoted(typed);
        if (name.source != typed) refuse("not one name: {}. A quote inside a name is written twice", typed);
        return {name.text};
    }
    return lower(typed) == typed ? std::vector{typed} : std::vector{typed, lower(typed)};
}

std::string rename_columns(std::string_view text, const std::function<std::string(const std::string&)>& rename) {
    const std::vector<Lexeme> lexemes = lex(text);
    std::string result;
    const auto* copied = text.begin();
    for (size_t i = 0; i < lexemes.size(); ++i) {
        const Lexeme& lexeme = lexemes[i];
        const bool is_call = i + 1 < lexemes.size() && lexemes[i + 1].is("(");
        if (!lexeme.is_name() || is_call) continue;
        if (const std::string name = rename(lexeme.text); name != lexeme.text) {
            result.append(std::exchange(copied, lexeme.source.end()), lexeme.source.begin());
            // Two quoted names that touch would read as one.
            if (result.ends_with('"')) result += ' ';
            result += quote_name(name);
            if (copied != text.end() && *copied == '"') result += ' ';
        }
    }
    return result.append(copied, text.end());
}

}  // namespace cqlferry::cql
