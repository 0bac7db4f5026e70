"""Times the comparing of two clusters that hold the same rows."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import spark, tools
from bench.cluster import SOURCE, TARGETS
from bench.copies import copy_once, timed
from bench.load import load
from bench.options import Options
from bench.process import BenchError, Command, Usage
from bench.report import Run, describe, note, runs_table
from bench.workloads import Dataset, Workload

_SCANS = "two scans"


@dataclass(frozen=True)
class Verifier:
    """A way to compare, and how many rows its output accounts for."""

    command: Callable[[Workload, str, str], Command]
    rows: Callable[[Usage], int]
    status: int = 0


def _scans(workload: Workload, source: str, target: str) -> Command:
    times = [f"{f}({name})" for name in workload.column_names[len(workload.key) :] for f in ("WRITETIME", "TTL")]
    select = f"SELECT {', '.join(workload.column_names + times)} FROM {workload.table}"
    return [sys.executable, "-S", Path(__file__).with_name("scan.py"), workload.key[0], select, source, target]


def _all_differ(workload: Workload, source: str, target: str) -> Command:
    """With the names of two columns swapped, every row differs in both."""
    one, other, *_ = [column.split()[0] for column in workload.columns if column.endswith(" text")]
    return [*tools.cqlferry(workload, source, target, "verify"), "--rename", f"{one}={other},{other}={one}"]


def _count(name: str) -> Callable[[Usage], int]:
    return lambda usage: int(json.loads(usage.stdout.splitlines()[-1])["tables"][0][name])


def _valid_rows(usage: Usage) -> int:
    return sum(map(int, re.findall(r"Final Valid Record Count: (\d+)", usage.stdout + usage.stderr)))


_VERIFIERS = {
    _SCANS: Verifier(_scans, lambda usage: int(usage.stdout) // 2),
    "cqlferry": Verifier(partial(tools.cqlferry, verb="verify"), _count("matching")),
    "cqlferry, all rows differ": Verifier(_all_differ, _count("different"), status=4),
    "cdm": Verifier(partial(spark.cdm, main="DiffData"), _valid_rows),
}


def _verify(name: str, dataset: Dataset) -> Run:
    verifier, target = _VERIFIERS[name], TARGETS[1]
    command = verifier.command(dataset.workload, SOURCE.contact.address, target.contact.address)
    run = timed(name, dataset.workload, command, target, verifier.status)
    if (rows := verifier.rows(run.client)) != dataset.rows:
        raise BenchError(f"{name} accounted for {rows:,} rows of {dataset.workload.table}, not {dataset.rows:,}")
    return run


def time_verifies(options: Options) -> None:
    """Prints one table."""
    names = [name for name in _VERIFIERS if name != "cdm" or name in options.tools]
    title = f"Verifying {options.rows:,} rows"
    note(title)
    runs = []
    with SOURCE.up(options.keep), TARGETS[1].up(options.keep):
        for workload in options.workloads:
            dataset = Dataset(workload, options.rows, options.seed)
            load(SOURCE, dataset)
            copy_once("cqlferry", dataset, TARGETS[1], replicas=1)
            TARGETS[1].compact(workload)
            note(f"warm-up  {describe(_verify('cqlferry', dataset))}")
            for turn in range(1, options.repeat + 1):
                for name in names:
                    runs.append(_verify(name, dataset))
                    note(f"{f'{turn} of {options.repeat}':<8} {describe(runs[-1])}")
    print(f"\n## {title}\n\n{runs_table(runs, _SCANS)}", flush=True)
