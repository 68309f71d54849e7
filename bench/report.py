"""The results of races, as a Markdown table and as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass

from measure import Run
from workloads import HEADLINE_MEAN, NEAR_THE_COPY, SEVEN, Task, Workload

MIB = 1 << 20
MOST_TEMP_SHARE = 1.1  # Of the input, unless that is compressed.
COMPRESSED = (Task.GZIP, Task.GUNZIP, Task.BZIP2)


@dataclass(frozen=True)
class Result:
    workload: Workload
    input_bytes: int
    temp_bytes: int  # Spillway's peak.
    runs: dict[str, list[Run]]  # By contender.

    def wall(self, name: str) -> float:
        return statistics.median(run.wall_seconds for run in self.runs[name])

    def cpu(self, name: str) -> float:
        return statistics.median(run.cpu_seconds for run in self.runs[name])

    def peak_rss(self, name: str) -> int:
        return max(run.peak_rss_bytes for run in self.runs[name])

    def ratio(self, name: str) -> float:
        return self.wall(name) / self.wall("spillway")

    def meets(self, name: str) -> bool | None:
        """None if there is no target. Spillway's own are for memory and temporary space."""
        if name == "spillway":
            return (self.peak_rss(name) <= self.workload.memory_mib * MIB
                    and (self.workload.task in COMPRESSED
                         or self.temp_bytes <= MOST_TEMP_SHARE * self.input_bytes))
        if (name == "gnu" and self.workload in SEVEN and "copy" in self.runs
                and self.ratio("copy") >= NEAR_THE_COPY):
            return True
        target = self.workload.targets.get(name)
        return None if target is None else self.ratio(name) >= target


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.0f} MB" if size_bytes >= 1e6 else f"{size_bytes / 1e3:.0f} kB"


def _verdict(result: Result, name: str) -> str:
    met = result.meets(name)
    if met is None:
        return ""
    subject = (f"temp {result.temp_bytes / result.input_bytes:.2f}x" if name == "spillway"
               else f"{result.workload.targets[name]:.2g}x")
    return f"{subject}: {'met' if met else '**missed**'}"


def _rows(result: Result) -> list[list[str]]:
    workload = result.workload
    rows = [["", "", name, _duration(result.wall(name)), _duration(result.cpu(name)),
             f"{result.peak_rss(name) / MIB:.0f} MiB "
             f"({result.peak_rss(name) / (workload.memory_mib * MIB):.0%})",
             f"{result.ratio(name):.2f}x", _verdict(result, name)] for name in result.runs]
    rows[0][0] = " ".join([workload.name, *workload.options])
    rows[0][1] = _size(result.input_bytes)
    return rows


def table(heads: list[str], body: list[list[str]]) -> str:
    rows = [heads, ["---"] * len(heads), *body]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def headline(results: list[Result]) -> list[Result]:
    """Empty unless all seven were raced against GNU sort."""
    seven = [result for result in results if result.workload in SEVEN and "gnu" in result.runs]
    return seven if len(seven) == len(SEVEN) else []


def markdown(results: list[Result]) -> str:
    text = table(["Workload", "Input", "Contender", "Wall", "CPU", "Peak RSS (of -S)",
                  "Wall / spillway's", "Target"],
                 [row for result in results for row in _rows(result)])
    if seven := headline(results):
        mean = statistics.geometric_mean(result.ratio("gnu") for result in seven)
        text += (f"\n\nGeometric mean of the seven against GNU sort: {mean:.1f}x. "
                 f"{HEADLINE_MEAN}x: {'met' if mean >= HEADLINE_MEAN else '**missed**'}.")
    return text


def to_json(results: list[Result], setting: dict[str, object]) -> str:
    races = [{
        "name": result.workload.name,
        "options": result.workload.options,
        "locale": result.workload.locale,
        "input_bytes": result.input_bytes,
        "memory_mib": result.workload.memory_mib,
        "temp_bytes": result.temp_bytes,
        "targets": result.workload.targets,
        "targets_met": {name: result.meets(name) for name in result.runs},
        "runs": {name: [asdict(run) for run in runs] for name, runs in result.runs.items()},
    } for result in results]
    return json.dumps({**setting, "races": races}, indent=2) + "\n"
