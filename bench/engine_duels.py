"""Spillway as a building block: Arrow streams, Parquet files and a load of RocksDB."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from arrow_side import KEYS
from duels import Arena, Duel
from measure import RaceError

ROWS = {"integers": 60_000_000, "lineitem": 6_000_000}  # About 1 GB each, as Arrow.
MEMORY_MIB = 176
AMPLE_MIB = 4096
SIDE = [
    os.environ.get("SPILLWAY_PYTHON", sys.executable),
    str(Path(__file__).with_name("arrow_side.py"))
]


def words_from(arena: Arena, command: list[str], **variables: str) -> list[str]:
    os.sync()
    package = str(Path(arena.spillway).parent.parent / "python")
    done = subprocess.run(command, capture_output=True, text=True,
                          env={**os.environ, "PYTHONPATH": package, **variables})
    if done.returncode != 0:
        raise RaceError(f"failed: {' '.join(command)}\n{done.stderr}")
    return done.stdout.split()


def table_file(arena: Arena, table: str, share: float = 1) -> str:
    rows = round(ROWS[table] * share * arena.inputs.scale)
    return str(arena.inputs.make(f"{table}-{rows}.parquet", [*SIDE, "make", table, str(rows)]))


def batches(arena: Arena, table: str, in_memory: bool) -> Duel:
    """The input waits in memory. The result is kept only in the race that is in memory."""
    path = table_file(arena, table, 0.5 if in_memory else 1)
    rival = "pyarrow" if in_memory else "DuckDB"

    def run(engine: str, **variables: str) -> str:
        return words_from(arena, [
            *SIDE, "memory" if in_memory else "stream",
            engine.lower(), table, path,
            str(AMPLE_MIB if in_memory else MEMORY_MIB),
            str(arena.threads),
            str(arena.scratch)
        ], **variables)[0]

    return Duel(f"Arrow {'in memory' if in_memory else 'stream'}, {table}", rival,
                lambda: float(run("spillway")), lambda: float(run(rival)),
                lambda: run("spillway", CHECK="1") == run(rival, CHECK="1"),
                3 if in_memory else 5 if table == "integers" else 2)


def parquet(arena: Arena, rival: str, table: str = "lineitem") -> Duel:
    """Polars has no limit on its memory."""
    path = table_file(arena, table)
    outputs = {side: arena.scratch / f"{side}.parquet" for side in ("ours", "theirs")}
    commands = {
        "ours": [
            arena.spillway, "sort", *(f"--by={key}" for key in KEYS[table]), f"-S{MEMORY_MIB}M",
            f"--parallel={arena.threads}", "-T",
            str(arena.scratch), path, "-o"
        ],
        "theirs": [
            *SIDE, "parquet",
            rival.lower(), table, path,
            str(MEMORY_MIB),
            str(arena.threads),
            str(arena.scratch)
        ]
    }
    peaks: dict[str, int] = {}

    def run(side: str) -> float:
        outputs[side].unlink(missing_ok=True)
        rss = arena.scratch / "rss"
        os.sync()
        start = time.perf_counter()
        words = words_from(arena, ["/usr/bin/time", "-f", "%M", "-o", str(rss), *commands[side],
                                   str(outputs[side])])
        peaks[side] = max(peaks.get(side, 0), int(rss.read_text()) * 1024)
        return float(words[0]) if words else time.perf_counter() - start

    def agree() -> bool:
        ours, theirs = (words_from(arena, [*SIDE, "digest", table, str(output)])
                        for output in outputs.values())
        return ours == theirs

    return Duel(f"Parquet, {table}", rival, partial(run, "ours"), partial(run, "theirs"), agree,
                1.5, peak_rss_bytes=peaks)


def rocksdb(arena: Arena) -> Duel:
    pairs = round(9_000_000 * arena.inputs.scale)
    database = arena.scratch / "rocksdb"
    digests = {}

    def run(method: str) -> float:
        seconds, digests[method] = words_from(arena, [
            str(Path(arena.spillway).with_name("rocksdb_duel")), method, str(pairs),
            str(MEMORY_MIB << 20), str(arena.threads), str(database)])
        shutil.rmtree(database)
        return float(seconds)

    return Duel("A load of RocksDB", "Put", partial(run, "sorter"), partial(run, "put"),
                lambda: digests["sorter"] == digests["put"], 5)


DUELS: dict[str, Callable[[Arena], Duel]] = {
    **{f"arrow-{table}": partial(batches, table=table, in_memory=False) for table in ROWS},
    **{f"memory-{table}": partial(batches, table=table, in_memory=True) for table in ROWS},
    **{f"parquet-{rival.lower()}": partial(parquet, rival=rival) for rival in ("DuckDB", "Polars")},
    "rocksdb": rocksdb,
}
