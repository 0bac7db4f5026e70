"""Verify finds every difference, and nothing else."""

import json
import signal
import threading
import time

import pytest
from test_values import NESTED, SCALARS, create_all_types

from support.database import assert_same

PLAIN = "CREATE TABLE t (k int PRIMARY KEY, a text, b int)"
WIDE = "CREATE TABLE t (k int, c int, d int, s text static, v int, PRIMARY KEY (k, c, d))"
DESCENDING = WIDE + " WITH CLUSTERING ORDER BY (c DESC, d ASC)"


def plain(database, ks, rows):
    url = database.create(ks, PLAIN)
    database.fill(f"INSERT INTO {ks}.t (k, a, b) VALUES (?, 'a', 1) USING TIMESTAMP 100", [(k,) for k in range(rows)])
    return url


def wide(database, ks, partitions, rows, table=DESCENDING):
    url = database.create(ks, table)
    keys = [(k, c // 3, c % 3) for k in range(partitions) for c in range(rows)]
    database.fill(f"INSERT INTO {ks}.t (k, c, d, s, v) VALUES (?, ?, ?, 's', 1) USING TIMESTAMP 100", keys)
    return url


def places(result):
    return sorted((line["key"], line["difference"], line["column"] or "") for line in result.report())


@pytest.mark.parametrize(
    ("source", "target"), [("old", "new"), ("v41", "new"), ("old", "v41"), ("v311", "new")], indirect=True
)
def test_every_type_is_equal_after_a_copy_and_each_change_is_found(source, target, ks, ferry):
    types = SCALARS | NESTED
    url = create_all_types(source, ks, types)
    result = ferry.copy(url, target.url, "--verify", "--unreadable-ttl", "row")
    assert result.counts() == (6, 0, 0)
    assert result.findings() == {"matching": 6}
    assert result.table()["report_file"] is None

    target.run(f"UPDATE {ks}.t SET {', '.join(f'c{i} = null' for i in range(len(types)))} WHERE k = 0")
    result = ferry.verify(url, target.url, expect=4)
    assert result.findings() == {"matching": 5, "different": 1}
    assert places(result) == sorted(("k = 0", "different", f"c{i}") for i in range(len(types)))


def test_missing_extra_different_and_retimed(old, new, ks, ferry):
    url = plain(old, ks, 20_000)
    ferry.copy(url, new.url)
    new.run(
        f"DELETE FROM {ks}.t WHERE k = 1",
        f"INSERT INTO {ks}.t (k, a) VALUES (-2, 'it''s \"x\"\n') USING TIMESTAMP 7",
        f"UPDATE {ks}.t USING TIMESTAMP 200 SET a = '' WHERE k = 3",
        f"UPDATE {ks}.t USING TIMESTAMP 200 AND TTL 9000 SET b = 1 WHERE k = 4",
        f"UPDATE {ks}.t USING TIMESTAMP 200 SET b = 1 WHERE k = 5",
    )
    result = ferry.verify(url, new.url, expect=4)
    assert result.json["status"] == "differences"
    assert result.findings() == {"matching": 19_997, "missing": 1, "extra": 1, "different": 2, "retimed": 1}
    lines = {line["key"]: line for line in result.report()}
    assert len(lines) == 4
    assert (lines["k = 1"]["source"], lines["k = 1"]["target"]) == ({"a": "'a'", "b": "1"}, None)
    assert (lines["k = -2"]["source"], lines["k = -2"]["target"]) == (None, {"a": "'it''s \"x\"\n'"})
    assert lines["k = 3"] == {
        "version": 1,
        "table": f"{ks}.t",
        "key": "k = 3",
        "difference": "different",
        "column": "a",
        "element": None,
        "source": "'a'",
        "source_write_time": 100,
        "source_expires": None,
        "target": "''",
        "target_write_time": 200,
        "target_expires": None,
    }
    assert lines["k = 4"]["target_expires"] == pytest.approx(time.time() + 9000, abs=300)

    text = ferry.run("verify", url, new.url, expect=4).stdout
    assert "Differences found" in text
    assert result.table()["report_file"] in text
    counted = ferry.verify(url, new.url, "--count", expect=4)
    assert counted.findings() == {"matching": 19_999, "missing": 1, "extra": 1}
    assert (counted.table()["source_rows"], counted.table()["target_rows"]) == (20_000, 20_000)
    assert len(result.report()) == 4


def test_elements_fields_order_and_expiry(old, new, ks, ferry):
    columns = "l list<int>, s set<int>, m map<text, int>, u pair, v int"
    url = old.create(ks, "CREATE TYPE pair (x int, y int)", f"CREATE TABLE t (k int PRIMARY KEY, {columns})")
    values = "[1, 2, 2], {1, 2}, {'a': 1, 'b': 2}, {x: 1, y: 2}, 1"
    insert = f"INSERT INTO {ks}.t (k, l, s, m, u, v) VALUES (?, {values}) USING TIMESTAMP 100 AND TTL 9000"
    old.fill(insert, [(k,) for k in range(10)])
    old.run(f"INSERT INTO {ks}.t (k) VALUES (10)", f"INSERT INTO {ks}.t (k) VALUES (11) USING TTL 9000")
    ferry.copy(url, new.url, "--unreadable-ttl", "never")
    changes = [
        (9000, "l = [2, 1, 2]"),
        (9000, "l = l + [1]"),
        (9000, "s = s - {2}"),
        (9000, "m['b'] = 3"),
        (9000, "u.y = null"),
        (0, "m['a'] = 1"),
        (20_000, "v = 1"),
    ]
    for k, (ttl, change) in enumerate(changes):
        new.run(f"UPDATE {ks}.t USING TTL {ttl} SET {change} WHERE k = {k}")
    result = ferry.verify(url, new.url, expect=4)
    assert result.findings() == {"matching": 4, "different": 8}
    found = {(line["key"], line["column"]): line for line in result.report()}
    for k, (_, change) in enumerate(changes):
        assert (f"k = {k}", change[0]) in found
    assert [found["k = 0", "l"][side] for side in ("source", "target")] == ["[1, 2, 2]", "[2, 1, 2]"]
    assert [found["k = 3", "m"][field] for field in ("element", "target")] == ["'b'", "{'a': 1, 'b': 3}"]
    assert [found["k = 11", None][f"{side}_expires"] for side in ("source", "target")] == ["unknown", None]


def test_values_that_the_server_takes_for_equal(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, s set<frozen<u>>, d set<decimal>, f frozen<u>, v int)"
    url = old.create(ks, "CREATE TYPE u (a int)", table)
    new.create(ks, "CREATE TYPE u (a int, b int)", table)
    for database, time_, decimal, more in ((old, 100, "1.0", ""), (new, 105, "1.00", ", b: 6")):
        database.run(
            f"UPDATE t USING TIMESTAMP {time_} SET s = s + {{{{a: 1}}}}, f = {{a: 1}} WHERE k = 0",
            f"UPDATE t USING TIMESTAMP 100 SET d = d + {{{decimal}}} WHERE k = 1",
            f"UPDATE t USING TIMESTAMP 100 SET f = {{a: 1{more}}} WHERE k = 2",
            "UPDATE t USING TIMESTAMP 200 SET v = 1 WHERE k IN (0, 1, 2)",
        )
    result = ferry.verify(url, new.url, "--repair")
    assert places(result) == [("k = 1", "different", "d"), ("k = 2", "different", "f")]
    rows = new.run(f"SELECT toJson(s), toJson(d), f.b FROM {ks}.t WHERE k IN (0, 1, 2)")
    assert rows == [('[{"a": 1, "b": null}]', "null", None), ("null", "[1.0]", None), ("null", "null", None)]


def test_an_index_that_lacks_a_row_is_not_asked(old, new, ks, ferry):
    table = "CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))"
    insert = "INSERT INTO t (k, c, v) VALUES (1, blobAsInt(0x), {}) USING TIMESTAMP {}"
    url = old.create(ks, table, "CREATE INDEX ON t (c) USING 'sai'", insert.format(1, 200))
    new.create(ks, table, insert.format(2, 100))
    assert ferry.verify(url, new.url, "--delete-extra").findings() == {"different": 1, "repaired": 1}
    assert assert_same(old, new, ks, "t") == 1


@pytest.mark.parametrize(
    ("ours", "theirs", "value"),
    [("ascii", "text", "'é'"), ("timeuuid", "uuid", "f47ac10b-58cc-4372-a567-0e02b2c3d479")],
)
def test_an_extra_key_that_the_source_could_not_hold(old, new, ks, ferry, ours, theirs, value):
    table = "CREATE TABLE t (k int, c {}, v int, PRIMARY KEY (k, c))"
    url = old.create(ks, table.format(ours))
    new.create(ks, table.format(theirs), f"INSERT INTO t (k, c, v) VALUES (1, {value}, 1) USING TIMESTAMP 1")
    assert ferry.verify(url, new.url, expect=4).findings() == {"extra": 1}


def test_a_guessed_expiry_still_differs_from_none(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY) WITH default_time_to_live = 9000"
    url = old.create(ks, table, "INSERT INTO t (k) VALUES (1)", "INSERT INTO t (k) VALUES (2)")
    ferry.copy(url, new.url, "--unreadable-ttl", "row")
    new.run(f"INSERT INTO {ks}.t (k) VALUES (2) USING TTL 0")
    assert places(ferry.verify(url, new.url, "--unreadable-ttl", "row", expect=4)) == [("k = 2", "different", "")]


def test_it_gets_around_too_many_tombstones(old, new, ks, ferry):
    url = wide(old, ks, 1, 30, WIDE)
    old.run(f"INSERT INTO {ks}.t (k, c, d, v) VALUES (0, 500000, 0, 1) USING TIMESTAMP 100")
    ferry.copy(url, new.url)
    rows = ", ".join(map(str, range(1000)))
    new.run(*(f"DELETE FROM {ks}.t WHERE k = 0 AND c = {c} AND d IN ({rows})" for c in range(100, 210)))
    new.run(f"UPDATE {ks}.t USING TIMESTAMP 200 SET s = 'x', v = 2 WHERE k = 0 AND c IN (0, 500000) AND d = 0")
    assert ferry.verify(url, new.url, expect=4).findings() == {"matching": 29, "different": 3}


def test_statics_and_wide_partitions(old, new, ks, ferry):
    url = wide(old, ks, 5, 3000)
    old.run(f"INSERT INTO {ks}.t (k, s) VALUES (9, 'alone')")
    assert ferry.copy(url, new.url, "--verify").findings() == {"matching": 15_001}
    new.run(
        f"DELETE FROM {ks}.t WHERE k = 0",
        f"DELETE s FROM {ks}.t WHERE k = 1",
        f"DELETE FROM {ks}.t WHERE k = 2 AND c = 500",
        f"UPDATE {ks}.t SET v = 2 WHERE k = 3 AND c = 999 AND d = 2",
        f"UPDATE {ks}.t SET v = 2 WHERE k = 3 AND c = 1000 AND d = 0",
        f"UPDATE {ks}.t SET s = 'other' WHERE k = 9",
    )
    result = ferry.verify(url, new.url, "--memory", "64MiB", expect=4)
    assert result.findings() == {"matching": 11_996, "missing": 3003, "extra": 1, "different": 3}
    assert [place for place in places(result) if place[1] != "missing"] == [
        ("k = 1", "different", "s"),
        ("k = 3 AND c = 1000 AND d = 0", "extra", ""),
        ("k = 3 AND c = 999 AND d = 2", "different", "v"),
        ("k = 9", "different", "s"),
    ]


def test_renames_drops_filters_and_tokens(old, new, ks, ferry):
    url = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, a int, b int, c int)")
    old.fill(f"INSERT INTO {ks}.t (k, a, b, c) VALUES (?, ?, ?, 0)", [(k, k % 2, k % 5) for k in range(1000)])
    job = (f"{url}/t", f"{new.url}/{ks}/u", "--rename", "a=z,k=id", "--drop", "b", "--where", "a = 1 AND b = 0")
    assert ferry.copy(*job, "--verify").findings() == {"matching": 100}
    new.run(
        f"UPDATE {ks}.u SET z = 0 WHERE id = 5",  # which takes it out of the filter
        f"INSERT INTO {ks}.u (id, z, c) VALUES (-1, 1, 0)",
        f"INSERT INTO {ks}.u (id, z, c) VALUES (-2, 0, 0)",
    )
    assert places(ferry.verify(*job, expect=4)) == [("id = -1", "extra", ""), ("id = 5", "different", "z")]
    assert "dropped column" in ferry.verify(*job, "--delete-extra", expect=2).json["error"]
    ((token,),) = old.run(f"SELECT token(k) FROM {ks}.t WHERE k = 5")
    assert ferry.verify(*job, f"--tokens={token - 1}:{token}", expect=4).findings() == {"different": 1}


@pytest.mark.parametrize("theirs", [WIDE, DESCENDING.replace("k int", "k bigint").replace("v int", "v varint")])
def test_a_source_in_another_order_is_sorted(old, new, ks, ferry, theirs):
    url = wide(old, ks, 50, 120)
    new.create(ks, theirs)
    assert ferry.copy(url, new.url, "--verify").findings() == {"matching": 6000}
    stranger = 2**40 if "bigint" in theirs else 77
    new.run(
        f"UPDATE {ks}.t USING TIMESTAMP 101 SET v = 2 WHERE k = 3 AND c = 9 AND d = 2",
        f"DELETE FROM {ks}.t USING TIMESTAMP 100 WHERE k = 4 AND c = 1",
        f"UPDATE {ks}.t USING TIMESTAMP 100 SET v = 2 WHERE k = {stranger} AND c = 0 AND d = 0",
    )
    process = ferry.start("verify", url, new.url, "--rate", 2000)
    ferry.wait_for(process, 1000, checkpoint="verify.sort.json")
    process.kill()
    process.wait()
    result = ferry.verify(url, new.url, "--memory", "64MiB", expect=4)
    assert "sorted" in result.stderr
    assert result.findings() == {"matching": 5996, "missing": 3, "extra": 1, "different": 1}
    assert not list(ferry.folder.glob(".cqlferry/*/*sort*"))
    assert ferry.verify(url, new.url, "--overwrite-newer", "--delete-extra").findings()["repaired"] == 5
    assert new.run(f"SELECT count(*), sum(v) FROM {ks}.t") == [(6000, 6000)]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_it_resumes_and_counts_each_row_once(old, new, ks, ferry, how):
    url = wide(old, ks, 4, 2400)
    ferry.copy(url, new.url)
    wrong = [(k, c) for k in range(4) for c in range(0, 800, 40)]
    new.fill(f"UPDATE {ks}.t USING TIMESTAMP 200 SET v = 2 WHERE k = ? AND c = ? AND d = 1", wrong)
    for rows in (1500, 4000):
        process = ferry.start("verify", url, new.url, "--rate", 1000)
        ferry.wait_for(process, rows, checkpoint="verify.json", count="matching")
        process.send_signal(how)
        ferry.finish(process, expect=5 if how == signal.SIGINT else -how)
    result = ferry.verify(url, new.url, expect=4)
    assert "resuming" in result.stderr
    assert result.findings() == {"matching": 9520, "different": 80}
    assert places(result) == sorted((f"k = {k} AND c = {c} AND d = 1", "different", "v") for k, c in wrong)


def test_live_writes_raise_no_alarm_and_hide_no_wrong_cell(old, new, ks, ferry):
    url = plain(old, ks, 3000)
    ferry.copy(url, new.url)
    new.run(f"UPDATE {ks}.t USING TIMESTAMP 200 SET a = 'wrong' WHERE k = 0")
    done = threading.Event()

    def write(number):
        """Each write reaches the target late. Row 0 is busy all the time."""
        for turn in range(10**9):
            k = number + 8 * (turn % 100)
            statement = [
                f"UPDATE {ks}.t SET b = {turn} WHERE k = {k if number else 0}",
                f"DELETE FROM {ks}.t WHERE k = {1000 + k}",
                f"INSERT INTO {ks}.t (k, b) VALUES ({1000 + k - 8}, {turn}) USING TTL 2",
            ][turn % 3 if number else 0]
            old.run(statement)
            time.sleep(0.3)
            new.run(statement)
            if done.is_set():
                return

    writers = [threading.Thread(target=write, args=(number,)) for number in range(8)]
    for writer in writers:
        writer.start()
    try:
        result = ferry.verify(url, new.url, "--rate", 1000, expect=4)
    finally:
        done.set()
        for writer in writers:
            writer.join()
    assert places(result) == [("k = 0", "different", "a")]


def test_a_sample_gives_a_bound(old, new, ks, ferry):
    url = plain(old, ks, 10_000)
    ferry.copy(url, new.url)
    table = ferry.verify(url, new.url, "--sample", "10%").table()
    assert 700 < table["matching"] == table["sample"]["partitions"] < 1300
    assert table["sample"]["upper_bound"] == pytest.approx(1 - 0.05 ** (1 / table["matching"]))
    new.fill(f"UPDATE {ks}.t USING TIMESTAMP 200 SET b = 2 WHERE k = ?", [(k,) for k in range(2000)])
    table = ferry.verify(url, new.url, "--sample", "10%", expect=4).table()
    assert table["different"] == table["sample"]["differing_partitions"]
    assert 0.15 < table["sample"]["upper_bound"] < 0.3
    assert "95% confidence" in ferry.run("verify", url, new.url, "--sample", "1%", expect=4).stdout


def test_key_shows_one_partition(old, new, ks, ferry):
    url = old.create(
        ks,
        "CREATE TABLE t (a text, b int, c int, m map<int, text>, v int, PRIMARY KEY ((a, b), c))",
        "CREATE TABLE u (k text PRIMARY KEY)",
        "INSERT INTO t (a, b, c, m, v) VALUES ('x, y', 1, 1, {1: 'p'}, 5) USING TIMESTAMP 100 AND TTL 9000",
        "INSERT INTO t (a, b, c, v) VALUES ('x, y', 1, 2, 6) USING TIMESTAMP 100",
        "INSERT INTO t (a, b, c, v) VALUES ('z', 1, 2, 7)",
        "INSERT INTO u (k) VALUES ('o''b, c')",
    )
    ferry.copy(url, new.url, "--rename", "b=n")
    new.run(f"UPDATE {ks}.t USING TIMESTAMP 200 SET v = 9 WHERE a = 'x, y' AND n = 1 AND c = 2")
    job = (f"{url}/t", new.url, "--rename", "b=n")
    for key in ("'x, y', 1", "a = 'x, y' AND b = 1", "N=1 and a='x, y'"):
        same, other = ferry.verify(*job, "--key", key, expect=4).table()["rows"]
        assert (same["difference"], other["difference"], other["columns"]) == (None, "different", ["v"])
        assert other["target"] == [{"column": "v", "element": None, "value": "9", "write_time": 200, "expires": None}]
        assert same["source"][0]["expires"] == pytest.approx(time.time() + 9000, abs=300)
    text = ferry.run("verify", *job, "--key", "'x, y',1", expect=4).stdout
    assert "* target  v = 9  written 200\n" in text
    assert "m[1] = 'p'  written 100  expires 20" in text
    assert ferry.verify(*job, "--key", "z,1").findings() == {"matching": 1}
    assert ferry.verify(f"{url}/u", new.url, "--key", "o'b, c").findings() == {"matching": 1}
    assert "Neither side" in ferry.run("verify", *job, "--key", "q,1").stdout
    assert "whole partition key" in ferry.verify(*job, "--key", "a = 'z'", expect=2).json["error"]
    assert "one table" in ferry.verify(url, new.url, "--key", "z", expect=2).json["error"]


def test_it_creates_nothing_and_refuses_what_makes_no_sense(old, new, ks, ferry):
    url = plain(old, ks, 1)
    assert f"no table {ks}.t" in ferry.verify(url, new.url, "--repair", expect=2).json["error"]
    assert not new.has_keyspace(ks)
    assert "needs --verify" in ferry.copy(url, new.url, "--repair", expect=2).json["error"]
    for flags in (["--count", "--repair"], ["--key", "1", "--delete-extra"], ["--sample", "5"], ["--sample", "0%"]):
        assert flags[0] in ferry.verify(url, new.url, *flags, expect=2).json["error"]

    (ferry.folder / "job.yaml").write_text(json.dumps({"source": url, "target": new.url, "delete-extra": False}))
    ferry.copy("job.yaml")
    new.run(f"INSERT INTO {ks}.t (k, b) VALUES (5, 5) USING TIMESTAMP 1")
    assert ferry.verify("job.yaml", expect=4).findings() == {"matching": 1, "extra": 1}
    (ferry.folder / "job.yaml").write_text(json.dumps({"source": url, "target": new.url, "delete-extra": True}))
    ferry.copy("job.yaml")
    ferry.verify("job.yaml", "--count", expect=4)
    ferry.verify("job.yaml")
    assert assert_same(old, new, ks, "t") == 1
