"""An application that writes and deletes on two clusters."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

TABLES = (
    "CREATE TABLE events (k int, c int, v int, w text, tags set<int>, m map<int, int>, s int STATIC, "
    "PRIMARY KEY (k, c))",
    "CREATE TABLE lists (k int PRIMARY KEY, l list<int>)",
)
_PARTITIONS = 500
_ROWS = 10
_LISTS = 200

# A row has `v` for as long as it lives, and no element is removed from a list: docs/exactness.md has the reasons.
_STATEMENTS = {
    "INSERT INTO {ks}.events (k, c, v, w) VALUES ({k}, {c}, {n}, 'new') {using}": 4,
    "UPDATE {ks}.events {using} SET v = {n}, tags = tags + {{{n}}}, m[1] = {n} WHERE k = {k} AND c = {c}": 4,
    "UPDATE {ks}.events {using} SET v = {n}, tags = {{{n}}}, w = null WHERE k = {k} AND c = {c}": 2,
    "UPDATE {ks}.events {using} AND TTL 90000 SET v = {n}, w = 'brief' WHERE k = {k} AND c = {c}": 2,
    "UPDATE {ks}.events {using} SET s = {n} WHERE k = {k}": 1,
    "DELETE w, tags[1], m[2] FROM {ks}.events {using} WHERE k = {k} AND c = {c}": 2,
    "DELETE FROM {ks}.events {using} WHERE k = {k} AND c = {c}": 4,
    "DELETE FROM {ks}.events {using} WHERE k = {k} AND c > {c} AND c <= {c} + 2": 1,
    "DELETE FROM {ks}.events {using} WHERE k = {k}": 0.3,
    "UPDATE {ks}.lists {using} SET l = l + [{n}] WHERE k = {list}": 2,
    "UPDATE {ks}.lists {using} SET l = [{n}, {n}] WHERE k = {list}": 0.3,
    "DELETE FROM {ks}.lists {using} WHERE k = {list}": 0.3,
}


def fill_with_history(database, keyspace):
    """What the application wrote before it had a second cluster."""
    database.fill(
        f"INSERT INTO {keyspace}.events (k, c, v, w, tags, m, s) VALUES (?, ?, 0, 'old', {{1, 2}}, {{1: 1, 2: 2}}, 0)",
        [(k, c) for k in range(_PARTITIONS) for c in range(_ROWS)],
    )
    database.fill(f"INSERT INTO {keyspace}.lists (k, l) VALUES (?, [-1, -2, -1])", [(k,) for k in range(_LISTS)])


class DualWriter:
    """Inside a `with` block, sends each statement to both clusters, in either order, with one timestamp."""

    def __init__(self, keyspace, *databases):
        self._keyspace, self._databases = keyspace, databases
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(1)
        self.statements = 0

    def __enter__(self):
        self._writing = self._pool.submit(self._write)
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        self._writing.result()

    def _write(self):
        rng = random.Random(0)
        while not self._stop.wait(0.002):
            (pattern,) = rng.choices(list(_STATEMENTS), list(_STATEMENTS.values()))
            statement = pattern.format(
                ks=self._keyspace,
                using=f"USING TIMESTAMP {time.time_ns() // 1000}",
                k=rng.randrange(_PARTITIONS),
                c=rng.randrange(_ROWS),
                list=rng.randrange(_LISTS),
                n=self.statements,
            )
            for database in rng.sample(self._databases, 2):
                database.run(statement)
            self.statements += 1
