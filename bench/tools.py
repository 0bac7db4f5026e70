"""The tools that are timed. Each gives the command that copies a table, to be run in an empty folder."""

from collections.abc import Callable

from bench import spark
from bench.process import Command
from bench.workloads import KEYSPACE, Workload
from lab import install


def cqlferry(workload: Workload, source: str, target: str, verb: str = "copy") -> Command:
    """Our own program, with its default flags."""
    endpoints = [f"cql://{source}/{KEYSPACE}/{workload.name}", f"cql://{target}"]
    return [install.PROGRAM, verb, *endpoints, "--state", "state", "--json"]


TOOLS: dict[str, Callable[[Workload, str, str], Command]] = {
    "cqlferry": cqlferry,
    "spark": spark.connector,
    "cdm": spark.cdm,
}
