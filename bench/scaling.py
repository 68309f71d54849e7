"""How the work grows with threads and with size, and how much of it cannot be shared.

It uses processor time, so it means the same on a machine with few cores.
"""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inputs import Inputs
from measure import measure, warm
from report import table
from workloads import MB, MEMORY_MIB, SEVEN

MANY_THREADS = 32


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    target: float
    is_ceiling: bool

    def row(self) -> list[str]:
        met = self.value <= self.target if self.is_ceiling else self.value >= self.target
        bound = "at most" if self.is_ceiling else "at least"
        return [self.name, f"{self.value:.3g}",
                f"{bound} {self.target:g}: {'met' if met else '**missed**'}"]


@dataclass(frozen=True)
class Sort:
    path: Path
    threads: int
    memory_mib: int = MEMORY_MIB
    options: tuple[str, ...] = ()
    locale: str = "C"
    output: str = "output"


@dataclass(frozen=True)
class Scaling:
    spillway: str
    inputs: Inputs
    scratch: Path
    rounds: int

    def figures(self) -> list[Figure]:
        random = self.inputs.generated("random", 600 * MB)
        small, large = (self.inputs.generated("random", size * MB) for size in (130, 1300))
        return [
            *self._many_runs(random),
            Figure(f"Processor time at {MANY_THREADS} threads, over that at 2",
                   self._cost_ratio(Sort(random, MANY_THREADS), Sort(random, 2)), 1.25, True),
            Figure("Processor time per byte at ten times the size",
                   self._cost_ratio(Sort(large, 2, 64), Sort(small, 2, 64)), 1.15, True),
            *(self._bound(load.name, Sort(self.inputs.files(load)[0], MANY_THREADS, load.memory_mib,
                                          load.options, load.locale), 25) for load in SEVEN),
            *(self._bound(name, sort, 16) for name, sort in self._other_paths().items())]

    def _other_paths(self) -> dict[str, Sort]:
        urls = self.inputs.generated("urls", 600 * MB)
        csv = self.inputs.generated("csv", 600 * MB)
        packed = {suffix: self.inputs.make(f"{urls.name}.{suffix}", [program, "-c", str(urls)])
                  for suffix, program in (("gz", "pigz"), ("bgz", "bgzip"))}
        shards = ("--shards", "8")
        return {
            "CSV": Sort(csv, MANY_THREADS,
                        options=("--csv", "--by=date:date", "--by=amount:number")),
            "gzip input": Sort(packed["gz"], MANY_THREADS),
            "BGZF input": Sort(packed["bgz"], MANY_THREADS),
            "-u --keep-order": Sort(urls, MANY_THREADS, options=("-u", "--keep-order")),
            "shards": Sort(urls, MANY_THREADS, options=shards, output="output-%d"),
            "shards in zstd": Sort(urls, MANY_THREADS, options=shards, output="output-%d.zst")}

    def _run(self, sort: Sort) -> tuple[float, dict[str, Any]]:
        """The processor time and the statistics."""
        output, stats = self.scratch / sort.output, self.scratch / "stats.json"
        warm([sort.path])
        run = measure([self.spillway, "sort", "-S", f"{sort.memory_mib}M",
                       f"--parallel={sort.threads}", "-T", str(self.scratch), *sort.options,
                       f"--stats={stats}", "-o", str(output), str(sort.path)],
                      sort.locale, output, 0)
        for written in self.scratch.glob("output*"):
            written.unlink()
        return run.cpu_seconds, json.loads(stats.read_text())

    def _cost_ratio(self, sort: Sort, base: Sort) -> float:
        def cost(one: Sort) -> float:
            return self._run(one)[0] / one.path.stat().st_size
        cost(sort)  # The warm-up.
        return statistics.median(cost(sort) / cost(base) for _ in range(self.rounds))

    def _many_runs(self, path: Path) -> list[Figure]:
        stats = self._run(Sort(path, MANY_THREADS, options=("-D", "io.sort.mb=7")))[1]
        last = stats["merges"][-1]
        return [Figure(f"Threads that merge {len(stats['spills'])} runs", last["threads"],
                       MANY_THREADS, False),
                Figure("Merges that it takes", len(stats["merges"]), 1, True)]

    def _bound(self, name: str, sort: Sort, target: float) -> Figure:
        def bound() -> float:
            cpu_seconds, stats = self._run(sort)
            chains = [phase["chain_seconds"] for phase in stats["phases"].values()]
            return cpu_seconds / float(sum(chains))
        return Figure(f"Work over longest chain at {MANY_THREADS} threads: {name}",
                      statistics.median(bound() for _ in range(self.rounds)), target, False)


def markdown(title: str, figures: list[Figure]) -> str:
    return table([title, "Measured", "Target"], [figure.row() for figure in figures])
