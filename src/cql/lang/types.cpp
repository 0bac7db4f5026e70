#include "cql/lang/types.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "cql/lang/lexer.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

const std::map<std::string, Kind>& generic_kinds() {
    static const std::map<std::string, Kind> kinds{
        {"list", Kind::list}, {"set", Kind::set}, {"map", Kind::map}, {"tuple", Kind::tuple}, {"vector", Kind::vector}};
    return kinds;
}

class TypeParser {
public:
    TypeParser(std::string_view text, const UserTypes& user_types)
        : text_(text), lexemes_(lex(text)), user_types_(user_types) {}

    Type whole() {
        Type result = type(0);
        require(next_ == lexemes_.size());
        return result;
    }

private:
    Type type(int depth) {
        if (depth > max_type_depth) refuse("a type nests more than {} deep: {}", max_type_depth, text_);
        const Lexeme& first = take();
        if (first.kind == Lexeme::Kind::string) return {.kind = Kind::custom, .name = first.text};
        require(first.is_name());
        if (accept("<")) return generic(first.text, depth);

        const auto simple = first.kind == Lexeme::Kind::word ? simple_kind(first.text) : std::nullopt;
        return simple ? Type{.kind = *simple} : user_types_(first.text);
    }

    Type generic(const std::string& name, int depth) {
        // Tuples are printed with `frozen`, so it must not count as a level, unless it is repeated.
        const bool is_level = name != "frozen" || (next_ < lexemes_.size() && lexemes_[next_].text == name);
        Type result = type(depth + is_level);
        if (name == "frozen") {
            result.frozen = result.is_collection() || result.kind == Kind::user;
        } else {
            require(generic_kinds().contains(name));
            result = {.kind = generic_kinds().at(name), .parts = {result}};
            if (result.kind == Kind::vector) {
                require(accept(","));
                result.dimension = parse_number<size_t>(take().text).value_or(0);
                require(result.dimension > 0);
            }
            while (accept(",")) result.parts.push_back(type(depth + 1));
            require(result.kind == Kind::tuple || result.parts.size() == (result.kind == Kind::map ? 2 : 1));
        }
        require(accept(">"));
        return result;
    }

    const Lexeme& take() {
        require(next_ < lexemes_.size());
        return lexemes_[next_++];
    }

    bool accept(std::string_view symbol) {
        const bool found = next_ < lexemes_.size() && lexemes_[next_].is(symbol);
        next_ += found;
        return found;
    }

    void require(bool condition) const {
        if (!condition) refuse("not a CQL type: {}", text_);
    }

    std::string_view text_;
    std::vector<Lexeme> lexemes_;
    const UserTypes& user_types_;
    size_t next_ = 0;
};

}  // namespace

Type parse_type(std::string_view text, const UserTypes& user_types) { return TypeParser(text, user_types).whole(); }

std::string with_fields(const Type& type) {
    std::vector<std::string> parts;
    for (size_t i = 0; i < type.parts.size(); ++i) {
        if (type.kind == Kind::user) {
            parts.push_back(type.fields[i] + " " + with_fields(type.parts[i]));
        } else if (type.parts[i].contains(Kind::user)) {
            parts.push_back(with_fields(type.parts[i]));
        }
    }
    return parts.empty() ? to_cql(type) : fmt::format("{} ({})", to_cql(type), join(parts, ", "));
}

std::string to_cql(const Type& type) {
    std::string text(name_of(type.kind));
    if (type.kind == Kind::custom) text = quote_text(type.name);
    if (type.kind == Kind::user) text = quote_name(type.name);
    for (const auto& [name, kind] : generic_kinds()) {
        if (kind != type.kind) continue;
        text = name + "<" + join(type.parts, ", ", to_cql);
        text += kind == Kind::vector ? fmt::format(", {}>", type.dimension) : ">";
    }
    return type.frozen || type.kind == Kind::tuple ? "frozen<" + text + ">" : text;
}

}  // namespace cqlferry::cql
