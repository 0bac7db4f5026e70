"""The fault proxy does what it says, and a copy gets through all of it."""

import pytest
from cassandra import Unavailable, WriteTimeout
from cassandra.connection import ConnectionShutdown
from cassandra.policies import FallthroughRetryPolicy
from cassandra.protocol import OverloadedErrorMessage

from lab.cassandra import connect
from support.database import assert_same, new_keyspace
from support.faults import FAULTS, FaultProxy
from support.relay import EXECUTE, OVERLOADED, Relay

SOURCE = new_keyspace()
ROWS = 4000


@pytest.fixture(scope="module")
def filled(old):
    old.create(SOURCE, "CREATE TABLE t (k int PRIMARY KEY, v text)", "CREATE TABLE probe (k text PRIMARY KEY)")
    several_frames = "x" * 300_000
    old.fill(f"INSERT INTO {SOURCE}.t (k, v) VALUES (?, ?)", [(k, str(k or several_frames)) for k in range(ROWS)])
    return old


@pytest.mark.parametrize(
    ("fault", "error", "applied"),
    [
        ("timeout", WriteTimeout, False),
        ("lost_reply", WriteTimeout, True),
        ("late", WriteTimeout, True),
        ("cut", ConnectionShutdown, False),
        ("cut_reply", ConnectionShutdown, True),
        ("unavailable", Unavailable, False),
        ("overloaded", OverloadedErrorMessage, False),
    ],
)
def test_what_a_fault_answers_and_applies(filled, fault, error, applied):
    with FaultProxy(filled.address, on="write", **{fault: 1}) as proxy:
        session = connect("127.0.0.1", port=proxy.port)
        try:
            insert = session.prepare(f"INSERT INTO {SOURCE}.probe (k) VALUES (?)")
            insert.retry_policy = FallthroughRetryPolicy()
            select = session.prepare(f"SELECT k FROM {SOURCE}.probe WHERE k = ?")
            assert not session.execute(select, [fault])
            with pytest.raises(error):
                session.execute(insert, [fault])
        finally:
            session.cluster.shutdown()
    assert proxy.counts == dict.fromkeys(FAULTS, 0) | {fault: 1}
    assert bool(filled.run(f"SELECT k FROM {SOURCE}.probe WHERE k = '{fault}'")) == applied


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("compression", ["none", "lz4"])
def test_a_copy_meets_every_fault(filled, new, ks, ferry, protocol, compression):
    flags = [
        f"--{side}-{flag}"
        for side in ("source", "target")
        for flag in (f"protocol={protocol}", f"compression={compression}")
    ]
    rates = dict.fromkeys(FAULTS, 0.02)
    with FaultProxy(filled.address, **rates) as source, FaultProxy(new.address, **rates) as target:
        result = ferry.copy(f"{source.url}/{SOURCE}/t", f"{target.url}/{ks}", *flags)
    assert all(source.counts[fault] + target.counts[fault] for fault in FAULTS)
    assert result.counts() == (ROWS, 0, 0)
    assert new.cells(ks, "t") == filled.cells(SOURCE, "t")


def test_chance_failures_of_the_reads_around_a_page_park_nothing(old, new, ks, ferry):
    """Each page of these rows takes many more reads, to find out that they expire."""
    old.create(ks, "CREATE TABLE t (k int, c vector<int, 1>, PRIMARY KEY (k, c)) WITH default_time_to_live = 9000")
    old.fill(f"INSERT INTO {ks}.t (k, c) VALUES (1, ?)", [([c],) for c in range(60)])
    with FaultProxy(old.address, on="read", timeout=0.05) as proxy:
        assert ferry.copy(f"{proxy.url}/{ks}", new.url, "--unreadable-ttl", "row", "--rate", 60).counts() == (60, 0, 0)
    assert proxy.counts["timeout"] > 0


def test_no_row_is_counted_twice_when_the_first_read_of_a_resume_fails(old, new, ks, ferry):
    """Only the server knows the order of vectors, so the rows that are done cannot be passed over here."""
    old.create(ks, "CREATE TABLE t (k int, c vector<int, 1>, v int, PRIMARY KEY (k, c))")
    old.fill(f"INSERT INTO {ks}.t (k, c, v) VALUES (1, ?, 1)", [([c],) for c in range(500)])
    errors = []

    def handle(request):
        request.refuse(errors.pop()) if request.opcode == EXECUTE and errors else request.forward()

    with Relay(old.address, handle) as relay:
        arguments = (f"{relay.url}/{ks}", new.url, "--source-protocol=4", "--parallel=1")
        process = ferry.start_copy(*arguments, until=1, rate=100)
        process.kill()
        process.wait()
        errors.append(OVERLOADED)
        assert ferry.copy(*arguments).counts() == (500, 0, 0)
    assert assert_same(old, new, ks, "t") == 500
