"""The results of races, as a Markdown table and as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass

from contenders import MEMORY_MIB
from measure import Run
from workloads import Task, Workload

MIB = 1 << 20


@dataclass(frozen=True)
class Result:
    workload: Workload
    input_bytes: int
    runs: dict[str, list[Run]]  # By contender.

    def wall(self, name: str) -> float:
        return statistics.median(run.wall_seconds for run in self.runs[name])

    def cpu(self, name: str) -> float:
        return statistics.median(run.cpu_seconds for run in self.runs[name])

    def peak_rss(self, name: str) -> int:
        return max(run.peak_rss_bytes for run in self.runs[name])

    def ratio(self, name: str) -> float:
        return self.wall(name) / self.wall("spillway")

    def target_met(self) -> bool | None:
        """None if there is no target, or the rival that it refers to did not run."""
        rival = "duckdb" if self.workload.task is Task.CSV else "gnu"
        if self.workload.target is None or rival not in self.runs:
            return None
        return (self.ratio(rival) >= self.workload.target
                and self.peak_rss("spillway") <= MEMORY_MIB * MIB)


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.0f} MB" if size_bytes >= 1e6 else f"{size_bytes / 1e3:.0f} kB"


def _rows(result: Result) -> list[list[str]]:
    workload = result.workload
    rows = [["", "", name, _duration(result.wall(name)), _duration(result.cpu(name)),
             f"{result.peak_rss(name) / MIB:.0f} MiB "
             f"({result.peak_rss(name) / (MEMORY_MIB * MIB):.0%})",
             f"{result.ratio(name):.2f}x", ""] for name in result.runs]
    rows[0][0] = " ".join([workload.name, *workload.options])
    rows[0][1] = _size(result.input_bytes)
    if workload.target is not None:
        verdict = {True: "met", False: "**missed**", None: "no rival"}[result.target_met()]
        rows[0][-1] = f"{workload.target:.2g}x: {verdict}"
    return rows


def table(heads: list[str], body: list[list[str]]) -> str:
    rows = [heads, ["---"] * len(heads), *body]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def markdown(results: list[Result]) -> str:
    return table(["Workload", "Input", "Contender", "Wall", "CPU", "Peak RSS (of -S)",
                  "Wall / spillway's", "Target"],
                 [row for result in results for row in _rows(result)])


def to_json(results: list[Result], setting: dict[str, object]) -> str:
    races = [{
        "name": result.workload.name,
        "options": result.workload.options,
        "locale": result.workload.locale,
        "input_bytes": result.input_bytes,
        "target": result.workload.target,
        "target_met": result.target_met(),
        "runs": {name: [asdict(run) for run in runs] for name, runs in result.runs.items()},
    } for result in results]
    return json.dumps({**setting, "races": races}, indent=2) + "\n"
