"""Results as Markdown tables for stdout, and as lines of progress on stderr."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from bench.process import Usage


@dataclass(frozen=True)
class Run:
    """One timed command. The servers' CPU seconds are those spent while the command ran."""

    tool: str
    workload: str
    client: Usage
    source_cpu: float
    target_cpu: float
    batch_warnings: int = 0


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def describe(run: Run) -> str:
    return (
        f"{run.workload:<6} {run.tool:<8} {run.client.wall:6.2f} s; CPU: client {run.client.cpu:.2f}, "
        f"source {run.source_cpu:.1f}, target {run.target_cpu:.1f}; {run.client.peak_mib:,.0f} MiB; "
        f"{run.batch_warnings} batch warnings"
    )


def _groups(runs: Iterable[Run]) -> dict[tuple[str, str], list[Run]]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.workload, run.tool), []).append(run)
    return groups


def _spread(values: Iterable[float], style: str) -> str:
    """The median, with the least and the greatest if there are several."""
    ordered = sorted(values)
    middle = format(median(ordered), style)
    return middle if len(ordered) == 1 else f"{middle} ({ordered[0]:{style}} to {ordered[-1]:{style}})"


def _ratio(figure: Callable[[Run], float], above: Sequence[Run], below: Sequence[Run]) -> str:
    return f"{median(map(figure, above)) / median(map(figure, below)):.2f}x"


def _costs(runs: Sequence[Run]) -> dict[str, str]:
    return {
        "Wall, s": _spread((run.client.wall for run in runs), ".2f"),
        "Client CPU, s": _spread((run.client.cpu for run in runs), ".2f"),
        "Source CPU, s": _spread((run.source_cpu for run in runs), ".1f"),
        "Target CPU, s": _spread((run.target_cpu for run in runs), ".1f"),
        "Peak memory, MiB": _spread((run.client.peak_mib for run in runs), ",.0f"),
    }


def _markdown(rows: Sequence[dict[str, str]]) -> str:
    widths = {heading: max(len(heading), *(len(row[heading]) for row in rows)) for heading in rows[0]}
    lines = [{heading: heading for heading in widths}, {heading: "-" * width for heading, width in widths.items()}]
    return "\n".join(f"| {' | '.join(line[h].ljust(w) for h, w in widths.items())} |" for line in [*lines, *rows])


def runs_table(runs: Iterable[Run], baseline_tool: str) -> str:
    """A line for each workload and tool. Ratios are of medians, and higher is better; warnings are summed."""
    groups = _groups(runs)
    lines = []
    for (workload, tool), group in groups.items():
        line = {"Workload": workload, "Tool": tool} | _costs(group)
        line["Batch warnings"] = f"{sum(run.batch_warnings for run in group):,}"
        if baseline := groups.get((workload, baseline_tool)):
            line[f"Wall of {baseline_tool} / this"] = _ratio(lambda run: run.client.wall, baseline, group)
            line[f"CPU of {baseline_tool} / this"] = _ratio(lambda run: run.client.cpu, baseline, group)
        lines.append(line)
    return _markdown(lines)


def ceiling_table(runs: Iterable[Run], rows: int) -> str:
    """A line for each workload, of which every run copied `rows`."""
    lines = []
    for (workload, _), group in _groups(runs).items():
        rates = {
            "Million rows per second": _spread((rows / 1e6 / run.client.wall for run in group), ".2f"),
            "Million rows per client CPU second": _spread((rows / 1e6 / run.client.cpu for run in group), ".2f"),
        }
        lines.append({"Workload": workload} | rates | _costs(group))
    return _markdown(lines)
