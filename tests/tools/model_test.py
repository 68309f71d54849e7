"""Groups, orders, shards and joins of random rows, against a model of them in Python.

Usage: model_test.py SPILLWAY [CASES [FIRST_SEED]]
"""

import csv
import io
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from decimal import Decimal
from itertools import groupby
from pathlib import Path

Row = tuple[str, str, str]  # A key, which may be missing, a number, and a tag.
NAMES = ("k", "n", "tag")


class Case:
    """Rows, the format that they are saved in, and settings that make them spill."""

    def __init__(self, program: str, seed: int, directory: Path) -> None:
        self.program, self.directory = program, directory
        self.random = random.Random(seed)
        self.is_json = self.random.random() < 0.5
        self.keys = self.random.choice([2, 300, 20000])
        self.stem = self.random.choice(["", "", 'a,"b', "x" * 420])
        self.settings = [f"--parallel={self.random.choice([1, 2, 5])}", "-T", str(directory)]
        self.settings += ["-Dio.sort.mb=1", "--batch-size=2"][:self.random.randrange(3)]
        self.rows = self.make_rows(self.random.choice([30, 30000]) // (1 + len(self.stem) // 80))

    def make_rows(self, count: int) -> list[Row]:
        pick = self.random.randrange
        return [(self.stem + str(pick(self.keys)) if pick(50) else "",
                 str(Decimal(pick(-999, 999)).scaleb(-pick(3))), f"t{pick(3)}")
                for _ in range(count)]

    def save(self, name: str, rows: list[Row], names: tuple[str, ...] = NAMES) -> str:
        with (self.directory / name).open("w", newline="") as file:
            if self.is_json:
                file.writelines(f'{{"k":{json.dumps(key or None)},"{names[1]}":{number},'
                                f'"{names[2]}":"{tag}"}}\n' for key, number, tag in rows)
            else:
                csv.writer(file).writerows([names, *rows])
        return name

    def parse(self, text: str) -> list[tuple[str, ...]]:
        if self.is_json:
            return [tuple(value or "" for value in json.loads(line, parse_float=str,
                                                              parse_int=str).values())
                    for line in text.splitlines()]
        return [tuple(row) for row in csv.reader(io.StringIO(text))][1:]

    def run(self, options: str, *files: str) -> list[tuple[str, ...]]:
        command = [self.program, *options.split(), "--jsonl" if self.is_json else "--csv",
                   *self.settings, *(files or [self.save("input", self.rows)])]
        return self.parse(subprocess.check_output(command, cwd=self.directory, text=True,
                                                  env={**os.environ, "LC_ALL": "C"}))


def key_order(key: str) -> tuple[bool, str]:
    return not key, key


def groups(rows: list[Row]) -> list[list[Row]]:
    ordered = sorted(rows, key=lambda row: key_order(row[0]))
    return [list(group) for _, group in groupby(ordered, lambda row: row[0])]


def top_of_each_group(case: Case) -> bool:
    limit = case.random.choice([1, 3, 500])
    return case.run(f"sort --per k --by n:number:desc --limit {limit}") == [
        row for group in groups(case.rows)
        for row in sorted(group, key=lambda row: -Decimal(row[1]))[:limit]]


def totals(case: Case) -> bool:
    rows = [(group[0][0], str(len(group)), str(sum(Decimal(row[1]) for row in group)))
            for group in groups(case.rows)]
    return (case.run("sort --per k --count --sum n") == rows
            and case.run("sort --per k --by-count --sum n --limit 900")
            == sorted(rows, key=lambda row: -int(row[1]))[:900])


def distinct_rows(case: Case) -> bool:
    case.rows = [(key, "1", tag) for key, _, tag in case.rows]
    return case.run("sort --by k --count") == [
        (*row, str(count)) for group in groups(case.rows)
        for row, count in sorted(Counter(group).items())]


def first_of_each_key(case: Case) -> bool:
    firsts: dict[tuple[str, str], Row] = {}
    for row in case.rows:
        firsts.setdefault((row[0], row[2]), row)
    return case.run("sort -u --keep-order --by k --by tag") == list(firsts.values())


def shards(case: Case) -> bool:
    count, limit = case.random.randint(1, 6), case.random.choice([2, 10**9])
    case.run(f"sort --per k --shards {count} -o part%d" + (" --limit 2" if limit == 2 else ""))
    parts = [case.parse((case.directory / f"part{number}").read_text()) for number in range(count)]
    keys = [{row[0] for row in part} for part in parts]
    return (sum(parts, []) == [row for group in groups(case.rows) for row in group[:limit]]
            and sum(map(len, keys)) == len(set().union(*keys)))


def join(case: Case) -> bool:
    others = case.make_rows(min(case.keys * 2, len(case.rows)))
    sides: dict[str, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((case.rows, others)):
        for row in rows:
            sides[row[0]][side].append(row)
    kind = case.random.choice(["inner", "left", "full", "semi", "anti"])
    gap = () if case.is_json else ("", "")
    expected: list[tuple[str, ...]] = []
    for key in sorted(sides, key=key_order):
        left, right = sides[key]
        matches = right if key else []
        if kind == "full" and not (key and left):
            expected += [(key, *gap, *row[1:]) for row in right]
        for row in left:
            if kind in ("semi", "anti"):
                expected += [row] * (bool(matches) == (kind == "semi"))
            elif matches:
                expected += [row + match[1:] for match in matches]
            elif kind != "inner":
                expected.append(row + gap)
    return expected == case.run(f"join --on k --type {kind}", case.save("a", case.rows),
                                case.save("b", others, ("k", "m", "label")))


CHECKS: list[Callable[[Case], bool]] = [top_of_each_group, totals, distinct_rows,
                                        first_of_each_key, shards, join, join]


def main(program: str, cases: str = "56", first_seed: str = "0") -> int:
    failures = 0
    for seed in range(int(first_seed), int(first_seed) + int(cases)):
        check = CHECKS[seed % len(CHECKS)]
        with tempfile.TemporaryDirectory() as directory:
            if not check(Case(os.path.abspath(program), seed, Path(directory))):
                print(f"{check.__name__} differs from the model with seed {seed}")
                failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
