#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/strings.h"
#include "cql/lang/lexer.h"
#include "cql/lang/types.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

Type user_type(const std::string& name) { return {.kind = Kind::user, .name = name}; }

TEST(Lexer, SkipsCommentsAndKnowsQuotes) {
    const auto lexemes = lex("Ab /* ' */ \"A\"\"b\" -- \"\n 'it''s' $$'$$ 12>");
    EXPECT_EQ(join(lexemes, "|", &Lexeme::text), "ab|A\"b|it's|'|12|>");
    for (const char* open : {"'a", "\"a", "'a''", "/* a", "$$a"}) EXPECT_THROW(lex(open), Error) << open;
}

TEST(Lexer, QuotedTextIsAlwaysOneLexeme) {
    std::mt19937 random(1);
    constexpr std::string_view awkward = "'\"$;-/*\n a?";
    for (int round = 0; round < 5000; ++round) {
        std::string text(random() % 8, ' ');
        for (char& c : text) c = awkward[random() % awkward.size()];
        const std::string source = round % 2 ? quote_name(text) : quote_text(text);
        const auto lexemes = lex(source);
        ASSERT_EQ(lexemes.size(), 1) << source;
        EXPECT_EQ(lexemes[0].text, text);
    }
}

TEST(Lexer, RenamesColumnsButNotFunctionsOrStrings) {
    const auto rename = [](const std::string& name) { return name == "keys" ? "K" : name; };
    EXPECT_EQ(rename_columns("keys(keys) AND \"keys\" = 'keys'", rename), "keys(\"K\") AND \"K\" = 'keys'");
    EXPECT_EQ(rename_columns(R"("a"keys"b")", rename), R"("a" "K" "b")");
}

TEST(Lexer, ATypedNameIsReadWhole) {
    EXPECT_EQ(readings_of(R"("a""b")"), std::vector<std::string>{"a\"b"});
    EXPECT_THROW(readings_of(R"("a"."b")"), Error);
}

Type random_type(std::mt19937& random, int depth) {
    using enum Kind;
    const Kind kind =
        std::array{text, duration, user, custom, list, set, map, tuple, vector}[random() % (depth < 4 ? 9 : 4)];
    Type type{.kind = kind, .name = kind == user ? "int \"x\"" : kind == custom ? "a.B('c')" : ""};
    const size_t parts = kind == tuple ? 1 + random() % 3 : kind == map ? 2 : type.is_collection() || kind == vector;
    while (type.parts.size() < parts) type.parts.push_back(random_type(random, depth + 1));
    type.dimension = kind == vector ? 1 + random() % 9 : 0;
    type.frozen = (type.is_collection() || kind == user) && random() % 2;
    return type;
}

TEST(Types, PrintingAndParsingAgree) {
    std::mt19937 random(2);
    for (int round = 0; round < 3000; ++round) {
        const std::string text = to_cql(random_type(random, 0));
        EXPECT_EQ(to_cql(parse_type(text, user_type)), text);
    }
    EXPECT_EQ(to_cql(parse_type("MAP<varchar,FROZEN<Addr>>", user_type)), "map<text, frozen<\"addr\">>");
}

TEST(Types, NonsenseIsRefused) {
    for (const char* text : {"", "list<", "map<int>", "list<int, int>", "vector<int, 0>", "int>", "heap<int>"}) {
        EXPECT_THROW(parse_type(text, user_type), Error) << text;
    }
    for (const char* level : {"list<", "frozen<", "\"frozen\"<", "frozen<set<"})
        EXPECT_THROW(parse_type(join(std::vector<std::string>(100'000, level), ""), user_type), Error) << level;
}

}  // namespace
}  // namespace cqlferry::cql
