"""A list ends with its elements once, and in order."""

import itertools
import time

import pytest

from support.database import assert_same
from support.relay import BATCH, WRITE_TIMEOUT, Relay

TABLE = "CREATE TABLE t (k int PRIMARY KEY, l list<int>)"


@pytest.mark.parametrize("source", ["old", "v41"], indirect=True)
def test_second_run_and_dual_writes(source, new, ks, ferry):
    url = source.create(ks, TABLE)
    new.create(ks, TABLE)

    def both(statement):
        stamped = statement.replace(" SET", f" USING TIMESTAMP {time.time_ns() // 1000} SET")
        source.run(stamped)
        new.run(stamped)

    source.run("UPDATE t SET l = [1, 2, 1] WHERE k = 1", "UPDATE t SET l = [5] WHERE k = 2")
    both("UPDATE t SET l = l + [3] WHERE k = 1")
    both("UPDATE t SET l = [7, 7] WHERE k = 3")
    # As if it came between the source's read and our write.
    new.run(f"UPDATE t USING TIMESTAMP {time.time_ns() // 1000 + 10**9} SET l = l + [6] WHERE k = 2")
    for _ in range(2):
        ferry.copy(url, new.url)
        assert dict(new.run(f"SELECT k, l FROM {ks}.t")) == {1: [1, 2, 1, 3], 2: [5, 6], 3: [7, 7]}


@pytest.mark.parametrize("fault", ["applied", "applied late", "cut"])
def test_write_with_no_known_outcome(old, new, ks, ferry, fault):
    url = old.create(ks, TABLE)
    old.fill(f"UPDATE {ks}.t SET l = [1, 2, 2] WHERE k = ?", [(k,) for k in range(30)])
    old.fill(f"UPDATE {ks}.t SET l = l + [1] WHERE k = ?", [(k,) for k in range(30)])
    batches = itertools.count()

    def handle(request):
        if request.opcode != BATCH or next(batches) != 1:
            request.forward()
        elif fault == "cut":
            request.forward()
            request.cut()
        else:
            # The late one lands together with the next attempt, so that neither one's removal sees the other.
            request.apply_unseen(after=1.0 if fault == "applied late" else 0)
            request.refuse(WRITE_TIMEOUT)

    with Relay(new.address, handle) as relay:
        assert ferry.copy(url, relay.url, "--target-protocol", 4).counts() == (30, 0, 0)
    assert assert_same(old, new, ks, "t") == 30


def test_a_straggler_that_doubles_a_list_is_undone(old, new, ks, ferry):
    url = old.create(ks, TABLE, "UPDATE t USING TIMESTAMP 100 SET l = [1, 2] WHERE k = 1")
    batches = itertools.count()

    def handle(request):
        number = next(batches) if request.opcode == BATCH else None
        if number == 0:
            request.refuse(WRITE_TIMEOUT)
            return
        request.forward()
        if number == 1:
            time.sleep(0.5)
            # What the first attempt leaves if it had read the row before the second one wrote.
            new.run(f"UPDATE {ks}.t USING TIMESTAMP 100 SET l = [1, 2] + l WHERE k = 1")

    with Relay(new.address, handle) as relay:
        ferry.copy(url, relay.url, "--target-protocol", 4)
    assert new.run(f"SELECT l FROM {ks}.t") == [([1, 2],)]


@pytest.mark.parametrize("source", ["old", "v41"], indirect=True)
def test_dual_writes_with_times_of_their_own(source, new, ks, ferry):
    url = source.create(ks, TABLE, "UPDATE t SET l = [1] WHERE k = 1")
    new.create(ks, TABLE)
    for statement in (
        "l = l + [2] WHERE k = 1",
        "l = [1, 1] WHERE k = 2",
        "l = l + [3] WHERE k = 2",
        "l = [4] WHERE k = 3",
    ):
        source.run(f"UPDATE t SET {statement}")
        new.run(f"UPDATE t SET {statement}")
    for _ in range(2):
        ferry.copy(url, new.url)
        assert dict(new.run(f"SELECT k, l FROM {ks}.t")) == {1: [1, 2], 2: [1, 1, 3], 3: [4]}


@pytest.mark.parametrize("source", ["old", "v41"], indirect=True)
def test_appends_during_the_copy(source, new, ks, ferry):
    url = source.create(ks, TABLE, "UPDATE t SET l = [0] WHERE k = 1")
    new.create(ks, TABLE)
    process = ferry.start("copy", url, new.url)
    for n in range(1, 30):
        source.run(f"UPDATE t SET l = l + [{n}] WHERE k = 1")
        new.run(f"UPDATE t SET l = l + [{n}] WHERE k = 1")
        time.sleep(0.06)
    ferry.finish(process)
    assert new.run("SELECT l FROM t") == [(list(range(30)),)]


def test_a_repeated_value_that_is_the_applications_own_stays(old, new, ks, ferry):
    then = time.time_ns() // 1000 - 60_000_000
    url = old.create(ks, TABLE, f"UPDATE t USING TIMESTAMP {then} SET l = [5] WHERE k = 1")
    new.create(ks, TABLE, "UPDATE t SET l = l + [5, 6] WHERE k = 1")
    ferry.copy(url, new.url)
    ((elements, times),) = new.run("SELECT l, WRITETIME(l) FROM t")
    assert (elements, times[0]) == ([5, 5, 6], then)


@pytest.mark.parametrize("assign", [-5000, 0, 5000])
@pytest.mark.parametrize("append", [-5000, 0, 5000])
def test_dual_writes_whichever_side_is_later(old, new, ks, ferry, assign, append):
    url = old.create(ks, TABLE)
    new.create(ks, TABLE)
    then = time.time_ns() // 1000 - 600_000_000
    for change, at, lag in (("[1, 2]", then, assign), ("l + [3]", then + 60_000_000, append)):
        old.run(f"UPDATE t USING TIMESTAMP {at} SET l = {change} WHERE k = 1")
        new.run(f"UPDATE t USING TIMESTAMP {at + lag} SET l = {change} WHERE k = 1")
    for _ in range(2):
        ferry.copy(url, new.url)
        assert new.run("SELECT l FROM t") == [([1, 2, 3],)]


def test_the_targets_append_arrives_after_ours(old, new, ks, ferry):
    url = old.create(ks, TABLE)
    new.create(ks, TABLE)
    append = f"UPDATE t USING TIMESTAMP {time.time_ns() // 1000} SET l = l + [1] WHERE k = 1"
    old.run(append)
    process = ferry.start("copy", url, new.url, "--clock-skew", "2s")
    while not new.run("SELECT l FROM t"):
        assert process.poll() is None
    time.sleep(0.3)
    new.run(append)
    ferry.finish(process)
    assert new.run("SELECT l FROM t") == [([1],)]
