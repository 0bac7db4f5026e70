"""Each cell keeps its write time and its moment of expiry."""

import time

import pytest

from support.database import assert_same


def test_each_cell_and_element_keeps_its_times(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TYPE u (a int, b int, c int)",
        "CREATE TABLE t (k int PRIMARY KEY, a int, b int, c int, s set<int>, m map<int, text>, l list<int>, u u)",
        "INSERT INTO t (k, a) VALUES (1, 1) USING TIMESTAMP 100",
        "UPDATE t USING TIMESTAMP 200 "
        "AND TTL 9000 SET b = 2, s = s + {5}, m[2] = 'x', l = l + [1, 2], u.c = 3 WHERE k = 1",
        "UPDATE t USING TIMESTAMP 300 SET c = 3, s = s + {1, 9}, m[1] = 'y', l = l + [1], u.a = 1 WHERE k = 1",
        "UPDATE t USING TIMESTAMP 50 AND TTL 500 SET s = s + {7}, l = [2] + l WHERE k = 1",
        "UPDATE t USING TIMESTAMP 200 AND TTL 9000 SET l = l + [3] WHERE k = 1",
        "INSERT INTO t (k, a) VALUES (2, 1) USING TIMESTAMP -5",
        "INSERT INTO t (k, a) VALUES (3, 1) USING TIMESTAMP 9223372036854775807",
    )
    for _ in range(2):
        assert ferry.copy(url, new.url).counts() == (3, 0, 0)
        assert_same(old, new, ks, "t")
    assert new.run(f"SELECT l, WRITETIME(l), TTL(a) FROM {ks}.t WHERE k = 1") == [
        ([2, 1, 2, 1, 3], [50, 200, 200, 300, 200], None)
    ]


def test_many_columns_and_elements_with_times_of_their_own(old, new, ks, ferry):
    columns = [f"c{i}" for i in range(40)]
    url = old.create(
        ks, f"CREATE TABLE t (k int PRIMARY KEY, s set<int>, l list<int>, {', '.join(c + ' int' for c in columns)})"
    )
    old.run(*(f"UPDATE t USING TIMESTAMP {100 + i // 2} SET {c} = {i} WHERE k = 1" for i, c in enumerate(columns)))
    old.fill(
        f"UPDATE {ks}.t USING TIMESTAMP ? SET s = s + ?, l = l + ? WHERE k = 1",
        [(i, {i}, [i % 7]) for i in range(5000)],
        concurrency=2,  # Writes to one large row starve each other.
    )
    for _ in range(2):
        ferry.copy(url, new.url)
        assert assert_same(old, new, ks, "t") == 1


@pytest.mark.parametrize("protocol", [4, 5])
def test_default_ttls_do_not_apply(old, new, ks, ferry, protocol):
    table = "CREATE TABLE t (k int PRIMARY KEY, v int, s set<int>) WITH default_time_to_live = {}"
    url = old.create(
        ks,
        table.format(8000),
        "INSERT INTO t (k, v, s) VALUES (1, 1, {1}) USING TTL 0",
        "INSERT INTO t (k, v) VALUES (2, 2)",
    )
    new.create(ks, table.format(60))
    ferry.copy(url, new.url, f"--source-protocol={protocol}", f"--target-protocol={protocol}")
    assert assert_same(old, new, ks, "t") == 2
    assert new.run(f"SELECT TTL(v) FROM {ks}.t WHERE k = 1") == [(None,)]


def test_no_ghost_outlives_its_cells(old, new, ks, ferry):
    url = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, a int, b int, s set<int>)")
    ferry.run("schema", url, new.url, "--apply")
    old.run(
        "UPDATE t USING TTL 6 SET a = 1 WHERE k = 1",
        "UPDATE t USING TTL 5 SET b = 1 WHERE k = 1",
        "UPDATE t USING TTL 6 SET s = {1} WHERE k = 2",
        "UPDATE t USING TTL 5 SET a = 1 WHERE k = 3",
        "UPDATE t SET b = 1 WHERE k = 3",
    )
    assert ferry.copy(url, new.url).counts() == (3, 0, 0)
    time.sleep(7)
    assert new.run(f"SELECT k, a, b FROM {ks}.t") == [(3, None, 1)]


def test_what_is_newer_on_the_target_stays(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, a int, b int, s set<int>, f frozen<list<int>>)"
    url = old.create(
        ks,
        table,
        *(f"INSERT INTO t (k, a) VALUES ({k}, 1) USING TIMESTAMP 100" for k in (1, 2, 3)),
        "INSERT INTO t (k) VALUES (4)",
    )
    new.create(
        ks,
        table,
        "UPDATE t USING TIMESTAMP 101 SET a = 2 WHERE k = 1",
        "DELETE FROM t USING TIMESTAMP 101 WHERE k = 2",
        "UPDATE t USING TIMESTAMP 5 SET b = 7, s = s + {7} WHERE k = 3",  # Any tombstone of ours would erase these.
        "DELETE FROM t USING TIMESTAMP 2 WHERE k = 4",
    )
    ferry.copy(url, new.url)
    assert sorted(new.run(f"SELECT k, a, b, s, f FROM {ks}.t")) == [(1, 2, None, None, None), (3, 1, 7, {7}, None)]


def test_write_time_for_rows_with_only_a_key(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY)"
    url = old.create(ks, table, "INSERT INTO t (k) VALUES (1)", "INSERT INTO t (k) VALUES (2)")
    new.create(
        ks,
        table,
        "DELETE FROM t USING TIMESTAMP 1577836799999999 WHERE k = 1",
        "DELETE FROM t USING TIMESTAMP 1577836800000000 WHERE k = 2",
    )
    ferry.copy(url, new.url, "--write-time", "2020-01-01T01:00:00+01:00")
    assert new.run(f"SELECT k FROM {ks}.t") == [(1,)]


@pytest.mark.parametrize("source", ["old", "v41"], indirect=True)
def test_rows_with_only_a_key_that_expire_need_a_choice(source, new, ks, ferry):
    url = source.create(ks, "CREATE TABLE t (k int, c int, PRIMARY KEY (k, c)) WITH default_time_to_live = 8")
    source.fill(f"INSERT INTO {ks}.t (k, c) VALUES (?, ?) USING TTL 0", [(i % 3, i) for i in range(3000)])
    assert ferry.copy(url, new.url).counts() == (3000, 0, 0)

    new.run(f"TRUNCATE {ks}.t")
    source.run("INSERT INTO t (k, c) VALUES (1, 1500) USING TTL 9000")
    refusal = ferry.copy(url, new.url, expect=1).json["error"]
    assert "--unreadable-ttl" in refusal
    assert "k = 1 AND c = 1500" in refusal
    assert ferry.copy(url, new.url, "--unreadable-ttl", "row").counts() == (3001, 0, 0)
    assert new.count(f"{ks}.t") == 3001
    time.sleep(9)
    assert new.count(f"{ks}.t") == 3000
    assert source.count(f"{ks}.t") == 3001  # Looking into the future did the source no harm.


def test_unreadable_collections_that_are_permanent(v41, new, ks, ferry):
    url = v41.create(
        ks,
        "CREATE TYPE u (a int, b int)",
        "CREATE TABLE t (k int, c int, a int, b int, s set<int>, u u, m map<int, int> STATIC, PRIMARY KEY (k, c))",
        "UPDATE t USING TIMESTAMP 700 AND TTL 9000 SET a = 1 WHERE k = 1 AND c = 1",
        "UPDATE t USING TIMESTAMP 500 AND TTL 9000 SET b = 1 WHERE k = 1 AND c = 1",
        "UPDATE t SET s = {1, 2}, u.b = 3, m = {1: 1} WHERE k = 1 AND c = 1",
        "UPDATE t SET s = {3} WHERE k = 2 AND c = 1",
    )
    ferry.copy(url, new.url)
    cells = new.cells(ks, "t")
    one, two = (cells[(1).to_bytes(4), k.to_bytes(4)] for k in (1, 2))
    assert one["s"][1:] == ([500, 500], [None, None])
    assert one["u"][1:] == ([None, 500], [None, None])
    assert one["m"][1:] == two["s"][1:] == ([1], [None])
    assert new.run(f"SELECT * FROM {ks}.t") == v41.run("SELECT * FROM t")


@pytest.mark.parametrize(("choice", "expiring"), [("row", [False, True]), ("never", [False, False])])
def test_unreadable_collections_that_expire_need_a_choice(v41, new, ks, ferry, choice, expiring):
    url = v41.create(
        ks,
        "CREATE TABLE t (k int PRIMARY KEY, a int, s set<int>)",
        "UPDATE t USING TTL 9000 SET a = 1, s = {2} WHERE k = 1",
        "UPDATE t SET s = s + {1} WHERE k = 1",
    )
    refusal = ferry.copy(url, new.url, expect=2).json["error"]
    assert all(word in refusal for word in ("column s", "--unreadable-ttl", "SSTables"))
    assert new.count(f"{ks}.t") == 0
    ferry.copy(url, new.url, "--unreadable-ttl", choice)
    (cells,) = new.cells(ks, "t").values()
    assert cells["s"][2] == [cells["a"][2][0] if expires else None for expires in expiring]


def test_without_protocol_5_the_choice_comes_first(v311, new, ks, ferry):
    url = v311.create(ks, "CREATE TABLE t (k int PRIMARY KEY, s set<int>)", "CREATE TABLE keys (k int PRIMARY KEY)")
    refusal = ferry.copy(url, new.url, expect=2).json["error"]
    assert f"the values of s in {ks}.t" in refusal
    assert f"the rows of {ks}.keys" in refusal
    assert not new.has_keyspace(ks)


def test_a_dropped_column_still_tells_how_long_its_row_lives(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (k int PRIMARY KEY, gone int)",
        "INSERT INTO t (k, gone) VALUES (1, 1) USING TTL 5",
        "INSERT INTO t (k, gone) VALUES (2, 1)",
    )
    assert ferry.copy(url, new.url, "--drop", "gone").counts() == (2, 0, 0)
    time.sleep(6)
    assert new.run(f"SELECT * FROM {ks}.t") == [(2,)]


@pytest.mark.parametrize("source", ["old", "v41"], indirect=True)
def test_a_dropped_collection_keeps_its_row_alive(source, new, ks, ferry):
    url = source.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v int, s set<int>)")
    ferry.run("schema", url, new.url, "--apply", "--drop", "s")
    source.run("UPDATE t SET s = {1} WHERE k = 1", "UPDATE t USING TTL 4 SET v = 1 WHERE k IN (1, 2)")
    assert ferry.copy(url, new.url, "--drop", "s").counts() == (2, 0, 0)
    time.sleep(5)
    assert new.run(f"SELECT * FROM {ks}.t") == [(1, None)]


@pytest.mark.parametrize("where", ["v = 5", "k = 1"])
def test_a_filter_does_not_make_the_permanent_seem_to_expire(v41, new, ks, ferry, where):
    url = v41.create(ks, "CREATE TABLE t (k int, c int, v int, s set<int>, PRIMARY KEY (k, c))")
    v41.fill(f"UPDATE {ks}.t SET s = {{1}} WHERE k = 1 AND c = ?", [(c,) for c in range(500)])
    v41.fill(f"UPDATE {ks}.t USING TTL 9000 SET v = 5 WHERE k = 1 AND c = ?", [(c,) for c in range(500)])
    assert ferry.copy(url, new.url, "--where", where).counts() == (500, 0, 0)
    assert {tuple(row["s"][2]) for row in new.cells(ks, "t").values()} == {(None,)}


def test_an_entry_that_is_being_updated_is_not_taken_for_deleted(v41, new, ks, ferry):
    url = v41.create(
        ks, "CREATE TABLE t (k int PRIMARY KEY, m map<text, int>)", "UPDATE t SET m = {'a': 0, 'b': 0} WHERE k = 1"
    )
    process = ferry.start("copy", url, new.url)
    while process.poll() is None:
        v41.run(f"UPDATE t SET m['a'] = {time.time_ns() % 10**9} WHERE k = 1")
    ferry.finish(process)
    assert list(new.run(f"SELECT m FROM {ks}.t")[0][0]) == ["a", "b"]
