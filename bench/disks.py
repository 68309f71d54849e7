"""How busy the store keeps emulated disks, and whether the emulator acts as a real disk does."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from control_group import throttled_disk
from inputs import Inputs
from measure import RaceError, measure, warm
from scaling import Figure
from workloads import MB, MEMORY_MIB

MIB = 1 << 20
# Read and write, in MiB a second. They are typed anew, so that a wrong preset would show.
BANDWIDTHS = {"hdd": (180, 180), "cloud": (125, 125), "sata": (520, 480), "nvme": (3200, 2400)}
# Every time of the preset is four times as long, as if there were four times the cores.
SLOWED_NVME = "read=800M,write=600M,iops=125000,latency=200us"
PLAIN = ["--spill-codec", "none"]


def emulating(*disks: str) -> list[str]:
    return [f"--emulate-disk={disk}" for disk in disks]


@dataclass(frozen=True)
class Disks:
    spillway: str
    inputs: Inputs
    threads: int
    scratch: Path
    rounds: int

    def figures(self) -> list[Figure]:
        warm([self._input()])
        self._run([])  # The warm-up.
        cloud = self._median(emulating("cloud") + PLAIN)
        four = self._median(emulating(*["cloud"] * 4) + PLAIN)
        return [
            *(self._bandwidth(name, *rates, cloud if name == "cloud" else
                              self._median(emulating(name) + PLAIN))
              for name, rates in BANDWIDTHS.items()),
            self._bandwidth("nvme at a quarter of its speed", 800, 600,
                            self._median(emulating(SLOWED_NVME) + PLAIN)),
            Figure("Four cloud disks, over one", cloud["seconds"] / four["seconds"], 3.6, False),
            *self._defaults("hdd"), *self._defaults("cloud"), *self._throttled(cloud["seconds"])]

    def _input(self) -> Path:
        return self.inputs.generated("random", 2000 * MB)

    def _options(self) -> list[str]:
        return ["-S", f"{MEMORY_MIB}M", f"--parallel={self.threads}", "-T", str(self.scratch)]

    def _run(self, options: list[str], prefix: tuple[str, ...] = ()) -> dict[str, Any]:
        output, stats = self.scratch / "output", self.scratch / "stats.json"
        # A -T for each disk.
        more = ["-T", str(self.scratch)] * (sum("emulate" in word for word in options) - 1)
        measure([*prefix, self.spillway, "sort", *self._options(), *more, *options,
                 f"--stats={stats}", "-o", str(output), str(self._input())], "C", output, 0)
        output.unlink()
        result: dict[str, Any] = json.loads(stats.read_text())
        return result

    def _median(self, options: list[str], prefix: tuple[str, ...] = ()) -> dict[str, Any]:
        runs = [self._run(options, prefix) for _ in range(self.rounds)]
        return sorted(runs, key=lambda stats: float(stats["seconds"]))[len(runs) // 2]

    @staticmethod
    def _bandwidth(name: str, read: int, write: int, stats: dict[str, Any]) -> Figure:
        counters = stats["counters"]
        least = (counters["FILE_BYTES_READ"] / read + counters["FILE_BYTES_WRITTEN"] / write) / MIB
        return Figure(f"Share of the bandwidth, over the whole sort: {name}",
                      least / stats["seconds"], 0.9, False)

    def _defaults(self, disk: str) -> list[Figure]:
        done = subprocess.run(
            [self.spillway, "tune", "--json", "--repeats=1", "--sweep=codec=lz4,zstd",
             "--sweep=block.kb=auto,1024", *self._options(), *emulating(disk), str(self._input())],
            capture_output=True, text=True, env={"LC_ALL": "C"})
        if done.returncode != 0:
            raise RaceError(f"tune failed: {done.stderr}")
        seconds = [point["median_seconds"] for point in json.loads(done.stdout)["points"]]
        blocking = self._run([*emulating(disk), "--io", "sync"])["seconds"]
        return [Figure(f"The default's time over the best that tune finds: {disk}",
                       seconds[0] / min(seconds), 1.1, True),
                Figure(f"The time of --io sync over the default's: {disk}",
                       blocking / seconds[0], 1.3, False)]

    def _throttled(self, emulated_seconds: float) -> list[Figure]:
        """The output stays in the page cache, so the throttle only sees the spills."""
        with throttled_disk(self.scratch, 125 * MIB, 3000) as prefix:
            real = self._median([*PLAIN, "-D", "spillway.spill.direct=true"], tuple(prefix))
        return [Figure("The emulated cloud's error against a disk throttled alike",
                       abs(emulated_seconds / real["seconds"] - 1), 0.1, True)]
