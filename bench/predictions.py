"""How far the seconds of `plan` lie from those of real runs."""

import json
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import engine_duels
from duels import Arena
from measure import RaceError, warm
from report import table
from workloads import MB

TOLERANCE = 0.25
# The kind of input, and the options.
CASES = [
    ("random", "-S 256M"), ("random", "-S 4G"), ("random", "-S 64M --parallel 1"),
    ("urls", "-S 64M"), ("bed", "-S 64M -k1,1 -k2,2n"), ("integers", "-S 64M -n"),
    ("csv", "-S 64M --csv --by date:date"),
    ("urls", "-S 32M --batch-size 4"), ("urls", "-S 32M --batch-size 8"),
    ("urls", "-S 64M --spill-codec lz4"), ("urls", "-S 64M --spill-codec zstd"),
    ("words", "-S 64M -u"), ("urls", "-S 64M -u"), ("urls", "-S 64M -u --keep-order"),
    ("csv", "-S 64M --as join --csv --on id"), ("parquet", "-S 176M --by shipdate --by comment"),
    ("random", "-S 128M --spill-codec none --emulate-disk hdd"),
    ("random", "-S 128M --spill-codec none --emulate-disk cloud"),
    ("random", "-S 128M --spill-codec none --emulate-disk sata"),
    ("random", "-S 128M --spill-codec none --emulate-disk nvme"),
    ("urls", "-S 128M --emulate-disk hdd"), ("urls", "-S 64M --emulate-disk cloud"),
    ("urls", "-S 64M --emulate-disk cloud --io sync"),
    ("urls", "-S 32M --batch-size 4 --spill-codec lz4 --emulate-disk cloud"),
    ("urls", "--as map --mapper builtin:lines"),
    ("urls", "--as job --mapper builtin:lines --reducers 2"),
    ("urls", "--as job --mapper builtin:lines --reducers 2 --emulate-disk cloud"),
]


@dataclass(frozen=True)
class Comparison:
    work: str
    planned: dict[str, Any]
    real: dict[str, Any]

    def error(self) -> float:
        return float(self.planned["seconds"] / self.real["seconds"] - 1)

    def row(self) -> list[str]:
        written = [stats["counters"].get("FILE_BYTES_WRITTEN", 0) // MB
                   for stats in (self.planned, self.real)]
        error = f"{self.error():+.0%}"
        return [self.work, f"{self.planned['seconds']:.2f} s", f"{self.real['seconds']:.2f} s",
                error if abs(self.error()) <= TOLERANCE else f"**{error}**",
                f"{written[0]} and {written[1]} MB"]


def _output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env={"LC_ALL": "C"})
    if done.returncode != 0:
        raise RaceError(f"failed: {' '.join(command)}\n{done.stderr}")
    return done.stdout


def _compare(arena: Arena, kind: str, options: str, rounds: int) -> Comparison:
    words = options.split()
    command = "sort"
    if "--as" in words:
        command = words.pop(words.index("--as") + 1)
        words.remove("--as")
    if command == "sort" and "--parallel" not in words:
        words.append(f"--parallel={arena.threads}")
    files = [engine_duels.table_file(arena, "lineitem") if kind == "parquet"
             else str(arena.inputs.generated(kind, 600 * MB))]
    if command == "join":
        files.append(str(arena.inputs.generated(kind, 200 * MB)))
    words += ["-T", str(arena.scratch)]
    output = arena.scratch / ("output.parquet" if kind == "parquet" else "output")
    stats = arena.scratch / "stats.json"
    places = files if command in ("sort", "join") else ["--input", *files]

    def run() -> dict[str, Any]:
        _output_of([arena.spillway, command, *words, f"--stats={stats}", "--output", str(output),
                    *places])
        shutil.rmtree(output) if output.is_dir() else output.unlink()
        shutil.rmtree(f"{output}.logs", ignore_errors=True)
        result: dict[str, Any] = json.loads(stats.read_text())
        return result

    def plan() -> dict[str, Any]:
        result: dict[str, Any] = json.loads(
            _output_of([arena.spillway, "plan", "--json", "--as", command, *words, *files]))
        return result

    def warm_run() -> dict[str, Any]:
        """A virtual machine may give free memory back to its host while `plan` runs."""
        run()
        return run()

    warm([Path(file) for file in files])
    pairs = [(plan(), run())]
    if pairs[0][1]["seconds"] < 2.5:  # Otherwise a disk sets the pace, and there is little noise.
        pairs = [(plan(), warm_run()) for _ in range(rounds)]
    planned, real = (sorted(side, key=lambda stats: float(stats["seconds"]))[len(side) // 2]
                     for side in zip(*pairs))
    return Comparison(f"{kind}, `{options}`", planned, real)


def markdown(arena: Arena, rounds: int) -> str:
    comparisons = [_compare(arena, kind, options, rounds) for kind, options in CASES]
    errors = [abs(comparison.error()) for comparison in comparisons]
    return (table(["Work", "Predicted", "Real", "Error", "Files written, predicted and real"],
                  [comparison.row() for comparison in comparisons])
            + f"\n\n{sum(error <= TOLERANCE for error in errors)} of {len(errors)} lie within "
              f"{TOLERANCE:.0%}, and the median error is {statistics.median(errors):.0%}.")
