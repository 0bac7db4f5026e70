"""Repair makes the target equal, and leaves what is newer there unless told otherwise."""

import threading
import time

import pytest

from support.database import assert_same

SCHEMA = (
    "CREATE TYPE pair (x int, y int)",
    "CREATE TABLE t (k int, c int, s int static, v text, w int, l list<int>, e set<int>, m map<int, int>, u pair, "
    "PRIMARY KEY (k, c))",
)
ROW = "1, 'b', 1, [1, 2, 2], {1, 2}, {1: 1, 2: 2}, {x: 1, y: 2}"


def insert(database, ks, keys, using="TIMESTAMP 100"):
    statement = f"INSERT INTO {ks}.t (k, c, s, v, w, l, e, m, u) VALUES (?, 0, {ROW}) USING {using}"
    database.fill(statement, [(k,) for k in keys])


def spoil(database, ks, changes, timestamp):
    """Applies each change to a row of its own."""
    for k, change in enumerate(changes):
        statement = change if change.startswith("DELETE") else f"UPDATE {ks}.t USING TIMESTAMP ? SET {change}"
        statement = statement.replace("FROM t", f"FROM {ks}.t USING TIMESTAMP ?")
        database.fill(f"{statement} WHERE k = ?{'' if ' s ' in statement else ' AND c = 0'}", [(timestamp, k)])


CHANGES = [
    "DELETE FROM t",
    "DELETE v FROM t",
    "DELETE s FROM t",
    "v = 'z'",
    "s = 9",
    "l = l + [2]",
    "l = l + [7]",
    "e = e + {3}",
    "e = e - {1}",
    "m = m + {2: 9, 3: 3}",
    "u.x = null",
    "u.y = 9",
]


def test_older_and_missing_rows_get_the_source_s_times(old, new, ks, ferry):
    url = old.create(ks, *SCHEMA)
    new.create(ks, *SCHEMA)
    insert(old, ks, range(3000), "TIMESTAMP 100 AND TTL 9000")
    insert(new, ks, range(1000), "TIMESTAMP 50")
    result = ferry.verify(url, new.url, "--repair")
    assert result.findings() == {"missing": 2000, "different": 2000, "repaired": 4000}
    assert {line["repair"] for line in result.report()} == {"repaired"}
    assert assert_same(old, new, ks, "t") == 3000
    assert ferry.verify(url, new.url).findings() == {"matching": 3000}


def test_it_takes_where_times_tie(old, new, ks, ferry):
    url = old.create(ks, *SCHEMA)
    insert(old, ks, range(20))
    ferry.copy(url, new.url)
    spoil(new, ks, CHANGES, 100)
    new.run(f"UPDATE {ks}.t USING TIMESTAMP 100 AND TTL 9000 SET w = 1 WHERE k = 19 AND c = 0")
    old.run(f"UPDATE {ks}.t USING TIMESTAMP 200 SET l = l + [2, 3] WHERE k = 18 AND c = 0")
    assert ferry.verify(url, new.url, "--repair").findings()["repaired"] == len(CHANGES) + 2
    assert new.values(ks) == old.values(ks)
    assert new.run(f"SELECT max(WRITETIME(v)), max(WRITETIME(w)), max(TTL(w)) FROM {ks}.t") == [(101, 101, None)]


@pytest.mark.parametrize(("source", "target"), [("old", "new"), ("v41", "new"), ("old", "v41")], indirect=True)
def test_what_is_newer_stays_unless_overwritten(source, target, ks, ferry):
    url = source.create(ks, *SCHEMA)
    insert(source, ks, range(20))
    ferry.copy(url, target.url)
    changes = [*CHANGES, "l = l - [1]"]
    spoil(target, ks, changes, int(time.time() * 1e6) + 1000)
    insert(target, ks, [50])
    before = target.values(ks)
    result = ferry.run("verify", url, target.url, "--repair", expect=4)
    assert "with a newer write or deletion on the target" in result.stdout
    assert "--delete-extra" in result.stdout
    assert target.values(ks) == before

    result = ferry.verify(url, target.url, "--overwrite-newer", expect=4)
    assert result.findings()["repaired"] == len(changes)
    assert {line["key"] for line in result.report() if line["repair"] != "repaired"} == {"k = 50", "k = 50 AND c = 0"}
    assert ferry.verify(url, target.url, "--delete-extra").findings()["repaired"] == 1
    assert target.values(ks) == source.values(ks)

    # Forced writes and deletions are dated before the read, so the application's next write wins.
    for database in (source, target):
        database.run(*(f"UPDATE {ks}.t SET v = 'live' WHERE k = {k} AND c = 0" for k in (0, 3, 50)))
    assert target.values(ks) == source.values(ks)


def test_a_write_from_the_future_is_not_overwritten(old, new, ks, ferry):
    url = old.create(ks, *SCHEMA)
    insert(old, ks, range(3))
    ferry.copy(url, new.url)
    spoil(new, ks, ["DELETE FROM t", "v = 'z'"], int((time.time() + 3600) * 1e6))
    result = ferry.verify(url, new.url, "--overwrite-newer", "--delete-extra", expect=4)
    assert (result.table()["repaired"], result.table()["newer"]) == (0, 2)


def test_a_marker_is_repaired_with_its_cells(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, v int)"
    new.create(ks, table, "INSERT INTO t (k, v) VALUES (1, 1) USING TIMESTAMP 200")
    url = old.create(ks, table, "INSERT INTO t (k, v) VALUES (1, 1) USING TIMESTAMP 100 AND TTL 15")
    assert ferry.verify(url, new.url, "--overwrite-newer").findings() == {"different": 1, "repaired": 1}
    while old.count(f"{ks}.t"):
        time.sleep(0.5)
    time.sleep(2)
    assert new.count(f"{ks}.t") == 0


def test_an_expiry_that_is_not_told_is_not_guessed(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY)"
    url = old.create(ks, table, "INSERT INTO t (k) VALUES (1) USING TTL 9000", "INSERT INTO t (k) VALUES (2)")
    new.create(ks, table)
    result = ferry.verify(url, new.url, "--repair", expect=4)
    assert "--unreadable-ttl" in next(line["repair"] for line in result.report() if line["key"] == "k = 1")
    assert new.run(f"SELECT k FROM {ks}.t") == [(2,)]
    assert ferry.verify(url, new.url, "--repair", "--unreadable-ttl", "never").findings()["repaired"] == 1


def test_forced_repair_beside_dual_writes_loses_none(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, v int, w int)"
    url = old.create(ks, table)
    new.create(ks, table)
    old.fill(f"INSERT INTO {ks}.t (k, v, w) VALUES (?, 0, 0) USING TIMESTAMP 100", [(k,) for k in range(600)])
    new.fill(f"INSERT INTO {ks}.t (k, v, w) VALUES (?, -1, -1) USING TIMESTAMP 200", [(k,) for k in range(300, 900)])
    done = threading.Event()

    def write():
        for turn in range(10**9):
            where = f"WHERE k = {turn * 37 % 900}"
            using = f"USING TIMESTAMP {time.time_ns() // 1000}"
            statement = f"UPDATE {ks}.t {using} SET v = {turn}" if turn % 9 else f"DELETE FROM {ks}.t {using}"
            for database in (old, new):
                database.run(f"{statement} {where}")
            if done.wait(0.02):
                return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        ferry.verify(url, new.url, "--overwrite-newer", "--delete-extra", "--rate", 300)
    finally:
        done.set()
        writer.join()
    assert new.values(ks) == old.values(ks)
