#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>

#include "model/cell.h"

namespace cqlferry {

/// A place on the ring. Wide enough for both partitioners.
struct Token {
    __int128 value = 0;

    friend auto operator<=>(Token, Token) = default;
};

std::string to_string(Token token);
std::optional<Token> parse_token(std::string_view text);

/// The tokens above `after`, up to and including `last`. It never wraps.
struct TokenRange {
    Token after;
    Token last;

    static TokenRange only(Token token) { return {{token.value - 1}, token}; }
    Token first() const { return {after.value + 1}; }
    bool contains(Token token) const { return token > after && token <= last; }
    unsigned __int128 width() const { return static_cast<unsigned __int128>(last.value) - after.value; }
};

enum class Partitioner { murmur3, random };

/// From the server's class name.
std::optional<Partitioner> partitioner_named(std::string_view name);

TokenRange whole_ring(Partitioner partitioner);

/// The bytes that are hashed for a partition key. They are in `key`, or else in `scratch`.
Bytes serialize_key(std::span<const Cell> key, std::string& scratch);

Token token_of(Partitioner partitioner, Bytes serialized_key);

/// The token as a CQL value.
std::string encode_token(Partitioner partitioner, Token token);

}  // namespace cqlferry
