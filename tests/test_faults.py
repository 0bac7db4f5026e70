"""The fault proxy does what it says, and a copy gets through all of it."""

import pytest
from cassandra import Unavailable, WriteTimeout
from cassandra.connection import ConnectionShutdown
from cassandra.policies import FallthroughRetryPolicy
from cassandra.protocol import OverloadedErrorMessage

from lab.cassandra import connect
from support.database import new_keyspace
from support.faults import FAULTS, FaultProxy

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
