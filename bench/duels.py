"""Races with one rival each, where a sort's command line does not describe the work."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from inputs import Inputs
from measure import RaceError
from report import table

Side = Callable[[], float]  # Does the work once, and returns the seconds that count.


@dataclass(frozen=True)
class Arena:
    spillway: str
    inputs: Inputs
    threads: int
    scratch: Path


@dataclass
class Duel:
    work: str
    rival: str
    ours: Side
    theirs: Side
    check: Callable[[], bool]  # Whether the two last results agree.
    target: float | None = None  # For their time over ours.
    peak_rss_bytes: dict[str, int] = field(default_factory=dict)  # If the sides measure it.
    memory_target: float | None = None  # For their peak over ours.
    seconds: dict[str, list[float]] = field(default_factory=lambda: {"ours": [], "theirs": []})

    def run(self, rounds: int, peer_rounds: int) -> None:
        self.ours()
        for number in range(rounds):
            sides = [("ours", self.ours)] + [("theirs", self.theirs)] * (number < peer_rounds)
            for name, side in sides[::-1 if number % 2 else 1]:
                self.seconds[name].append(side())
                print(f"{self.work}: {name} {self.seconds[name][-1]:.3f} s", file=sys.stderr)
        if not self.check():
            raise RaceError(f"{self.work}: the result differs from that of {self.rival}")

    def row(self) -> list[str]:
        ours, theirs = (statistics.median(self.seconds[name]) for name in ("ours", "theirs"))
        ratio = f"{theirs / ours:.2f}x"
        verdict = "" if self.target is None else judge(theirs / ours, self.target)
        if self.memory_target is not None:
            memory = self.peak_rss_bytes["theirs"] / self.peak_rss_bytes["ours"]
            ratio += f"; memory {memory:.1f}x"
            verdict += f"; memory {judge(memory, self.memory_target)}"
        peaks = {side: f" in {size >> 20} MiB" for side, size in self.peak_rss_bytes.items()}
        return [self.work, f"{ours:.2f} s{peaks.get('ours', '')}", self.rival,
                f"{theirs:.2f} s{peaks.get('theirs', '')}", ratio, verdict]


def judge(ratio: float, target: float) -> str:
    return f"{target:g}x: {'met' if ratio >= target else '**missed**'}"


def timed(command: list[str]) -> float:
    os.sync()
    start = time.perf_counter()
    if subprocess.call(command, stdin=subprocess.DEVNULL) != 0:
        raise RaceError(f"failed: {' '.join(command)}")
    return time.perf_counter() - start


def markdown(duels: list[Duel]) -> str:
    return table(["Work", "Spillway", "Rival", "Its time", "Ratio", "Target"],
                 [duel.row() for duel in duels])
