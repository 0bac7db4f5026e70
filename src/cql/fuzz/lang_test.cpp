#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "cql/fuzz/fuzz.h"
#include "cql/lang/lexer.h"
#include "cql/lang/types.h"
#include "text/literal.h"

namespace cqlferry::cql::fuzz {
namespace {

Corpus clauses() {
    return {{"a IS NOT NULL AND \"B \"\"c\"\"\" = 'it''s' AND token(a) > -12", "keys(a) -- note\n, $$x$$ /* y */ // z",
             "\"Name\"", "Name", "a IN (0xff, 1.5e3, {'k': [a]})"},
            {"'", "\"", "''", "\"\"", "$$", "--", "//", "/*", "*/", "\n", " ", "(", "a", "\"a\"", "é"}};
}

bool say_the_same(const Lexeme& a, const Lexeme& b) { return a.kind == b.kind && a.text == b.text; }

/// For text that we wrote ourselves, a refusal is a finding.
template <class Read>
auto read_back(Read read) try {
    return read();
} catch (const Error& error) {
    throw std::logic_error(std::string("our own output is refused: ") + error.what());
}

TEST(Fuzz, Lexer) {
    const auto check = [](Bytes input, Random&) {
        const std::vector<Lexeme> lexemes = lex(input);
        const char* reached = input.data();
        for (const Lexeme& lexeme : lexemes) {
            require(!lexeme.source.empty() && lexeme.source.begin() >= reached && lexeme.source.end() <= input.end(),
                    "lexemes are pieces of the text, in order");
            reached = lexeme.source.end();
        }
        const std::string spaced = join(lexemes, " ", &Lexeme::source);
        require(std::ranges::equal(read_back([&] { return lex(spaced); }), lexemes, say_the_same),
                "spaces and comments mean nothing");
    };
    EXPECT_EQ(run(clauses(), check), "");
}

TEST(Fuzz, Renaming) {
    const auto check = [](Bytes input, Random&) {
        const std::string other = "x\"' --";
        const std::string renamed =
            rename_columns(input, [&](const std::string& name) { return name == "a" ? other : name; });
        const auto follows = [&](const Lexeme& from, const Lexeme& to) {
            return say_the_same(from, to) || (from.is_name() && from.text == "a" && to.is_name() && to.text == other);
        };
        require(std::ranges::equal(lex(input), read_back([&] { return lex(renamed); }), follows),
                "renaming changes only that name");
    };
    EXPECT_EQ(run(clauses(), check), "");
}

TEST(Fuzz, TypedNames) {
    const auto check = [](Bytes input, Random&) {
        const std::string typed(input);
        const std::string name = readings_of(typed).at(0);
        require(name == typed || quote_name(name) == typed, "no part of a name is dropped");
    };
    const Corpus names{{"\"Name\"", "\"a\"\"b\"", "\"x y\"", "Name"}, {"\"", "\"\"", " ", "."}};
    EXPECT_EQ(run(names, check), "");
}

TEST(Fuzz, Types) {
    const Corpus corpus{{"map<text, frozen<list<\"A\"\"b\">>>", "vector<frozen<tuple<int, addr, 'a.B(c)'>>, 384>",
                         "set<frozen<addr>>", "tuple<tuple<varchar>, vector<float, 3>>", "int"},
                        {"<", ">", ",", "list<", "map<int,", "frozen<", "tuple<", "vector<", ",2>", "\"", "'", "9", "0",
                         "/**/", "int", "addr"}};
    const auto check = [](Bytes input, Random& random) {
        const UserTypes user_type = [](const std::string& name) -> Type {
            return {Kind::user, {{Kind::int32}}, {"f"}, name};
        };
        // Mutations seldom keep brackets balanced, so depth is added here.
        std::string text;
        if (random() % 8 == 0) {
            const size_t depth = random() % 70;
            text = join(std::vector<std::string>(depth, random() % 2 ? "tuple<" : "list<"), "");
            text.append(input).append(depth, '>');
        }
        const Type type = parse_type(text.empty() ? input : text, user_type);
        const std::string printed = to_cql(type);
        require(to_cql(read_back([&] { return parse_type(printed, user_type); })) == printed,
                "a type comes back as it was printed");
        require(with_fields(type).starts_with(printed), "fields only add to a type");
    };
    EXPECT_EQ(run(corpus, check), "");
}

}  // namespace
}  // namespace cqlferry::cql::fuzz
