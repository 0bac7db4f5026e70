"""Times copies between real clusters."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import process
from bench.check import check_count, check_sample
from bench.cluster import SOURCE, TARGETS, Cluster, await_idle
from bench.load import load
from bench.options import Options
from bench.report import Run, describe, note, runs_table
from bench.tools import TOOLS
from bench.workloads import Dataset, Workload


def timed(tool: str, workload: Workload, command: process.Command, target: Cluster, status: int = 0) -> Run:
    """Runs a command once the servers are at rest."""
    await_idle([SOURCE, target])
    source_cpu, target_cpu, warnings = SOURCE.cpu_seconds(), target.cpu_seconds(), target.batch_warnings()
    with TemporaryDirectory() as folder:
        usage = process.run(command, Path(folder), status)
        return Run(
            tool,
            workload.name,
            usage,
            source_cpu=SOURCE.cpu_seconds() - source_cpu,
            target_cpu=target.cpu_seconds() - target_cpu,
            batch_warnings=target.batch_warnings() - warnings,
        )


def copy_once(tool: str, dataset: Dataset, target: Cluster, replicas: int) -> Run:
    """One checked copy into a new table."""
    command = TOOLS[tool](dataset.workload, SOURCE.contact.address, target.contact.address)
    target.clear()
    target.create(dataset.workload, replicas)
    run = timed(tool, dataset.workload, command, target)
    check_count(target, dataset, tool)
    check_sample(SOURCE, target, dataset, tool)
    return run


def _warm(tool: str, dataset: Dataset, target: Cluster, replicas: int) -> None:
    """Has the servers' JIT compilers see a whole copy, unless these very servers were kept from an earlier one."""
    marker = target.contact.home / f"warm-{SOURCE.contact.pid}-{dataset.name}-{replicas}"
    if not marker.exists():
        note(f"warm-up  {describe(copy_once(tool, dataset, target, replicas))}")
        marker.touch()


def _runs(options: Options, datasets: Sequence[Dataset], target: Cluster, replicas: int) -> Iterator[Run]:
    for dataset in datasets:
        _warm(options.tools[0], dataset, target, replicas)
    for dataset in datasets:
        for turn in range(1, options.repeat + 1):
            for tool in options.tools:  # in turns, so that a machine that drifts treats all alike
                run = copy_once(tool, dataset, target, replicas)
                note(f"{f'{turn} of {options.repeat}':<8} {describe(run)}")
                yield run
    target.clear()  # or a kept target would compact while another is timed


def time_copies(options: Options) -> None:
    """Prints a table for each target cluster."""
    datasets = [Dataset(workload, options.rows, options.seed) for workload in options.workloads]
    with SOURCE.up(options.keep):
        for dataset in datasets:
            load(SOURCE, dataset)
        for size in options.targets:
            target, replicas = TARGETS[size], min(options.rf, size)
            title = f"{options.rows:,} rows into {size} node{'s' if size > 1 else ''}, RF {replicas}"
            note(title)
            with target.up(options.keep):
                if size > 1:
                    target.await_ring()
                runs = list(_runs(options, datasets, target, replicas))
            print(f"\n## {title}\n\n{runs_table(runs, 'spark')}", flush=True)
