"""StructSorter against STXXL's sorter, on 1 GB of fixed-size records with random 8-byte keys."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from duels import Arena, Duel
from measure import RaceError
from workloads import MEMORY_MIB


def sorter_duel(arena: Arena, record_bytes: int) -> Duel:
    records = round(10**9 * arena.inputs.scale) // record_bytes
    digests: dict[str, str] = {}

    def run(name: str) -> float:
        command = [str(Path(arena.spillway).with_name(name)), str(record_bytes), str(records),
                   str(MEMORY_MIB << 20), str(arena.threads), str(arena.scratch)]
        os.sync()
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise RaceError(f"failed: {' '.join(command)}\n{done.stderr}")
        digests[name] = done.stdout.partition("digest ")[2].split()[0]
        return seconds

    return Duel(f"StructSorter, {record_bytes}-byte records", "STXXL", lambda: run("sorter_duel"),
                lambda: run("stxxl_duel"), lambda: digests["sorter_duel"] == digests["stxxl_duel"],
                target=4 if record_bytes == 16 else 2.5)


DUELS: dict[str, Callable[[Arena], Duel]] = {
    "sorter-16": lambda arena: sorter_duel(arena, 16),
    "sorter-100": lambda arena: sorter_duel(arena, 100),
}
