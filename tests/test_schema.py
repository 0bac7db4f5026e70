"""What is missing is created, and what exists is checked."""

import pytest

SHOP = (
    "CREATE TYPE zone (name text)",
    "CREATE TYPE address (zone frozen<zone>, lines frozen<list<text>>)",
    "CREATE TABLE orders (shop int, day date, at timeuuid, home address, tags map<text, int>, state text, "
    "PRIMARY KEY ((shop, day), at)) WITH CLUSTERING ORDER BY (at DESC) AND gc_grace_seconds = 7200 "
    "AND compaction = {'class': 'LeveledCompactionStrategy', 'sstable_size_in_mb': 99} AND comment = 'all orders'",
    "CREATE INDEX orders_state ON orders (state)",
    "CREATE INDEX ON orders (KEYS(tags))",
    "CREATE TABLE people (id int PRIMARY KEY, email text, age int) WITH compression = {'enabled': false}",
    "CREATE MATERIALIZED VIEW by_email AS SELECT id, email FROM people "
    "WHERE email IS NOT NULL AND id IS NOT NULL PRIMARY KEY (email, id)",
    "INSERT INTO people (id, email, age) VALUES (1, 'a@example.com', 30)",
)


def describe(database, keyspace):
    return [row[-1] for row in database.run(f"DESCRIBE KEYSPACE {keyspace}")]


def test_the_target_describes_itself_like_the_source(old, new, ks, ferry):
    url = old.create(
        ks, *SHOP, "CREATE TABLE hits (k int PRIMARY KEY, n counter)", "CREATE INDEX by_age ON people (age) USING 'sai'"
    )
    printed = ferry.run("schema", url, new.url).stdout
    assert printed.index("CREATE TYPE") < printed.index("CREATE TABLE") < printed.index("CREATE INDEX")
    assert not new.has_keyspace(ks)
    assert f"table {ks}.orders is missing" in ferry.run("schema", url, new.url, "--diff", expect=4).stdout
    ferry.run("schema", url, new.url, "--apply")
    assert describe(new, ks) == describe(old, ks)
    ferry.run("schema", url, new.url, "--diff")

    new.run(
        f"ALTER TABLE {ks}.orders WITH gc_grace_seconds = 1",
        f"ALTER TABLE {ks}.orders ADD extra int",
        f"DROP INDEX {ks}.by_age",
    )
    assert len(ferry.run("schema", url, new.url, "--diff", "--json", expect=4).json["differences"]) == 3


def test_printed_schema_runs_as_it_is(old, new, ks, ferry):
    url = old.create(ks, *SHOP)
    new.run(*ferry.run("schema", url).stdout.split(";\n")[:-1])
    assert describe(new, ks) == describe(old, ks)


@pytest.mark.parametrize(
    ("source", "target", "options", "reported"),
    [
        (
            "v311",
            "new",
            "dclocal_read_repair_chance = 0.2 AND speculative_retry = 'NONE' "
            "AND compaction = {'class': 'DateTieredCompactionStrategy', 'base_time_seconds': 9}",
            ["read_repair_chance", "TimeWindow", "NEVER"],
        ),
        (
            "v311",
            "v41",
            "speculative_retry = '99.9PERCENTILE' AND compression = {'class': 'DeflateCompressor'}",
            ["99.9p"],
        ),
        (
            "old",
            "v311",
            "speculative_retry = 'MIN(95p,10ms)' "
            "AND compression = {'class': 'ZstdCompressor', 'compression_level': 5} "
            "AND compaction = {'class': 'UnifiedCompactionStrategy', 'scaling_parameters': 'L10'}",
            ["95PERCENTILE", "LZ4Compressor", "Leveled", "additional_write_policy"],
        ),
        (
            "old",
            "v41",
            "compaction = {'class': 'UnifiedCompactionStrategy'} AND allow_auto_snapshot = false",
            ["SizeTiered", "allow_auto_snapshot"],
        ),
        (
            "v41",
            "new",
            "read_repair = 'NONE' AND cdc = true "
            "AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_size': 3}",
            [],
        ),
    ],
    indirect=["source", "target"],
    ids=range(5),
)
def test_options_are_translated_and_reported(source, target, ks, ferry, options, reported):
    url = source.create(ks, *SHOP, f"CREATE TABLE t (k int PRIMARY KEY, v int) WITH {options}")
    changes = "\n".join(ferry.run("schema", url, target.url, "--apply", "--json").json["changes"])
    assert all(word in changes for word in reported)
    assert bool(changes) == bool(reported)
    ferry.run("schema", url, target.url, "--diff")


def test_what_an_older_release_lacks(old, v41, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (k int PRIMARY KEY, v int, e vector<float, 2>)",
        "CREATE INDEX by_v ON t (v) USING 'sai'",
        "CREATE INDEX by_e ON t (e) USING 'sai'",
        "INSERT INTO t (k, v, e) VALUES (1, 2, [1, 2])",
    )
    assert "t.e has vectors" in ferry.copy(url, v41.url, expect=2).json["error"]
    notes = ferry.copy(url, v41.url, "--drop", "e").stderr
    assert "becomes a plain one" in notes
    assert "index by_e, which needs a dropped column" in notes
    assert v41.run(f"SELECT index_name, kind FROM system_schema.indexes WHERE keyspace_name = '{ks}'") == [
        ("by_v", "COMPOSITES")
    ]


def test_indexes_and_views_follow_the_data_and_the_new_names(old, new, ks, ferry):
    url = old.create(ks, *SHOP)
    old.fill(f"INSERT INTO {ks}.people (id, email) VALUES (?, 'b')", [(i,) for i in range(2, 1500)])
    process = ferry.start_copy(
        url, f"{new.url}/{ks}_2", "--rename", "people.email=Mail", "--rename", "state=status", until=1, rate=500
    )
    for kind in ("views", "indexes"):
        assert not new.run(f"SELECT * FROM system_schema.{kind} WHERE keyspace_name = '{ks}_2'")
    ferry.finish(process)
    text = "\n".join(describe(new, f"{ks}_2"))
    assert 'PRIMARY KEY ("Mail", id)' in text
    assert "orders (status)" in text
    assert new.run(f'SELECT "Mail" FROM {ks}_2.people WHERE id = 1') == [("a@example.com",)]


@pytest.mark.parametrize(
    ("existing", "cause"),
    [
        (["CREATE TABLE t (k int, c int, u frozen<u>, l list<int>, PRIMARY KEY (k, c))"], "t.v is missing"),
        (["ALTER TABLE t ADD v int"], "t.v is int on the target, which cannot hold"),
        (["ALTER TABLE t ADD v bigint STATIC"], "static on one side"),
        (["CREATE TABLE t (k int PRIMARY KEY, c int, v bigint, u frozen<u>, l list<int>)"], "primary key"),
        (
            ["CREATE TABLE t (k int, c int, v bigint, u frozen<u>, l frozen<list<int>>, PRIMARY KEY (k, c))"],
            "t.l is frozen",
        ),
        (["DROP TYPE u", "CREATE TYPE u (b int, a int)"], "(b int, a int) on the target, which cannot hold"),
    ],
    ids=range(6),
)
def test_a_target_that_would_lose_values_is_refused(old, new, ks, ferry, existing, cause):
    kind = "CREATE TYPE u (a int, b int)"
    url = old.create(
        ks,
        kind,
        "CREATE TABLE t (k int, c int, v bigint, u frozen<u>, l list<int>, PRIMARY KEY (k, c))",
        "CREATE TABLE other (k int PRIMARY KEY)",
    )
    if existing[0].startswith("ALTER"):
        existing = ["CREATE TABLE t (k int, c int, u frozen<u>, l list<int>, PRIMARY KEY (k, c))", *existing]
    new.create(ks, kind, *existing)
    before = describe(new, ks)
    assert cause in ferry.run("plan", url, new.url, expect=2).stderr
    assert cause in ferry.copy(url, new.url, expect=2).json["error"]
    assert describe(new, ks) == before


def test_a_target_with_wider_columns_takes_the_values(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (k int, c tinyint, a smallint, f float, s ascii, PRIMARY KEY (k, c))",
        "INSERT INTO t (k, c, a, s) VALUES (-1, -128, -300, 'x')",
        "UPDATE t SET f = 0.5 WHERE k = -1 AND c = -128",
    )
    new.create(
        ks,
        "CREATE TABLE t (k bigint, c varint, extra int, s text, f double, a int, PRIMARY KEY (k, c)) "
        "WITH CLUSTERING ORDER BY (c DESC)",
    )
    ferry.copy(url, new.url)
    assert new.run(f"SELECT a, f, s, extra FROM {ks}.t WHERE k = -1 AND c = -128") == [(-300, 0.5, "x", None)]


def test_a_replication_that_the_target_cannot_serve_is_refused(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (k int PRIMARY KEY, v int)",
        replication="'class': 'SimpleStrategy', 'replication_factor': 3",
    )
    assert "1 of the 2 replicas that LOCAL_QUORUM needs" in ferry.copy(url, new.url, expect=2).json["error"]


def test_plan_shows_the_work_and_writes_nothing(old, new, ks, ferry):
    url = old.create(ks, *SHOP)
    out = ferry.run("plan", url, new.url).stdout
    for part in (
        "CREATE TABLE",
        "id = 1, age = 30, email = 'a@example.com'",
        "Estimated time",
        "Estimated disk space",
        "Checks passed",
    ):
        assert part in out
    people = ferry.run("plan", f"{url}/people", new.url, "--json", "--rate", "0.1").json
    assert (people["tables"][0]["estimated_rows"], people["estimated_seconds"]) == (1, 10)
    assert not new.has_keyspace(ks)
    assert not list(ferry.folder.iterdir())


def test_a_keyspace_that_differs_in_case_is_another_one(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, v int)"
    new.create(ks, table)
    url = old.create(f'"{ks.upper()}"', table, "INSERT INTO t (k, v) VALUES (1, 1)")
    for target in (new.url, f'{new.url}/"{ks.upper()}"'):
        ferry.copy(url, target)
        assert (new.count(f"{ks}.t"), new.count(f'"{ks.upper()}".t')) == (0, 1)


def test_what_only_shares_a_name_is_not_taken_for_the_same(old, new, ks, ferry):
    view = "CREATE MATERIALIZED VIEW v AS SELECT * FROM t WHERE k IS NOT NULL AND {0} IS NOT NULL PRIMARY KEY ({0}, k)"
    url = old.create(
        ks, "CREATE TABLE t (k int PRIMARY KEY, a int, b int)", "CREATE INDEX i ON t (a)", view.format("a")
    )
    new.create(ks, "CREATE TABLE t (k int PRIMARY KEY, a bigint, b int)", "CREATE INDEX i ON t (b)", view.format("b"))
    assert len(ferry.run("schema", url, new.url, "--diff", "--json", expect=4).json["differences"]) == 3
    assert ferry.copy(url, new.url, expect=2).json["error"].count("something else under the name") == 2
    assert "not created: index i, view v" in ferry.copy(url, new.url, "--without", "i,v").stderr


def test_a_source_with_too_few_nodes_for_its_quorum_says_so(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (k int PRIMARY KEY, v int)",
        replication="'class': 'SimpleStrategy', 'replication_factor': 3",
    )
    new.create(ks)
    assert "--source-consistency" in ferry.run("plan", url, new.url, expect=2).stderr
    ferry.copy(url, new.url, "--source-consistency", "one")
