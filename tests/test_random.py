"""Random schemas and histories, copied through faults and kills, verified, spoiled and repaired.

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
    histories: list[History]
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

    def play(self, database, statements):
        # A marker that outlives its cells is not kept, so none may expire between a copy and its comparison.
        time.sleep(max(0, *(history.play(database, statements) - time.time() for history in self.histories)))

    def assert_same(self, table, **options):
        return assert_same(self.source, self.target, self.keyspace, table.name, **options)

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
    histories = [History(rng, table, expiring_markers) for table in tables]
    case = Case(rng, source, target, ks, tables, histories, hides_expiry=expiring_markers or names[0] != "old")
    case.play(source, STATEMENTS)
    yield case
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


def run_to_the_end(ferry, *arguments, expect):
    """Enough faults in a row get a part parked, and then it takes another run."""
    result = ferry.run(*arguments, "--json", expect=(*expect, 5))
    return ferry.run(*arguments, "--json", expect=expect) if result.code == 5 else result


def spoil_and_repair(case, ferry, arguments):
    """Each side goes its own way for a while. Only what is dated in the future may resist the repair."""
    for database in (case.source, case.target):
        case.play(database, STATEMENTS // 8)
    before = [[side.values(case.keyspace, t.name) for side in (case.source, case.target)] for t in case.tables]
    result = run_to_the_end(ferry, "verify", *arguments, "--overwrite-newer", "--delete-extra", expect=(0, 4))
    for table, history, (ours, theirs) in zip(case.tables, case.histories, before, strict=True):
        found = result.table(table.name)
        print(found)
        if not table.statics and "resuming" not in result.stderr:
            assert (found["missing"], found["extra"]) == (len(ours.keys() - theirs), len(theirs.keys() - ours))
            assert found["different"] >= sum(theirs.get(key, row) != row for key, row in ours.items())
        if found["remaining"]:
            reasons = {line["repair"] for line in result.report(table.name)} - {"repaired"}
            assert history.reaches_the_future, result.report(table.name)
            assert all("is newer" in reason or "its list" in reason for reason in reasons)
        else:
            case.assert_same(table, write_times=False)


def test_copy_verify_and_repair_through_faults_and_kills(case, ferry):
    with random_proxy(case.rng, case.source) as source, random_proxy(case.rng, case.target) as target:
        arguments = [f"{source.url}/{case.keyspace}", target.url, *case.copy_flags()]
        print("copy", *arguments)
        for _ in range(case.rng.choice([1, 1, 2])):
            # The same command, but slow enough to be caught under way.
            kill_a_copy(case.rng, ferry, [*arguments, "--rate", 60])
        result = run_to_the_end(ferry, "copy", *arguments, "--verify", expect=(0,))
        for table in case.tables:
            rows = case.assert_same(table)
            assert (result.counts(table.name), result.table(table.name)["matching"]) == ((rows, 0, 0), rows)
        spoil_and_repair(case, ferry, arguments)
    assert sum(source.counts.values()) + sum(target.counts.values()) > 0


def test_an_empty_number_in_a_frozen_list_is_kept_or_rejected(old, new, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, l frozen<list<int>>)"
    url = old.create(ks, table, "INSERT INTO t (k, l) VALUES (1, [blobAsInt(0x), 1])")
    code = ferry.start("copy", url, new.url).wait()
    assert (code, new.cells(ks, "t")) in [(0, old.cells(ks, "t")), (3, {})]
