"""Times one command, and fingerprints what it wrote."""

import csv
import gzip
import hashlib
import os
import resource
import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from workloads import Task

BLOCK_BYTES = 1 << 20


class RaceError(Exception):
    """A contender failed, or gave a different answer."""


@dataclass(frozen=True)
class Run:
    wall_seconds: float
    cpu_seconds: float
    peak_rss_bytes: int  # Of a pipeline, that of its largest process.


def _time(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    status = subprocess.call(command, env=environment, stdin=subprocess.DEVNULL)
    wall = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if status != 0:
        raise RaceError(f"status {status} from: {shlex.join(command)}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(command: list[str], locale: str, output: Path, repeats: int) -> Run:
    """Runs `command` once, and then `repeats` more times if it is too brief to time that way."""
    environment = {**os.environ, "LC_ALL": locale}
    rss_file = output.with_name("rss")
    output.unlink(missing_ok=True)
    os.sync()  # Or this run would pay for writing back the pages that the last one dirtied.
    # A child of ours would inherit Python's peak RSS. A child of time(1) inherits next to none.
    times = [_time(["/usr/bin/time", "-f", "%M", "-o", str(rss_file), *command], environment)]
    for _ in range(repeats):
        output.unlink()
        times.append(_time(command, environment))
    return Run(statistics.median(wall for wall, _ in times),
               statistics.median(cpu for _, cpu in times), int(rss_file.read_text()) * 1024)


def warm(files: list[Path]) -> None:
    """Brings the files into the page cache, so that the first contender is not the one to."""
    for path in files:
        with path.open("rb", buffering=0) as file:
            while file.read(BLOCK_BYTES):
                pass


def evict(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def fingerprint(task: Task, output: Path) -> str:
    """Equal for outputs that mean the same, however they are compressed or their cells quoted."""
    digest = hashlib.sha256()
    if task is Task.CSV:
        with output.open(encoding="utf-8", newline="") as table:
            for row in csv.reader(table, strict=True):
                digest.update("\0".join(row).encode() + b"\1")
    elif task is not Task.CHECK:  # Whose answer is its exit status.
        with gzip.open(output) if task is Task.GZIP else output.open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
    return digest.hexdigest()
