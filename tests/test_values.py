"""Values keep their bytes."""

import pytest

from support.database import assert_same

# Ordinary and extreme values of each type.
SCALARS = {
    "ascii": ["'a'", "''"],
    "bigint": ["-9223372036854775808", "9223372036854775807", "blobAsBigint(0x)"],
    "blob": ["0xcafe00", "0x"],
    "boolean": ["true", "false", "blobAsBoolean(0x)"],
    "date": ["'2020-02-29'", "0", "4294967295"],
    "decimal": ["1.50", "1E+3", "-0.000000000000000000000000000000000000000001", "blobAsDecimal(0x)"],
    "double": ["-0.0", "NaN", "-Infinity", "0.1234567890123456789", "4.9E-324", "blobAsDouble(0x7ff8000000000123)"],
    "duration": ["1y2mo3d4h5m6s7ms8us9ns", "-1d", "0s"],
    "float": ["-0.0", "NaN", "Infinity", "3.4028235E38"],
    "inet": ["'127.0.0.1'", "'::1'"],
    "int": ["0", "-2147483648", "blobAsInt(0x)"],
    "smallint": ["-32768", "1"],
    "text": ["'it''s \\ \"ü\" 😀\n'", "''"],
    "time": ["'23:59:59.999999999'", "0"],
    "timestamp": ["'2020-01-02 03:04:05.678+0000'", "9223372036854775807", "-62167219200001"],
    "timeuuid": ["50554d6e-29bb-11e5-b345-feff819cdc9f"],
    "tinyint": ["-128", "127"],
    "uuid": ["f47ac10b-58cc-4372-a567-0e02b2c3d479", "blobAsUuid(0x)"],
    "varint": ["-1", "123456789012345678901234567890123456789012345678901234567890"],
}
NESTED = {
    "list<int>": ["[1, 1, 2]"],
    "set<text>": ["{'', 'a'}"],
    "map<text, frozen<list<int>>>": ["{'a': [], 'b': [1]}"],
    "frozen<list<int>>": ["[]", "[3, 2]"],
    "frozen<map<int, frozen<set<decimal>>>>": ["{}", "{1: {1.10, 2}}"],
    "tuple<int, text, frozen<place>>": ["(1, null, {zip: 7})", "(null, '', null)"],
    "frozen<person>": ["{name: 'a', homes: [{street: 's'}]}", "{name: null}"],
    "place": ["{street: '', zip: 1}", "{zip: 2}", "{street: 's'}"],
    "list<frozen<place>>": ["[{zip: 1}, {zip: 1}]"],
}
VECTORS = {
    "vector<float, 3>": ["[1.5, -0.0, 3]"],
    "vector<text, 2>": ["['a', 'bc']"],
    "list<vector<int, 2>>": ["[[1, 2]]"],
}
TYPES = (
    "CREATE TYPE place (street text, zip int)",
    "CREATE TYPE person (name text, homes frozen<list<frozen<place>>>)",
)


def create_all_types(database, ks, types):
    columns = {f"c{i}": kind for i, kind in enumerate(types)}
    url = database.create(
        ks, *TYPES, f"CREATE TABLE t (k int PRIMARY KEY, {', '.join(f'{c} {t}' for c, t in columns.items())})"
    )
    for row in range(6):
        values = {column: types[kind][row] for column, kind in columns.items() if row < len(types[kind])}
        database.run(f"INSERT INTO t (k, {', '.join(values)}) VALUES ({row}, {', '.join(values.values())})")
    return url


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("compression", ["none", "lz4"])
def test_every_type(old, new, ks, ferry, protocol, compression):
    url = create_all_types(old, ks, SCALARS | NESTED | VECTORS)
    old.run(f"INSERT INTO t (k, c2, c12) VALUES (6, 0x{bytes(range(256)).hex() * 2000}, '{'abc' * 100_000}')")
    flags = [
        f"--{side}-{flag}"
        for side in ("source", "target")
        for flag in (f"protocol={protocol}", f"compression={compression}")
    ]
    assert ferry.copy(url, new.url, *flags).counts() == (7, 0, 0)
    assert assert_same(old, new, ks, "t") == 7


@pytest.mark.parametrize(
    ("source", "target"), [("v41", "new"), ("old", "v41"), ("v311", "new"), ("old", "v311")], indirect=True
)
def test_every_type_between_releases(source, target, ks, ferry):
    url = create_all_types(source, ks, SCALARS | NESTED)
    release = source.run("SELECT release_version FROM system.local")[0][0]
    choice = ["--unreadable-ttl", "never"] if release.startswith("3.") else []
    ferry.copy(url, target.url, *choice)
    ours, theirs = source.cells(ks, "t"), target.cells(ks, "t")
    assert len(ours) == 6
    for key, cells in ours.items():
        assert {c: cell[0] for c, cell in theirs[key].items()} == {c: cell[0] for c, cell in cells.items()}
        assert all(theirs[key][f"c{i}"] == cells[f"c{i}"] for i in range(len(SCALARS)))


def test_statics_and_rows_without_values(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (k int, c text, s text STATIC, "
        "l list<int> STATIC, m map<int, int> STATIC, v int, PRIMARY KEY (k, c))",
        "INSERT INTO t (k, s, l) VALUES (1, 'alone', [1, 1])",
        "INSERT INTO t (k, c) VALUES (2, 'key only')",
        "INSERT INTO t (k, c, v) VALUES (2, '', 0)",
        "UPDATE t USING TTL 5000 SET s = 'shared', m = {1: 2}, l = [3] WHERE k = 3",
        "CREATE TABLE keys (a text, b blob, c int, PRIMARY KEY ((a, b), c))",
        "INSERT INTO keys (a, b, c) VALUES ('', 0x, blobAsInt(0x))",
        "INSERT INTO keys (a, b, c) VALUES ('ü', 0xff80, 1)",
    )
    old.fill(f"INSERT INTO {ks}.t (k, c, v) VALUES (3, ?, ?)", [(str(i), i) for i in range(700)])
    result = ferry.copy(url, new.url)
    assert result.counts("t") == (703, 0, 0)
    assert assert_same(old, new, ks, "t") == 703
    assert assert_same(old, new, ks, "keys") == 2


def test_names_that_need_quotes(old, new, ks, ferry):
    keyspace = f"Shop_{ks}"
    url = old.create(
        f'"{keyspace}"',
        'CREATE TYPE "Odd Type" ("Field ""1""" int, "select" text)',
        'CREATE TABLE "Order" ("Id" int, "from" int, "a""b; --" text, v int, v_ttl int, "ttl(v)" int, "U" "Odd Type", '
        "PRIMARY KEY (\"Id\", \"from\")) WITH comment = 'it''s; DROP'",
        'CREATE INDEX "ByValue" ON "Order" ("a""b; --")',
        'INSERT INTO "Order" ("Id", "from", "a""b; --", v, v_ttl, "ttl(v)", "U") '
        'VALUES (1, 2, \'x\', 3, 4, 5, {"Field ""1""": 6}) USING TTL 9000',
    )
    ferry.copy(url, new.url)
    assert assert_same(old, new, keyspace, "Order") == 1
    ferry.run("schema", url, new.url, "--diff")


def test_value_from_before_its_type_grew(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TYPE u (a int)",
        "CREATE TABLE t (k int PRIMARY KEY, f frozen<u>, n u)",
        "INSERT INTO t (k, f, n) VALUES (1, {a: 1}, {a: 2})",
        "ALTER TYPE u ADD b text",
        "UPDATE t USING TTL 7000 SET n.b = 'later' WHERE k = 2",
    )
    ferry.copy(url, new.url)
    assert assert_same(old, new, ks, "t") == 2


@pytest.mark.parametrize("source", ["v311", "v41"], indirect=True)
def test_compact_storage(source, new, ks, ferry):
    url = source.create(
        ks,
        "CREATE TABLE plain (k int PRIMARY KEY, a int, b text) WITH COMPACT STORAGE",
        "CREATE TABLE dense (k int, c int, v text, PRIMARY KEY (k, c)) WITH COMPACT STORAGE",
        "CREATE TABLE keys (k int, c int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE",
        "INSERT INTO plain (k, a, b) VALUES (1, 2, 'x') USING TIMESTAMP 5",
        "INSERT INTO dense (k, c, v) VALUES (1, 2, 'y')",
        "INSERT INTO keys (k, c) VALUES (1, 2)",
    )
    ferry.copy(url, new.url, "--unreadable-ttl", "never")
    assert new.run(f"SELECT k, a, b, WRITETIME(b) FROM {ks}.plain") == [(1, 2, "x", 5)]
    assert new.run(f"SELECT * FROM {ks}.keys") == [(1, 2)]
    assert assert_same(source, new, ks, "dense") == 1


def test_large_rows_stay_within_memory(old, new, ks, ferry):
    url = old.create(ks, "CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))")
    # Small rows first, so that the large ones come as a surprise, and all in one partition that exceeds the memory.
    old.fill(f"INSERT INTO {ks}.t (k, c, v) VALUES (0, ?, ?)", [(c, b"x") for c in range(300)])
    insert = old.session.prepare(f"INSERT INTO {ks}.t (k, c, v) VALUES (0, ?, ?)")
    for c in range(300, 420):
        old.session.execute(insert, (c, c.to_bytes(4) * 250_000))
    process = ferry.start("copy", url, new.url, "--json", "--memory", "64MiB")
    assert ferry.peak_memory(process) < 64 << 20
    assert ferry.finish(process).counts() == (420, 0, 0)
    for c in (0, 300, 419):
        query = f"SELECT v, WRITETIME(v) FROM {ks}.t WHERE k = 0 AND c = {c}"
        assert new.run(query) == old.run(query)
    assert len(new.run(f"SELECT c FROM {ks}.t")) == 420
