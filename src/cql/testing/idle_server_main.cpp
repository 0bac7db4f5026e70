// A server that costs almost nothing, for measuring the client's own ceiling. It has the benchmark's tables.

#include <unistd.h>

#include <iostream>

#include "base/strings.h"
#include "cql/testing/scripted_node.h"

int main(int argc, char** argv) try {
    using namespace cqlferry;
    using enum Kind;
    const auto rows = argc == 3 ? parse_number<size_t>(argv[2]) : std::nullopt;
    if (!rows) throw std::runtime_error("usage: idle-server ADDRESS ROWS");
    const Table users{.keyspace = "bench",
                      .name = "users",
                      .columns = {{"id", {uuid}, Role::partition_key},
                                  {"name", {text}},
                                  {"email", {text}},
                                  {"city", {text}},
                                  {"age", {int32}},
                                  {"balance", {float64}},
                                  {"active", {boolean}},
                                  {"created", {timestamp}}}};
    const Table events{.keyspace = "bench",
                       .name = "events",
                       .columns = {{"device", {int32}, Role::partition_key},
                                   {"at", {timestamp}, Role::clustering},
                                   {"kind", {text}},
                                   {"value", {float64}},
                                   {"seq", {bigint}},
                                   {"note", {text}}}};
    cql::testing::ScriptedNode::Script script{.address = argv[1], .port = 9042};
    script.tables.emplace_back(users, *rows);
    script.tables.emplace_back(events, *rows, 100);
    const cql::testing::ScriptedNode node(std::move(script));
    std::cout << "listening\n" << std::flush;
    pause();
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
