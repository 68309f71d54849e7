"""What --executor costs: its processor time on this machine, and the scheduler's for 500 nodes."""

import filecmp
import statistics
import subprocess
import sys
from pathlib import Path

from duels import Arena
from measure import RaceError, Run, measure, warm
from report import table
from table_duels import table_file

MOST_COST = 1.6
SHARDS = 8
LINES_BYTES = 600_000_000

# A title, the command, and its inputs: a kind of lines, or tables.
WORKS = [
    ("URLs", "sort", ["urls"]),
    ("Random lines", "sort", ["random"]),
    ("Integers", "sort -n", ["integers"]),
    ("CSV by a date and a number", "sort --csv --by day:date --by amount:number", ["sales.csv"]),
    ("Its count and sum by id", "sort --csv --per id:number --count --sum amount", ["sales.csv"]),
    ("Its join", "join --csv --on id:number", ["sales.csv", "customers.csv"]),
    ("JSON Lines", "sort --jsonl --by day:date --by amount:number", ["sales.jsonl"]),
    ("Parquet", "sort --by day --by amount", ["sales.parquet"]),
]
BUDGETS: dict[str, list[str]] = {"default": [], "256 MiB": ["-S256M"]}


def compare(arena: Arena, command: list[str], suffix: str, rounds: int) -> list[str]:
    """The plain sort's processor time, and the ratios to it for one file and for shards."""
    def output(name: str) -> Path:
        return arena.scratch / (name + suffix)

    shards = ["--shards", str(SHARDS)]
    sides: dict[str, list[str]] = {"plain": [], "spread": ["--executor=local"], "plain-%d": shards,
                                   "spread-%d": ["--executor=local", *shards]}
    runs: dict[str, list[Run]] = {name: [] for name in sides}
    for number in range(rounds + 1):
        for name, options in list(sides.items())[::-1 if number % 2 else 1]:
            for shard in arena.scratch.glob("*-?" + suffix):
                shard.unlink()
            runs[name].append(measure([*command, *options, "-o", str(output(name))], "C",
                                      output(name), 0))
    if suffix != ".parquet" and not filecmp.cmp(output("plain"), output("spread"), False):
        raise RaceError(f"the result differs under --executor: {' '.join(command)}")
    for path in arena.scratch.glob("*" + suffix):
        path.unlink()
    seconds = {name: statistics.median(run.cpu_seconds for run in timed[1:])
               for name, timed in runs.items()}
    ratios = [seconds["spread"] / seconds["plain"], seconds["spread-%d"] / seconds["plain-%d"]]
    return [f"{seconds['plain']:.2f} s", *(f"{ratio:.2f}x" for ratio in ratios),
            "met" if max(ratios) <= MOST_COST else "**missed**"]


def markdown(arena: Arena, rounds: int) -> str:
    rows = []
    for title, words, names in WORKS:
        inputs = [Path(table_file(arena, name)) if "." in name
                  else arena.inputs.generated(name, LINES_BYTES) for name in names]
        warm(inputs)
        for budget, options in BUDGETS.items():
            command = [arena.spillway, *words.split(), *options, f"--parallel={arena.threads}",
                       "-T", str(arena.scratch), *map(str, inputs)]
            rows.append([title, budget, *compare(arena, command, inputs[0].suffix or ".txt",
                                                 rounds)])
            print(rows[-1], file=sys.stderr)
    costs = table(["Work", "Memory", "Plain", "One file", f"{SHARDS} shards",
                   f"At most {MOST_COST}x"], rows)
    program = Path(arena.spillway).with_name("scheduler_study")
    return f"{costs}\n\n{subprocess.check_output([program], text=True)}"
