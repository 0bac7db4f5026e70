"""The command line."""

import argparse
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench.cluster import TARGETS
from bench.spark import CDM_SETTING
from bench.tools import TOOLS
from bench.workloads import WORKLOADS, Workload
from lab import install

IDLE_SERVER = install.PROGRAM.with_name("idle-server")


@dataclass(frozen=True)
class Options:
    """See `parse` for the meaning of each."""

    rows: int
    seed: int
    workloads: list[Workload]
    tools: list[str]
    targets: list[int]
    rf: int
    repeat: int
    only: str | None
    keep: bool
    stop: bool

    @property
    def copies(self) -> bool:
        return self.only in (None, "copies")

    @property
    def verifies(self) -> bool:
        return self.only in (None, "verifies")

    @property
    def ceiling(self) -> bool:
        return self.only == "ceiling" or (self.only is None and "cqlferry" in self.tools)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _some_of[T](choices: Mapping[str, T]) -> Callable[[str], list[T]]:
    def parse_list(text: str) -> list[T]:
        names = dict.fromkeys(text.split(","))
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(choices)}")
        return [choices[name] for name in names]

    return parse_list


def _missing(options: Options) -> str | None:
    """What the run would lack, found before any server is started."""
    if options.only != "copies" and {workload.name for workload in options.workloads} - {"users", "events"}:
        return "counters and numbers need --only copies"
    if options.only != "ceiling" and "cdm" in options.tools and not os.path.isfile(os.environ.get(CDM_SETTING, "")):
        return f"{CDM_SETTING} must name the jar of Cassandra Data Migrator 6"
    if (options.ceiling or "cqlferry" in options.tools) and not install.PROGRAM.exists():
        return f"{install.PROGRAM} is not built"
    if options.ceiling and not IDLE_SERVER.exists():
        return f"{IDLE_SERVER} is not built"
    return None


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times cqlferry beside its peers on real Cassandra, and alone against servers that do nothing. "
        "Prints Markdown tables of medians, each with the least and the greatest figure.",
        epilog=f"Cassandra Data Migrator 6 (cdm) takes part when {CDM_SETTING} names its jar.",
    )
    add = parser.add_argument
    add("--rows", type=_positive, default=2_000_000, help="per table; the ceiling takes ten times (%(default)s)")
    add("--seed", type=int, default=1, help="of the generated rows (%(default)s)")
    add(
        "--workload",
        dest="workloads",
        type=_some_of(WORKLOADS),
        default="users,events",
        help="one row per partition, or 100; also counters, and numbers of the same shape (%(default)s)",
    )
    add(
        "--tools",
        type=_some_of({name: name for name in TOOLS}),
        default="cqlferry,spark,cdm" if os.environ.get(CDM_SETTING) else "cqlferry,spark",
        help="the first also warms the servers (%(default)s)",
    )
    sizes = _some_of({str(size): size for size in TARGETS})
    add("--targets", type=sizes, default="1,3", help="nodes in the target cluster (%(default)s)")
    add("--rf", type=int, choices=(1, 2, 3), default=1, help="replicas on the three-node target (%(default)s)")
    add("--repeat", type=_positive, default=3, metavar="N", help="timed runs of each command (%(default)s)")
    add("--only", choices=("copies", "verifies", "ceiling"), help="one part of the benchmark")
    add("--keep", action="store_true", help="leave the servers running and loaded; later runs use them until --stop")
    add("--stop", action="store_true", help="remove kept servers, and time nothing")
    options = Options(**vars(parser.parse_args()))
    if not options.stop and (problem := _missing(options)):
        parser.error(problem)
    return options
