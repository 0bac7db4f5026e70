"""Slow servers, dying servers, tombstones and bad rows."""

import json
import random
import signal
import time

import pytest

from lab.cassandra import Node
from support.database import assert_same
from support.relay import BATCH, EXECUTE, OVERLOADED, READ_TIMEOUT, WRITE_TIMEOUT, Relay


@pytest.fixture(scope="module")
def strict(databases):
    """A node that gives up on few tombstones, takes only small writes, and may be killed."""
    settings = {
        "tombstone_failure_threshold": 200,
        "tombstone_warn_threshold": 200,
        "max_mutation_size": "1MiB",
    }
    return databases(Node("127.0.10.5", settings=settings))


def simple(database, ks, rows):
    url = database.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v text)")
    database.fill(f"INSERT INTO {ks}.t (k, v) VALUES (?, ?)", [(k, str(k)) for k in range(rows)])
    return url


def test_timeouts_overload_and_cut_connections(old, new, ks, ferry):
    url = simple(old, ks, 8000)
    rng = random.Random(7)

    def handle(request):
        luck = rng.random() if request.opcode in (BATCH, EXECUTE) else 1
        if luck < 0.05:
            request.refuse(WRITE_TIMEOUT if request.opcode == BATCH else READ_TIMEOUT)
        elif luck < 0.1:
            request.refuse(OVERLOADED)
        elif luck < 0.105:
            request.cut()
        else:
            request.forward()

    with Relay(old.address, handle) as source, Relay(new.address, handle) as target:
        result = ferry.copy(url.replace(old.url, source.url), target.url, "--source-protocol=4", "--target-protocol=4")
    assert result.counts() == (8000, 0, 0)
    assert assert_same(old, new, ks, "t") == 8000


def test_rate(old, new, ks, ferry):
    assert ferry.copy(simple(old, ks, 3000), new.url, "--rate", 1000).json["seconds"] > 2.9


def test_a_page_held_too_long_is_read_again(old, new, ks, ferry):
    url = simple(old, ks, 20)
    new.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v text) WITH gc_grace_seconds = 4")
    refusing_until = []

    def handle(request):
        if request.opcode == BATCH and not refusing_until:
            old.run(f"DELETE FROM {ks}.t WHERE k = 3")  # As if the target had had this delete too, and purged it.
            refusing_until.append(time.monotonic() + 4)
        if request.opcode == BATCH and time.monotonic() < refusing_until[0]:
            request.refuse(OVERLOADED)
        else:
            request.forward()

    with Relay(new.address, handle) as relay:
        assert ferry.copy(url, relay.url, "--target-protocol=4").counts() == (19, 0, 0)
    assert assert_same(old, new, ks, "t") == 19


def test_waiting_does_not_lengthen_a_life(old, new, ks, ferry):
    url = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v int)")
    ferry.run("schema", url, new.url, "--apply")
    old.run("INSERT INTO t (k, v) VALUES (1, 1) USING TTL 9000", "INSERT INTO t (k, v) VALUES (2, 1) USING TTL 4")
    until = time.monotonic() + 6

    def handle(request):
        request.refuse(OVERLOADED) if request.opcode == BATCH and time.monotonic() < until else request.forward()

    with Relay(new.address, handle) as relay:
        result = ferry.copy(url, relay.url, "--target-protocol=4")
    assert result.counts() == (1, 0, 1)
    assert "not taking writes: busy" in result.stderr
    assert assert_same(old, new, ks, "t") == 1


@pytest.mark.parametrize("cqlferry_too", [False, True])
def test_target_dies_and_forgets_acknowledged_writes(old, strict, ks, ferry, cqlferry_too):
    url = simple(old, ks, 8000)
    ferry.run("schema", url, strict.url, "--apply")
    strict.nodes[0].nodetool("flush")
    process = ferry.start_copy(url, strict.url, until=2000)
    if cqlferry_too:
        process.kill()
        process.wait()
    strict.nodes[0].stop()
    for segment in (strict.nodes[0].home / "commitlog").iterdir():  # As after a power cut before the log was synced.
        segment.unlink()
    strict.nodes[0].start()
    strict.await_nodes()
    if cqlferry_too:
        strict.run(f"INSERT INTO {ks}.t (k, v) VALUES (0, 'so that it is not empty') USING TIMESTAMP 1")
    result = ferry.copy(url, strict.url) if cqlferry_too else ferry.finish(process)
    assert "copied again" in result.stderr
    assert result.counts() == (8000, 0, 0)
    assert assert_same(old, strict, ks, "t") == 8000


def test_source_restarts_and_is_waited_for(strict, new, ks, ferry):
    url = simple(strict, ks, 8000)
    process = ferry.start_copy(url, new.url, until=1000, rate=1000)
    strict.nodes[0].stop(signal.SIGTERM)
    strict.nodes[0].start()
    strict.await_nodes()
    result = ferry.finish(process)
    assert "the source is not serving reads" in result.stderr
    assert result.counts() == (8000, 0, 0)
    assert assert_same(strict, new, ks, "t") == 8000


def test_patience_ends_with_exit_5(old, new, ks, ferry):
    url = simple(old, ks, 10)
    with Relay(new.address, lambda r: r.refuse(OVERLOADED) if r.opcode == BATCH else r.forward()) as relay:
        assert "gave up" in ferry.copy(url, relay.url, "--target-protocol=4", "--wait", "1s", expect=5).json["error"]


def test_scattered_tombstones_get_smaller_pages(strict, new, ks, ferry):
    url = strict.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v int, a int, b int)")
    strict.fill(f"INSERT INTO {ks}.t (k, v, a, b) VALUES (?, 1, null, null)", [(k,) for k in range(3000)])
    assert ferry.copy(url, new.url).counts() == (3000, 0, 0)
    assert new.count(f"{ks}.t") == 3000


@pytest.mark.parametrize(
    ("key", "order", "value"),
    [
        ("c int", "c ASC", lambda i: (i,)),
        ("a text, c timestamp", "a ASC, c DESC", lambda i: ("queue", 10**12 + i)),
        ("c text", "c DESC", lambda i: (f"ü-{i:05}",)),
    ],
    ids=["int", "two columns", "text"],
)
def test_a_run_of_tombstones_in_one_partition_is_sliced(strict, new, ks, ferry, key, order, value):
    names = [column.split()[0] for column in key.split(", ")]
    url = strict.create(
        ks,
        f"CREATE TABLE t (k int, {key}, v int, PRIMARY KEY (k, {', '.join(names)})) WITH CLUSTERING ORDER BY ({order})",
    )
    live = [(k, *value(i)) for k in range(6) for i in (0, 1, 700, 1500, 1501) if (k, i) not in ((4, 0), (4, 1))]
    strict.fill(
        f"DELETE FROM {ks}.t WHERE k = ? AND {' AND '.join(n + ' = ?' for n in names)}",
        [(k, *value(i)) for k in (2, 4) for i in range(2, 1500) if i != 700],
    )
    strict.fill(f"INSERT INTO {ks}.t (k, {', '.join(names)}, v) VALUES (?, {'?, ' * len(names)}1)", live)
    assert ferry.copy(url, new.url).counts() == (len(live), 0, 0)
    select = new.session.prepare(f"SELECT v FROM {ks}.t WHERE k = ? AND {' AND '.join(n + ' = ?' for n in names)}")
    assert all(new.session.execute(select, row).one() for row in live)


def test_statics_of_a_sliced_partition(strict, new, ks, ferry):
    url = strict.create(ks, "CREATE TABLE t (k int, c int, s list<int> STATIC, v int, PRIMARY KEY (k, c))")
    strict.fill(f"DELETE FROM {ks}.t WHERE k = 1 AND c = ?", [(c,) for c in range(600)])
    strict.fill(f"INSERT INTO {ks}.t (k, c, s, v) VALUES (1, ?, [1, 2], 1)", [(300,), (900,)])
    assert ferry.copy(url, new.url).counts() == (2, 0, 0)
    assert new.run(f"SELECT c, s FROM {ks}.t") == [(300, [1, 2]), (900, [1, 2])]

    strict.run("DELETE FROM t WHERE k = 1 AND c IN (300, 900)")
    assert "the static columns of" in ferry.copy(url, new.url, expect=5).json["error"]


def test_what_cannot_be_read_is_parked_and_named(strict, new, ks, ferry):
    url = strict.create(
        ks, "CREATE TABLE t (k int, c int, v int, s set<int>, PRIMARY KEY (k, c))", "CREATE INDEX ON t (v)"
    )
    strict.fill(f"INSERT INTO {ks}.t (k, c, v) VALUES (?, ?, 1)", [(i // 10, i % 10) for i in range(300)])
    strict.run(f"UPDATE t SET s = s - {set(range(500))} WHERE k = 7 AND c = 4")
    ((token,),) = strict.run("SELECT token(k) FROM t WHERE k = 7 AND c = 0")
    result = ferry.copy(url, new.url, expect=5)
    assert result.counts() == (299, 0, 0)
    (parked,) = result.json["tables"][0]["parked"]
    assert f"token {token}, c = 4" in parked["place"]
    assert "TOMBSTONES" in parked["reason"]

    strict.run("DELETE FROM t WHERE k = 7 AND c = 4", "INSERT INTO t (k, c, v) VALUES (7, 4, 2)")
    assert ferry.copy(url, new.url).counts() == (300, 0, 0)
    assert new.count(f"{ks}.t") == 300


def test_refused_rows_go_to_a_file_and_take_no_others_with_them(old, strict, ks, ferry):
    table = "CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c))"
    url = old.create(ks, table)
    # An index takes no value over 64 KiB.
    strict.create(ks, table, "CREATE INDEX ON t (v)")
    bad = {(1, 17): 70_000, (1, 18): 70_000, (150, 0): 66_000, (151, 0): 2_000_000}
    keys = [(1, c) for c in range(100)] + [(k, 0) for k in range(100, 300)]
    old.fill(
        f"INSERT INTO {ks}.t (k, c, v) VALUES (?, ?, ?) USING TIMESTAMP 5",
        [(*key, "x" * bad.get(key, 1)) for key in keys],
    )
    for limit in ("3", "1%"):
        assert "too many rejected rows" in ferry.copy(url, strict.url, "--max-rejects", limit, expect=1).json["error"]
    result = ferry.copy(url, strict.url, "--max-rejects", 4, expect=3)
    assert result.counts() == (296, 4, 0)
    assert set(strict.run(f"SELECT k, c FROM {ks}.t")) == set(keys) - set(bad)
    rejects = [
        json.loads(line) for line in (ferry.folder / result.json["tables"][0]["rejects_file"]).read_text().splitlines()
    ]
    assert sorted(r["key"] for r in rejects) == sorted(f"k = {k} AND c = {c}" for k, c in bad)
    (reject,) = [r for r in rejects if r["key"] == "k = 150 AND c = 0"]
    assert "Cannot index value" in reject["reason"]
    assert reject["cells"][2] == {
        "column": "v",
        "value": f"'{'x' * 66_000}'",
        "hex": "78" * 66_000,
        "write_time": 5,
        "expires": None,
    }


def test_rows_larger_than_a_request_go_in_several(old, strict, ks, ferry):
    url = old.create(
        ks, "CREATE TABLE t (k text, c int, m map<int, int>, s set<text>, l list<text>, PRIMARY KEY (k, c))"
    )
    old.fill(
        f"UPDATE {ks}.t USING TIMESTAMP ? SET m[?] = 1 WHERE k = ? AND c = ?",
        [(i + 1, i, "k" * 4000, c) for c in range(6) for i in range(50)],
    )
    old.fill(
        f"UPDATE {ks}.t USING TIMESTAMP 7 SET s = s + ?, l = l + ? WHERE k = 'big' AND c = 0",
        [({text}, [text]) for text in (f"{i:020000}" for i in range(150))],
    )
    assert ferry.copy(url, strict.url).counts() == (7, 0, 0)
    assert assert_same(old, strict, ks, "t") == 7


def test_a_row_whose_second_request_always_fails_is_given_up_on(old, new, ks, ferry):
    url = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, a blob, b blob)")
    old.fill(f"UPDATE {ks}.t USING TIMESTAMP 1 SET a = ? WHERE k = 1", [(b"a" * 400_000,)])
    old.fill(f"UPDATE {ks}.t USING TIMESTAMP 2 SET b = ? WHERE k = 1", [(b"b" * 400_000,)])
    with Relay(new.address, lambda r: r.refuse(WRITE_TIMEOUT) if b"bbbbbbbb" in r.body else r.forward()) as relay:
        assert "gave up" in ferry.copy(url, relay.url, "--target-protocol=4", "--wait", "1s", expect=5).json["error"]


def test_a_column_added_while_the_target_is_prepared_is_noticed(old, new, ks, ferry):
    url = simple(old, ks, 1)

    def handle(request):
        if b"CREATE TABLE" in request.body:
            old.run(f"ALTER TABLE {ks}.t ADD x int")
        request.forward()

    with Relay(new.address, handle) as relay:
        assert "altered" in ferry.copy(url, relay.url, "--target-protocol=4", expect=5).json["error"]
