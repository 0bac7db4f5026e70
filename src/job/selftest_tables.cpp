#include "job/selftest_tables.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace cqlferry {
namespace {

using Samples = std::vector<std::pair<std::string, std::vector<std::string>>>;  // Of each type

/// A column of each type, and as many rows as it takes to hold their values.
Specimen with_values(std::string name, std::string shows, const Samples& samples, bool is_optional = false) {
    Specimen specimen{std::move(name), std::move(shows), "(k int PRIMARY KEY", {}, is_optional};
    std::vector<std::string> assignments;
    for (size_t column = 0; column < samples.size(); ++column) {
        const auto& [type, values] = samples[column];
        specimen.definition += fmt::format(", c{} {}", column, type);
        assignments.resize(std::max(assignments.size(), values.size()));
        for (size_t row = 0; row < values.size(); ++row)
            assignments[row] += fmt::format("{}c{} = {}", assignments[row].empty() ? "" : ", ", column, values[row]);
    }
    specimen.definition += ")";
    for (size_t row = 0; row < assignments.size(); ++row)
        specimen.writes.push_back(fmt::format("UPDATE $T SET {} WHERE k = {}", assignments[row], row));
    return specimen;
}

Specimen scalars() {
    return with_values("scalars", "every simple type, with extreme and empty values",
                       {{"ascii", {"'a'", "''"}},
                        {"bigint", {"-9223372036854775808", "9223372036854775807"}},
                        {"blob", {"0x00ff", "0x", "0x" + std::string(100'000, 'a')}},
                        {"boolean", {"true", "false"}},
                        {"date", {"'2020-02-29'", "0", "4294967295"}},
                        {"decimal", {"1.50", "1E+3", "-0.000000000000000000000000000001"}},
                        {"double", {"-0.0", "NaN", "-Infinity", "0.1234567890123456789"}},
                        {"duration", {"1y2mo3d4h5m6s7ms8us9ns", "-1d"}},
                        {"float", {"-0.0", "NaN", "Infinity", "1.1"}},
                        {"inet", {"'127.0.0.1'", "'::1'"}},
                        {"int", {"0", "-2147483648", "blobAsInt(0x)"}},
                        {"smallint", {"-32768", "32767"}},
                        {"text", {"'it''s \"ü\" 😀\n'", "''"}},
                        {"time", {"'23:59:59.999999999'", "'00:00:00'"}},
                        {"timestamp", {"'2020-01-02 03:04:05.678+0000'", "-1"}},
                        {"timeuuid", {"50554d6e-29bb-11e5-b345-feff819cdc9f"}},
                        {"tinyint", {"-128", "127"}},
                        {"uuid", {"f47ac10b-58cc-4372-a567-0e02b2c3d479"}},
                        {"varint", {"-1", "123456789012345678901234567890123456789012345678901234567890"}}});
}

Specimen nested() {
    return with_values("nested", "collections, tuples and user types",
                       {{"int", {"1", "2"}},
                        {"list<int>", {"[2, 1, 1]"}},
                        {"set<text>", {"{'', 'a'}"}},
                        {"map<text, frozen<list<int>>>", {"{'a': [], 'b': [1]}"}},
                        {"frozen<list<int>>", {"[]", "[3, 2]"}},
                        {"frozen<map<int, frozen<set<decimal>>>>", {"{}", "{1: {1.10, 2}}"}},
                        {"tuple<int, text, frozen<pair>>", {"(1, null, {y: 'b'})", "(null, '', null)"}},
                        {"frozen<pair>", {"{x: 1, y: 'a'}", "{x: 1}"}},
                        {"pair", {"{x: 1, y: ''}", "{y: 'b'}"}},
                        {"list<frozen<pair>>", {"[{x: 1}, {x: 1}]"}}});
}

Specimen ordered() {
    Specimen specimen{"ordered",
                      "compound keys, clustering order, static columns, and paging through a partition",
                      "(a text, b int, c int, d text, s int static, v int, PRIMARY KEY ((a, b), c, d)) "
                      "WITH CLUSTERING ORDER BY (c DESC, d ASC)",
                      {"UPDATE $T USING TIMESTAMP 1000 SET s = 1 WHERE a = 'é' AND b = 0",
                       "UPDATE $T USING TIMESTAMP 2000 AND TTL 9000 SET s = 2 WHERE a = 'no rows' AND b = 0"}};
    for (int b = 0; b < 4; ++b) {
        std::string& batch = specimen.writes.emplace_back("BEGIN UNLOGGED BATCH ");
        for (int row = -50; row < 50; ++row)
            batch += fmt::format("INSERT INTO $T (a, b, c, d, v) VALUES ('é', {}, {}, '{}', 1); ", b, row / 3, row);
        batch += "APPLY BATCH";
    }
    return specimen;
}

}  // namespace

std::vector<std::string> specimen_types() { return {"CREATE TYPE IF NOT EXISTS $K.pair (x int, y text)"}; }

std::vector<Specimen> specimens() {
    return {
        scalars(),
        nested(),
        with_values("vectors", "vectors", {{"vector<float, 3>", {"[1.5, -0.0, 3]"}}}, true),
        ordered(),
        {"times",
         "write times and expiry of each cell",
         "(k int PRIMARY KEY, a int, b int, c int) WITH default_time_to_live = 50000",
         {"INSERT INTO $T (k, a) VALUES (1, 1) USING TIMESTAMP 1000 AND TTL 0",
          "UPDATE $T USING TIMESTAMP 2000 AND TTL 9000 SET b = 2 WHERE k = 1",
          "UPDATE $T USING TIMESTAMP -3000 SET c = 3 WHERE k = 1", "INSERT INTO $T (k, a, b) VALUES (2, 1, null)",
          "INSERT INTO $T (k) VALUES (3) USING TTL 0"}},
        {"elements",
         "elements and fields that were written at different times",
         "(k int PRIMARY KEY, v int, l list<int>, m map<int, int>, u pair)",
         {"UPDATE $T USING TIMESTAMP 1000 SET v = 1, l = l + [3, 1], m = m + {1: 1}, u.x = 1 WHERE k = 1",
          "UPDATE $T USING TIMESTAMP 3000 SET l = l + [2, 1], m = m + {0: 0}, u.y = 'y' WHERE k = 1",
          "UPDATE $T USING TIMESTAMP 1000 AND TTL 9000 SET v = 1, l = [1], m = {1: 1}, u.x = 1 WHERE k = 2"}},
        {"counters",
         "counters, with zeros and nulls",
         "(k int, c int, s counter static, a counter, b counter, PRIMARY KEY (k, c))",
         {"UPDATE $T SET a = a + 5, s = s - 7 WHERE k = 1 AND c = 1",
          "UPDATE $T SET a = a + 0, b = b + 9223372036854775807 WHERE k = 1 AND c = 2"},
         true},
    };
}

}  // namespace cqlferry
