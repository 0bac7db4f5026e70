"""Stop it anywhere, and the same command finishes the job."""

import random
import signal
from decimal import Decimal
from uuid import UUID

import pytest

from support.database import assert_same, new_keyspace

ROWS = 6000
SOURCE = new_keyspace()


@pytest.fixture(scope="module")
def url(old):
    address = old.create(
        SOURCE,
        "CREATE TABLE t (k int, a int, b text, s int STATIC, v int, PRIMARY KEY (k, a, b)) "
        "WITH CLUSTERING ORDER BY (a DESC, b ASC)",
    )
    old.fill(
        f"INSERT INTO {SOURCE}.t (k, a, b, s, v) VALUES (?, ?, ?, 1, ?)",
        [(i % 5, i % 61, str(i), i) for i in range(ROWS)],
    )
    return address


def assert_complete(result, old, new, ks):
    assert result.counts() == (ROWS, 0, 0)
    assert new.cells(ks, "t") == old.cells(SOURCE, "t")


def test_ctrl_c_drains_and_exits_5(url, old, new, ks, ferry):
    process = ferry.start_copy(url, f"{new.url}/{ks}", until=1000)
    process.send_signal(signal.SIGINT)
    stopped = ferry.finish(process, expect=5)
    assert stopped.json["status"] == "unfinished"
    assert 1000 <= stopped.counts()[0] == new.count(f"{ks}.t") < ROWS
    resumed = ferry.copy(url, f"{new.url}/{ks}", "--parallel", 3, "--memory", "200MiB", "--source-protocol", 4)
    assert f"after {stopped.counts()[0]:,} rows" in resumed.stderr
    assert_complete(resumed, old, new, ks)


def test_killed_again_and_again(old, new, ks, ferry):
    address = old.create(ks, "CREATE TABLE t (k int, c int, l list<int>, s list<int> STATIC, PRIMARY KEY (k, c))")
    old.fill(f"INSERT INTO {ks}.t (k, c, l, s) VALUES (?, ?, [1, 2, 1], [4, 4])", [(i % 40, i) for i in range(4000)])
    for rows in (300, 1000, 1700):
        process = ferry.start_copy(address, new.url, until=rows, rate=600)
        process.kill()
        process.wait()
    assert ferry.copy(address, new.url).counts() == (4000, 0, 0)
    assert assert_same(old, new, ks, "t") == 4000


def test_a_second_process_is_refused(url, old, new, ks, ferry):
    first = ferry.start_copy(url, f"{new.url}/{ks}", until=1)
    assert "already running" in ferry.copy(url, f"{new.url}/{ks}", expect=2).json["error"]
    assert_complete(ferry.finish(first), old, new, ks)


@pytest.mark.parametrize("change", ["DROP KEYSPACE", "DROP TABLE", "recreate", "TRUNCATE"])
def test_a_resume_notices_that_the_target_lost_its_rows(url, old, new, ks, ferry, change):
    process = ferry.start_copy(url, f"{new.url}/{ks}", until=1000)
    process.terminate()
    ferry.finish(process, expect=5)
    new.run(
        f"DROP KEYSPACE {ks}" if change == "DROP KEYSPACE" else f"{change.replace('recreate', 'DROP TABLE')} {ks}.t"
    )
    if change == "recreate":
        ferry.run("schema", url, f"{new.url}/{ks}", "--apply")
    if change in ("recreate", "TRUNCATE"):  # The application's writes keep it from being empty.
        new.run(f"INSERT INTO {ks}.t (k, a, b, v) VALUES (0, 0, '0', 9) USING TIMESTAMP 1")
    result = ferry.copy(url, f"{new.url}/{ks}")
    assert "copied from the start" in result.stderr
    assert_complete(result, old, new, ks)


def test_a_truncation_during_the_copy_is_not_called_complete(url, old, new, ks, ferry):
    process = ferry.start_copy(url, f"{new.url}/{ks}", until=500, rate=1500)
    new.run(f"TRUNCATE {ks}.t")
    assert "truncated" in ferry.finish(process, expect=5).json["error"]
    assert_complete(ferry.copy(url, f"{new.url}/{ks}"), old, new, ks)


def test_a_column_added_during_the_copy_is_not_lost(old, new, ks, ferry):
    address = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v int)")
    old.fill(f"INSERT INTO {ks}.t (k, v) VALUES (?, 1)", [(k,) for k in range(2000)])
    process = ferry.start_copy(address, new.url, until=100, rate=500)
    old.run(f"ALTER TABLE {ks}.t ADD w int")
    assert "altered" in ferry.finish(process, expect=5).json["error"]
    assert "t.w is missing" in ferry.copy(address, new.url, expect=2).json["error"]


def test_a_finished_job_copies_again(old, new, ks, ferry):
    address = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v int)", "INSERT INTO t (k, v) VALUES (1, 1)")
    ferry.copy(address, new.url)
    old.run("UPDATE t SET v = 2 WHERE k IN (1, 2)")
    assert ferry.copy(address, new.url).counts() == (2, 0, 0)
    assert_same(old, new, ks, "t")


def test_a_name_stays_with_its_job(url, old, new, ks, ferry):
    process = ferry.start_copy(url, f"{new.url}/{ks}", "--job", "one", "--where", "v > 5", until=1)
    process.terminate()
    ferry.finish(process, expect=5)
    assert "--restart" in ferry.copy(url, f"{new.url}/{ks}", "--job", "one", expect=2).json["error"]
    (ferry.folder / ".cqlferry/one/checkpoint.json").write_text("{")
    assert "damaged" in ferry.copy(url, f"{new.url}/{ks}", "--job", "one", expect=2).json["error"]
    assert_complete(ferry.copy(url, f"{new.url}/{ks}", "--job", "one", "--restart"), old, new, ks)


CLUSTERING = {
    "text": lambda r: r.choice(["", "é", "a", "😀"]) + "".join(r.choices("ab\x00z", k=r.randrange(4))),
    "double": lambda r: r.choice([-0.0, 0.0, float("nan"), float("inf"), r.uniform(-9, 9)]),
    "varint": lambda r: r.randrange(-(2 ** r.randrange(1, 90)), 2 ** r.randrange(1, 90)),
    "decimal": lambda r: Decimal(r.randrange(-999, 999)).scaleb(r.randrange(-5, 5)),
    "uuid": lambda r: UUID(int=r.getrandbits(128), version=r.choice([1, 4])),
    "timeuuid": lambda r: UUID(int=r.getrandbits(2) << 96 | r.getrandbits(64), version=1),
    "tuple<int, text>": lambda r: (r.randrange(-3, 3), r.choice([None, "", "a", "b"])),
    "frozen<list<int>>": lambda r: [r.randrange(-2, 2) for _ in range(r.randrange(4))],
    "inet": lambda r: r.choice([f"{r.randrange(256)}.0.0.1", f"{r.randrange(65536):x}::1"]),
}


@pytest.mark.parametrize("source", ["old", "v311"], indirect=True)
@pytest.mark.parametrize("where", [[], ["--where", "n >= 0"]], ids=["sliced", "passed over"])
def test_entering_a_partition_in_the_middle_for_each_order(source, new, ks, ferry, where):
    """With a filter on the clustering key, the rows that are done are told apart by our own ordering."""
    address = source.create(ks)
    rng = random.Random(1)
    for i, (kind, value) in enumerate(CLUSTERING.items()):
        order = "DESC" if i % 2 else "ASC"
        source.run(
            f"CREATE TABLE t{i} (k int, n int, c {kind}, v int, PRIMARY KEY (k, n, c)) "
            f"WITH CLUSTERING ORDER BY (n ASC, c {order})"
        )
        source.fill(f"INSERT INTO {ks}.t{i} (k, n, c, v) VALUES (1, 0, ?, 1)", [(value(rng),) for _ in range(400)])
    ferry.run("schema", address, new.url, "--apply")
    for rows in (300, 900):
        process = ferry.start_copy(address, new.url, *where, "--parallel", len(CLUSTERING), until=rows, rate=500)
        process.terminate()
        ferry.finish(process, expect=5)
    result = ferry.copy(address, new.url, *where)
    for i in range(len(CLUSTERING)):
        assert result.counts(f"t{i}") == (assert_same(source, new, ks, f"t{i}"), 0, 0)


def test_a_job_can_be_resumed_through_other_hosts(url, old, new, ks, ferry):
    process = ferry.start_copy(url, f"{new.url}/{ks}", until=1000)
    process.terminate()
    name = ferry.finish(process, expect=5).json["job"]
    elsewhere = f"{new.url},127.0.0.1:1/{ks}"
    assert f"--job {name} would resume it" in ferry.copy(url, elsewhere).stderr
    assert "resuming" in ferry.copy(url, elsewhere, "--job", name).stderr
