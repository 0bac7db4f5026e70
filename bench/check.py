"""Checks a table through the Python driver, which shares no code with the tools that are timed."""

from itertools import pairwise

from cassandra.concurrent import execute_concurrent_with_args

from bench.cluster import Cluster
from bench.process import BenchError
from bench.workloads import Dataset

_ROWS_PER_COUNT = 20_000  # few enough for one request to end well within the server's timeout
_SAMPLE_ROWS = 200


def check_count(cluster: Cluster, dataset: Dataset, writer: str) -> None:
    """Raises unless the table has as many rows as the dataset."""
    workload = dataset.workload
    parts = dataset.rows // _ROWS_PER_COUNT + 1
    bounds = [-(2**63) + (2**64 - 1) * part // parts for part in range(parts + 1)]
    token = f"token({workload.key[0]})"
    with cluster.session() as session:
        count = session.prepare(f"SELECT count(*) FROM {workload.table} WHERE {token} > ? AND {token} <= ?")
        answers = execute_concurrent_with_args(session, count, list(pairwise(bounds)), concurrency=2)
        found = sum(rows.one()[0] for _, rows in answers)
    if found != dataset.rows:
        raise BenchError(f"{writer} left {found:,} rows in {workload.table}, not {dataset.rows:,}")


def check_sample(source: Cluster, target: Cluster, dataset: Dataset, writer: str) -> None:
    """Raises unless the first rows have the same values and write times on both sides."""
    workload = dataset.workload
    times = [] if workload.has_counters else [f"writetime({workload.timed_column})"]
    columns = ", ".join(workload.column_names + times)
    query = f"SELECT {columns} FROM {workload.table} LIMIT {_SAMPLE_ROWS}"
    with source.session() as left, target.session() as right:
        for expected, found in zip(left.execute(query), right.execute(query), strict=True):
            if found != expected:
                raise BenchError(f"{writer} wrote {found} to {workload.table}, not {expected}")
