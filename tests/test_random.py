"""Random schemas and histories, copied through faults and kills.

CQLFERRY_SEEDS=FROM:TO chooses the seeds, TO excluded. A seed fixes the schema, the history, the rates of the faults and
the flags; which request meets which fault also depends on timing.
"""

import os
import random
import signal
import time
from dataclasses import dataclass

import pytest

from support.database import Database, assert_same
from support.faults import FAULTS, FaultProxy
from support.random_history import History
from support.random_schema import Table, random_table
from support.random_types import Types

SEEDS = range(*map(int, os.environ.get("CQLFERRY_SEEDS", "0:4").split(":")))
CLUSTERS = {("old", "new"): 8, ("v41", "new"): 1, ("v311", "new"): 1, ("old", "v41"): 1}
STATEMENTS = 160


@dataclass
class Case:
    """A filled source, and a target that lacks its keyspace."""

    rng: random.Random
    source: Database
    target: Database
    keyspace: str
    tables: list[Table]
    hides_expiry: bool  # whether something may expire at a moment that the source will not tell

    def connection_flags(self):
        rng = self.rng
        source_protocol = rng.choice(self._protocols(self.source))
        flags = ["--source-protocol", source_protocol, "--target-protocol", rng.choice(self._protocols(self.target))]
        for side in ("source", "target"):
            flags += [f"--{side}-compression", rng.choice(["none", "lz4"])]
        return flags

    def copy_flags(self):
        flags = [*self.connection_flags(), "--parallel", self.rng.choice([1, 2, 6, 24])]
        if self.hides_expiry or flags[1] == 4:
            flags += ["--unreadable-ttl", self.rng.choice(["row", "never"])]
        return flags

    def assert_same(self):
        """Returns the rows of each table."""
        return {table.name: assert_same(self.source, self.target, self.keyspace, table.name) for table in self.tables}

    @staticmethod
    def _protocols(database):
        return [4] if database.run("SELECT native_protocol_version FROM system.local") == [("4",)] else [4, 5, 5]


@pytest.fixture(params=SEEDS, ids="seed{}".format)
def case(request, ks):
    rng = random.Random(request.param)
    (names,) = rng.choices(list(CLUSTERS), list(CLUSTERS.values()))
    source, target = map(request.getfixturevalue, names)
    types = Types(rng, ks, vectors=names == ("old", "new"))
    tables = [random_table(rng, types, ks, f"t{i}") for i in range(2)]
    definitions = [*types.definitions, *(table.definition for table in tables)]
    print(*names, *definitions, sep="\n")
    source.create(ks, *definitions)
    expiring_markers = rng.random() < 0.5
    settled_at = max(History(rng, table, expiring_markers).play(source, STATEMENTS) for table in tables)
    # A marker that outlives its cells is not kept, so none may expire between the copy and the comparison.
    time.sleep(max(settled_at - time.time(), 0))
    yield Case(rng, source, target, ks, tables, hides_expiry=expiring_markers or names[0] != "old")
    for database in (source, target):
        database.run(f"DROP KEYSPACE IF EXISTS {ks}")


def random_proxy(rng, database):
    rates = {fault: rng.choice([0, 0.01, 0.03]) for fault in FAULTS} | {"delay": 0.2}
    return FaultProxy(database.address, rng.getrandbits(32), on="prepare,execute,batch", **rates)


def kill_a_copy(rng, ferry, arguments):
    """Either in its first moments, or a little after it has saved some progress."""
    before = ferry.written()
    process = ferry.start("copy", *arguments)
    deadline = time.monotonic() + rng.choice([0, 4, 4])
    while ferry.written() == before and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(rng.uniform(0, 0.3))
    process.kill()
    output = process.communicate()
    assert process.returncode in (0, -signal.SIGKILL), output
    print(f"exit {process.returncode} with {ferry.written()} rows saved")


def test_copy_through_faults_and_kills(case, ferry):
    with random_proxy(case.rng, case.source) as source, random_proxy(case.rng, case.target) as target:
        arguments = [f"{source.url}/{case.keyspace}", target.url, *case.copy_flags()]
        print("copy", *arguments)
        for _ in range(case.rng.choice([1, 1, 2])):
            # The same command, but slow enough to be caught under way.
            kill_a_copy(case.rng, ferry, [*arguments, "--rate", 60])
        result = ferry.copy(*arguments)
    assert sum(source.counts.values()) + sum(target.counts.values()) > 0
    rows = case.assert_same()
    print(rows)
    assert {name: result.counts(name) for name in rows} == {name: (count, 0, 0) for name, count in rows.items()}


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="Cassandra turns it into a null when the list is bound")
def test_an_empty_number_in_a_frozen_list_is_kept_or_rejected(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, l frozen<list<int>>)"
    url = old.create(ks, table, "INSERT INTO t (k, l) VALUES (1, [blobAsInt(0x), 1])")
    code = ferry.start("copy", url, new.url).wait()
    assert (code, new.cells(ks, "t")) in [(0, old.cells(ks, "t")), (3, {})]
