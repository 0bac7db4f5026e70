"""Times cqlferry on one core, against servers that do nothing: how fast it could go if they were no limit."""

import json
import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import process, tools
from bench.options import IDLE_SERVER, Options
from bench.process import BenchError, cpu_seconds
from bench.report import Run, ceiling_table, describe, note
from bench.workloads import Workload

_SOURCE, _TARGET = "127.0.20.21", "127.0.20.22"
_SCALE = 10  # times --rows, since a copy is over that much sooner


@contextmanager
def _pinned(cores: set[int]) -> Iterator[None]:
    """Processes that start within the block stay on these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def _idle_server(address: str, rows: int) -> Iterator[int]:
    """Gives the process of a server that is ready."""
    with subprocess.Popen([IDLE_SERVER, address, str(rows)], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            if not select.select([server.stdout], [], [], 120)[0] or b"listening" not in server.stdout.readline():
                raise BenchError(f"{IDLE_SERVER.name} did not start on {address}")
            yield server.pid
        finally:
            server.kill()


def _copy(workload: Workload, rows: int, source_pid: int, target_pid: int) -> Run:
    source_cpu, target_cpu = cpu_seconds([source_pid]), cpu_seconds([target_pid])
    with TemporaryDirectory() as folder:
        usage = process.run(tools.cqlferry(workload, _SOURCE, _TARGET), Path(folder))
    # The target stores nothing, so the program's own count is the only one.
    written = sum(table["written"] for table in json.loads(usage.stdout.splitlines()[-1])["tables"])
    if written != rows:
        raise BenchError(f"cqlferry wrote {written:,} rows to {workload.table}, not {rows:,}")
    source_cpu, target_cpu = cpu_seconds([source_pid]) - source_cpu, cpu_seconds([target_pid]) - target_cpu
    return Run("cqlferry", workload.name, usage, source_cpu, target_cpu)


def time_ceiling(options: Options) -> None:
    """Prints one table."""
    rows = options.rows * _SCALE
    client, *others = sorted(os.sched_getaffinity(0))
    title = f"Ceiling: {rows:,} rows on one core" + ("" if others else ", which the servers share")
    note(title)
    runs = []
    with (
        _pinned(set(others) or {client}),
        _idle_server(_SOURCE, rows) as source,
        _idle_server(_TARGET, rows) as target,
        _pinned({client}),
    ):
        for workload in options.workloads:
            for turn in range(1, options.repeat + 1):
                runs.append(_copy(workload, rows, source, target))
                note(f"{f'{turn} of {options.repeat}':<8} {describe(runs[-1])}")
    print(f"\n## {title}\n\n{ceiling_table(runs, rows)}", flush=True)
