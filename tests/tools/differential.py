"""Draws options, keys, locales and data, and demands GNU sort's bytes and exit status.

Each case follows from its seed alone, so `--first SEED --cases 1` repeats a failure.
"""

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LOCALES = ["C", "C", "C", "C.UTF-8", "en_US.UTF-8", "en_US.UTF-8", "en_US.UTF-8", "de_DE.UTF-8",
           "cs_CZ.UTF-8", "da_DK.UTF-8", "fr_FR.UTF-8", "sv_SE.UTF-8", "de_DE.ISO-8859-1"]


def pieces(text: str) -> list[bytes]:
    return [piece.encode("utf-8", "surrogateescape") for piece in text.split("|")]


# Values are joined from a few pieces of one kind, so that near ties are common.
KINDS = [
    pieces("a|b|A|B|ab|c|h|ch|Ch|CH|aa|Aa|z|_|-| |.|1|2|20|'|l|L|ss"),
    pieces("e|E|é|É|è|e\u0301|å|ä|Ä|ø|ß|ss|č|l·|l|æ|ae|я|й|и\u0306|한|글|中|😀|\ue000|เก|ก|-|a"),
    pieces("\udcff|\udc80|\udcc3|\udce2\udc82|\udcc0\udc80|\udce9|\0|\1|\r|\x7f|\v|a|B|é|\u00a0"),
    pieces("0|00|1|9|12|255|256|65536|4294967296|18446744073709551616|"
           "99999999999999999999|-|.|,| "),
    pieces("1|0|5|.|,|e|E|e-|e+|e30|e-30|e4000|e-4940|e9999|-|+|0x|p1|f|inf|nan|NAN(1)|"
           "1234567890123456789| |\v"),
    pieces("1|0|10|999|1024|.5|,|,000|-|K|k|M|m|G|T|P|E|Z|Y|R|Q|i|B| "),
    pieces("1|0|01|10|9|.|..|~|-|_|a|b|Z|rc|.tar|.gz|.7z|.~|+|12345678901234567890123"),
    pieces("Jan|jan|FEB|Mar|mär|MÄR|May|Mai|Okt|Oct|dec|Dez|janv.|févr.|juil.|čen|čec|led|maj| |x"),
]

# Ways to make a few hundred lines spill and merge in several passes.
PRESSURES: list[list[str]] = [
    [],
    ["-D", "io.sort.mb=1", "-D", "io.sort.record.percent=0.001"],
    ["-D", "io.sort.mb=1", "-D", "io.sort.spill.percent=0.002", "-D", "io.sort.factor=2"],
    ["-D", "io.sort.mb=1", "-D", "io.sort.spill.percent=0.004", "-D", "io.sort.factor=3",
     "--parallel=4", "--spill-codec=lz4"],
]


@dataclass
class Case:
    options: list[str]
    ours_only: list[str]
    filter: str  # The rest of GNU's pipeline, for what ours does in one step.
    environment: dict[str, str]
    files: list[bytes]
    presort: bool


def draw_letters(rng: random.Random) -> str:
    letters = rng.choice(["", "", "", "n", "n", "g", "h", "M", "V", "V", "R", "d", "i"])
    letters += "".join(letter for letter in "bfr" if rng.random() < 0.2)
    return letters + (rng.choice("dinV") if rng.random() < 0.03 else "")


def draw_key(rng: random.Random) -> list[str]:
    def position(least_field: int, least_offset: int) -> str:
        offset = f".{rng.randint(least_offset, 4)}" if rng.random() < 0.25 else ""
        return f"{rng.randint(least_field, 3)}{offset}"

    letters = draw_letters(rng)
    if rng.random() < 0.05:
        return ["+" + position(0, 0) + letters] + ["-" + position(0, 0)] * rng.randint(0, 1)
    if rng.random() < 0.4:
        field = rng.randint(1, 3)
        return [f"-k{field},{field}{letters}"]
    end = "," + position(1, 0) + rng.choice(["", "", "b"]) if rng.random() < 0.7 else ""
    return ["-k" + position(1, 1) + letters + end]


def draw_file(rng: random.Random, kinds: list[list[bytes]], separator: bytes, end: bytes) -> bytes:
    # A long shared start takes keys past the length that is encoded. It is no longer than that
    # needs, since strcoll() takes quadratic time on runs of digits.
    start = (rng.choice(kinds[0]) * rng.choice([0] * 8 + [12, 450]))[:450]
    most_pieces = rng.choice([1, 2, 3, 6])
    lines = []
    for _ in range(rng.choice([0, 1, 5, 40, 300, 300, 2000 if not start else 60])):
        values = [b"".join(rng.choices(kind, k=rng.randint(0, most_pieces))) for kind in kinds]
        line = start + separator.join(values[:rng.choice([1, 2, 3, 3, 3])])
        lines.append(line.replace(b"\0", b"\n") if end == b"\0" else line)
    return end.join(lines) + (end if lines and rng.random() < 0.9 else b"")


def draw_case(rng: random.Random) -> Case:
    options = [f"-{letter}" for letter in (draw_letters(rng) if rng.random() < 0.6 else "")]
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
        options += draw_key(rng)
    options += [flag for flag in ("-s", "-u", "-z") if rng.random() < 0.2]
    separator = rng.choice([" ", "  ", "\t", ":", ",", "."])
    if separator in ":,." or (len(separator) == 1 and rng.random() < 0.3):
        options += ["-t", separator]
    options.append("--random-source=salt")

    mode = rng.choice([""] * 8 + ["-m", "-m", "-c", "-C", "--debug", "count", "limit"])
    ours_only = list(rng.choice(PRESSURES))
    pipeline = ""
    zero = " -z" if "-z" in options else ""
    if mode == "count":
        ours_only.append("--count")
        pipeline = "LC_ALL=C uniq -c" + zero
    if mode == "limit" or (mode == "count" and rng.random() < 0.3):
        limit = rng.choice([0, 1, 7, 100, 5000])
        ours_only.append(f"--limit={limit}")
        pipeline += ("|" if pipeline else "") + f"head -n {limit}{zero}"
    if mode.startswith("-"):
        options.append(mode)

    environment = {"LC_ALL": rng.choice(LOCALES)}
    if rng.random() < 0.15:
        categories = ("LC_COLLATE", "LC_NUMERIC", "LC_CTYPE", "LC_TIME")
        environment = {category: rng.choice(LOCALES) for category in categories}
    kinds = [rng.choice(KINDS)] * 3 if rng.random() < 0.5 else rng.choices(KINDS, k=3)
    count = 1 if mode in ("-c", "-C") else rng.choice([1, 1, 2, 5])
    end = b"\0" if zero else b"\n"
    files = [draw_file(rng, kinds, separator.encode(), end) for _ in range(count)]
    if mode == "count" and environment.get("LC_ALL") != "C":
        # sort | uniq -c miscounts lines that a locale cannot tell apart.
        files = [bytes(byte for byte in file if 32 <= byte < 127 or byte in b"\0\t\n")
                 for file in files]
    return Case(options, ours_only, pipeline, environment, files,
                presort=mode in ("-m", "-c", "-C") and rng.random() < 0.7)


def find_difference(case: Case, gnu: str, spillway: str, directory: Path) -> str | None:
    def run(command: list[str]) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, cwd=directory, env={"LANGUAGE": "en", **case.environment},
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=120)

    names = [f"input{number}" for number in range(len(case.files))]
    for name, data in zip(names, case.files):
        (directory / name).write_bytes(data)
        if case.presort:
            run([gnu, *case.options[:-1], "-o", name, name])
    want = run([gnu, *case.options, *names])
    if case.filter:
        want.stdout = subprocess.run(["sh", "-c", case.filter], input=want.stdout,
                                     capture_output=True).stdout
    got = run([spillway, "sort", *case.ours_only, *case.options, *names])
    if want.returncode != got.returncode:
        return f"status {got.returncode}, not {want.returncode}: {got.stderr[:300]!r}"
    if want.returncode == 1 and want.stderr.split(b": ")[1:3] != got.stderr.split(b": ")[1:3]:
        return f"reported {got.stderr[:200]!r}, not {want.stderr[:200]!r}"
    if want.stdout == got.stdout:
        return None
    at = next((i for i, pair in enumerate(zip(want.stdout, got.stdout)) if pair[0] != pair[1]), 0)
    near = slice(max(0, at - 40), at + 60)
    return f"from byte {near.start}:\n  ours {got.stdout[near]!r}\n  GNU  {want.stdout[near]!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gnu", required=True, help="GNU sort 9.11")
    parser.add_argument("--spillway", required=True)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="work in this directory, and leave the files")
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        directory = arguments.keep or Path(scratch)
        (directory / "salt").write_bytes(bytes(range(16)))
        for seed in range(arguments.first, arguments.first + arguments.cases):
            case = draw_case(random.Random(seed))
            difference = find_difference(case, arguments.gnu, arguments.spillway, directory)
            if difference:
                failures += 1
                print(f"seed {seed}: {case.environment}",
                      shlex.join(case.ours_only + case.options), difference, sep="\n  ")
    print(f"{arguments.cases - failures} of {arguments.cases} cases match")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
