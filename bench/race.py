"""Races Spillway against other programs with the same memory and threads.

Fails if a contender does, or if outputs differ. A missed target is only reported.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
import data_set_duels
import disks
import duels
import engine_duels
import hadoop_duels
import predictions
import scaling
import sorter_duels
import spread_study
import table_duels
import task_duels
from contenders import GUNZIPS, PEERS, PROGRAMS, Field
from control_group import memory_limit
from inputs import Inputs
from measure import RaceError, Run, evict, fingerprint, measure, warm
from report import Result, headline, markdown, to_json
from workloads import GROUPS, MEMORY_MIB, REAL_FILE, WORKLOADS, Query, Task, Workload

BUILD = Path(__file__).resolve().parent.parent / "build"
DUELS = {**hadoop_duels.DUELS, **task_duels.DUELS, **sorter_duels.DUELS, **engine_duels.DUELS,
         **table_duels.DUELS, **data_set_duels.DUELS}
DUEL_GROUPS = {"tasks": task_duels.DUELS, "engines": engine_duels.DUELS,
               "tables": table_duels.DUELS, "data-sets": data_set_duels.DUELS}
STUDIES = ("scaling", "disks", "predictions", "spread")
STARTUP_REPEATS = 200


def parse_arguments(words: list[str]) -> argparse.Namespace:
    known = [*GROUPS, *(workload.name for workload in WORKLOADS), *DUEL_GROUPS, *DUELS, *STUDIES]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"workloads (default all): {', '.join(known)}")
    add("--scale", type=float, default=1, metavar="F", help="multiply the input sizes by F")
    add("--rounds", type=int, default=3, metavar="N", help="timed rounds (default 3)")
    add("--peer-rounds", type=int, metavar="N", help="the others run in only the first N rounds")
    add("--peers", default=",".join(PEERS), metavar="LIST",
        help="default %(default)s; gnu is $SPILLWAY_GNU_SORT, debian the system's sort")
    add("--threads", "--parallel", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--data", type=Path, default=BUILD / "bench-data", metavar="DIR",
        help="where inputs are kept and outputs written")
    add("--json", type=Path, metavar="FILE", help="every run (default results.json in --data)")
    add("--chart", type=Path, metavar="FILE", help="draw the seven as SVG")
    add("--spillway", default=str(BUILD / "bin/spillway"), metavar="PATH")
    add("--file", type=Path, metavar="PATH", help="race on this file; sort's options follow --")
    add("--memory", type=int, default=MEMORY_MIB, metavar="MIB",
        help="everyone's budget for --file (default %(default)s)")
    add("--locale", default="C", help="LC_ALL for --file (default C)")

    end = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_intermixed_args(words[:end])
    for group in DUEL_GROUPS.keys() & arguments.names:
        arguments.names += DUEL_GROUPS[group]
    arguments.sort_options = tuple(words[end + 1:])
    arguments.peers = [peer for peer in arguments.peers.split(",") if peer]
    if arguments.peer_rounds is None:
        arguments.peer_rounds = arguments.rounds
    for given, choices in ((arguments.names, known), (arguments.peers, PEERS)):
        if unknown := [name for name in given if name not in choices]:
            parser.error(f"unknown name '{unknown[0]}'; choose from {', '.join(choices)}")
    if min(arguments.rounds, arguments.peer_rounds, arguments.threads, arguments.scale) <= 0:
        parser.error("rounds, threads and scale must be positive")
    if arguments.names if arguments.file else arguments.sort_options:
        parser.error("give either workloads, or --file PATH -- SORT_OPTIONS")
    return arguments


def find_peers(wanted: list[str], spillway: str) -> dict[str, str]:
    programs = {"gnu": os.environ.get("SPILLWAY_GNU_SORT", ""), "debian": "/usr/bin/sort",
                "copy": "dd", "duckdb": os.environ.get("SPILLWAY_DUCKDB", "duckdb"),
                "one-thread": spillway,
                **{name: os.path.join(os.environ.get("SPILLWAY_GUNZIPS", ""), name)
                   for name in GUNZIPS}}
    found = {}
    for peer in wanted:
        if program := shutil.which(programs[peer]):
            found[peer] = program
        else:
            print(f"skipping {peer}, which is not installed", file=sys.stderr)
    return found


def version(program: str) -> str:
    return subprocess.check_output([program, "--version"], text=True).partition("\n")[0]


def race(field: Field, workload: Workload, files: list[Path], rounds: int,
         peer_rounds: int) -> Result:
    contenders = field.contenders(workload, files)
    output = field.output(workload)
    repeats = STARTUP_REPEATS if workload.task is Task.STARTUP else 0
    runs: dict[str, list[Run]] = {contender.name: [] for contender in contenders}
    warm(files)
    stats = field.scratch / "stats.json"
    asks_stats = [] if workload.task is Task.CHECK else [f"--stats={stats}"]
    measure(contenders[0].command + asks_stats, workload.locale, output, 0)  # The warm-up.
    temp_bytes = json.loads(stats.read_text())["peak_temp_bytes"] if asks_stats else 0
    answer = fingerprint(workload.task, output)
    for round_number in range(rounds):
        running = contenders if round_number < peer_rounds else contenders[:1]
        first = round_number % len(running)  # So that nobody always follows the same program.
        for contender in running[first:] + running[:first]:
            if workload.task is Task.UNCACHED:
                evict(files)
            try:
                with memory_limit(workload.limit_mib) as limited:
                    run = measure(limited + contender.command, workload.locale, output, repeats)
            except RaceError:
                if contender.name != "duckdb":
                    raise
                print(f"{workload.name}: duckdb cannot do this job", file=sys.stderr)
                continue
            runs[contender.name].append(run)
            print(f"{workload.name}: {contender.name} {run.wall_seconds:.4f} s", file=sys.stderr)
            if contender.sorts and fingerprint(workload.task, output) != answer:
                raise RaceError(f"{workload.name}: {contender.name}'s output differs from "
                                "spillway's first")
    output.unlink(missing_ok=True)
    return Result(workload, sum(path.stat().st_size for path in files), temp_bytes,
                  {name: timed for name, timed in runs.items() if timed})


def select_workloads(arguments: argparse.Namespace) -> list[Workload]:
    if arguments.file:
        is_plain = not arguments.sort_options and arguments.locale == "C"
        return [Workload(arguments.file.name, "", 0, arguments.sort_options,
                         targets=REAL_FILE if is_plain else {}, locale=arguments.locale,
                         memory_mib=arguments.memory, query=Query() if is_plain else None)]
    return [load for name, group in GROUPS.items() for load in group
            if not arguments.names or name in arguments.names or load.name in arguments.names]


def run_duels(arguments: argparse.Namespace, arena: duels.Arena) -> tuple[list[duels.Duel], bool]:
    """Returns those that finished, and whether all did."""
    names = [name for name in DUELS
             if name in arguments.names or not (arguments.names or arguments.file)]
    finished = []
    for name in names:
        try:
            duel = DUELS[name](arena)
            duel.run(arguments.rounds, arguments.peer_rounds)
            finished.append(duel)
        except (RaceError, OSError) as error:
            print(f"bench: {error}", file=sys.stderr)
    return finished, len(finished) == len(names)


def run_study(name: str, arena: duels.Arena, rounds: int) -> str:
    if name == "predictions":
        return predictions.markdown(arena, rounds)
    if name == "spread":
        return spread_study.markdown(arena, rounds)
    if name == "disks":
        study = disks.Disks(arena.spillway, arena.inputs, arena.threads, arena.scratch, rounds)
        return scaling.markdown("Disks", study.figures())
    return scaling.markdown(
        "Scaling", scaling.Scaling(arena.spillway, arena.inputs, arena.scratch, rounds).figures())


def main() -> int:
    arguments = parse_arguments(sys.argv[1:])
    data = arguments.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    inputs = Inputs(data, arguments.spillway, arguments.scale)
    peers = find_peers(arguments.peers, arguments.spillway)
    programs = {"spillway": arguments.spillway,
                **{name: peers[name] for name in PROGRAMS if name in peers}}
    versions = {name: version(program) for name, program in programs.items()}
    workloads = select_workloads(arguments)
    results = []
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        field = Field(arguments.spillway, peers, arguments.threads, Path(scratch), inputs)
        for workload in workloads:
            try:
                files = [arguments.file.resolve()] if arguments.file else inputs.files(workload)
                results.append(
                    race(field, workload, files, arguments.rounds, arguments.peer_rounds))
            except (RaceError, OSError) as error:  # The other races are still worth having.
                print(f"bench: {error}", file=sys.stderr)
        arena = duels.Arena(arguments.spillway, inputs, arguments.threads, Path(scratch))
        fought, are_all_fought = run_duels(arguments, arena)
        for name in STUDIES:
            if name in arguments.names or not (arguments.names or arguments.file):
                print(f"{run_study(name, arena, arguments.rounds)}\n", flush=True)

    if results:
        print(f"{markdown(results)}\n")
    if arguments.chart:
        arguments.chart.write_text(chart.svg(headline(results) or results))
    if fought:
        print(f"{duels.markdown(fought)}\n")
    print(f"Medians, with {field.threads} threads.")
    print("\n".join(f"- {name}: {text}" for name, text in versions.items()))
    setting = {"threads": field.threads, "versions": versions,
               "duels": {f"{duel.work}, {duel.rival}": duel.seconds for duel in fought}}
    (arguments.json or data / "results.json").write_text(to_json(results, setting))
    return 0 if len(results) == len(workloads) and are_all_fought else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RaceError, OSError) as failure:
        sys.exit(f"bench: {failure}")
