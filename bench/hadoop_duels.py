"""Tasks and jobs against Hadoop's local runner.

Hadoop's times leave out the start of its JVM. Spillway's are those of the whole command.
"""

import filecmp
import hashlib
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from duels import Arena, Duel, timed
from measure import BLOCK_BYTES, RaceError, warm

ORACLE = Path(__file__).resolve().parents[2] / "shared/hadoop/oracle/hadoop-oracle"
REDUCERS = 4
SPLIT_BYTES = 128 << 20


@dataclass(frozen=True)
class Job:
    name: str  # As the oracle knows it.
    kind: str  # Of `spillway gen`.
    mapping: tuple[str, ...]
    reducing: tuple[str, ...] = ()


SORT = Job("sort", "random", ("--mapper", "builtin:lines"))
WORD_COUNT = Job("wordcount", "words", ("--mapper", "builtin:words", "--combiner", "builtin:sum"),
                 ("--reducer", "builtin:sum"))


@dataclass(frozen=True)
class HadoopTimes:
    job_seconds: float
    map_seconds: float  # Of all map tasks together, by when its log announces them.


def run_hadoop(job: Job, source: Path, output: Path, options: list[str],
               environment: dict[str, str] | None = None) -> HadoopTimes:
    if not ORACLE.exists() or "HADOOP_JARS" not in os.environ:
        raise RaceError(f"{job.name}: Hadoop's side needs {ORACLE} and HADOOP_JARS")
    shutil.rmtree(output, ignore_errors=True)
    os.sync()
    command = [str(ORACLE), "job", job.name, str(source), str(output), "--reducers", str(REDUCERS),
               *options]
    job_seconds = map_seconds = 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env={**os.environ, "HADOOP_ORACLE_LOG": "info", **(environment or {})}
                          ) as process:
        for line in process.stdout or []:
            if event := re.search(r"(Starting|Finishing) task: \w+_m_", line):
                map_seconds += time.perf_counter() * (-1 if event[1] == "Starting" else 1)
            elif line.startswith("oracle\twall_ms"):
                job_seconds = int(line.split()[-1]) / 1000
    if process.returncode != 0:
        raise RaceError(f"failed: {' '.join(command)}")
    return HadoopTimes(job_seconds, map_seconds)


def digest_of_parts(directory: Path) -> str:
    digest = hashlib.sha256()
    for part in sorted(directory.glob("part-*")):
        with part.open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
    return digest.hexdigest()


def map_duel(arena: Arena, job: Job) -> Duel:
    source = arena.inputs.generated(job.kind, SPLIT_BYTES)
    warm([source])
    ours, kept = arena.scratch / "map.out", arena.scratch / "kept"

    def run_ours() -> float:
        ours.unlink(missing_ok=True)
        return timed([arena.spillway, "map", "--input", str(source), "--output", str(ours),
                      "--reducers", str(REDUCERS), "-T", str(arena.scratch), *job.mapping,
                      "--parallel", str(arena.threads)])

    def run_theirs() -> float:
        shutil.rmtree(kept, ignore_errors=True)
        options = ["--split-size", str(source.stat().st_size), "--keep-map-output", str(kept)]
        return run_hadoop(job, source, arena.scratch / "theirs", options).map_seconds

    def reduced(output: Path) -> bytes:
        types = ["--value-type", "null"] if job is SORT else []
        return hashlib.sha256(subprocess.check_output([
            arena.spillway, "reduce", "--partition", "1", "--output", "-", *job.reducing, *types,
            str(output)])).digest()

    return Duel(f"Map task, {job.name}", "Hadoop", run_ours, run_theirs,
                lambda: reduced(ours) == reduced(kept / "map-0.out"), target=8)


def collector_duel(arena: Arena, job: Job) -> Duel:
    """Hadoop on both sides. Its map tasks run one at a time, and each has a thread for spills."""
    source = arena.inputs.generated(job.kind, 4 * SPLIT_BYTES)
    warm([source])
    jar = Path(arena.spillway).parents[1] / "share/spillway/spillway-hadoop.jar"
    ours, theirs = arena.scratch / "ours", arena.scratch / "theirs"
    options = ["--split-size", str(SPLIT_BYTES)]
    selected = ["-D", "mapreduce.job.map.output.collector.class=spillway.hadoop.Collector"]
    return Duel(f"Hadoop's map tasks, {job.name}", "Its own collector",
                lambda: run_hadoop(job, source, ours, [*options, *selected],
                                   {"HADOOP_ORACLE_CLASSPATH": str(jar)}).map_seconds,
                lambda: run_hadoop(job, source, theirs, options).map_seconds,
                lambda: digest_of_parts(ours) == digest_of_parts(theirs), target=2)


def run_job(arena: Arena, source: Path, output: Path, options: list[str]) -> float:
    shutil.rmtree(output, ignore_errors=True)
    slots = [f"-Dmapred.tasktracker.{kind}.tasks.maximum={arena.threads}"
             for kind in ("map", "reduce")]
    return timed([arena.spillway, "job", "-q", "--input", str(source), "--output", str(output),
                  "-T", str(arena.scratch), *slots, *options])


def job_duel(arena: Arena, job: Job) -> Duel:
    source = arena.inputs.generated(job.kind, 10**9)
    warm([source])
    ours, theirs = arena.scratch / "ours", arena.scratch / "theirs"
    order = ["--total-order"] if job is SORT else []
    options = ["--reducers", str(REDUCERS), *order, *job.mapping, *job.reducing]
    return Duel(f"Job, {job.name}", "Hadoop", lambda: run_job(arena, source, ours, options),
                lambda: run_hadoop(job, source, theirs,
                                   [*order, "--threads", str(arena.threads)]).job_seconds,
                lambda: digest_of_parts(ours) == digest_of_parts(theirs), target=10)


def scheduling_duel(arena: Arena) -> Duel:
    """Linear scheduling gives a ratio of about 10."""
    source = arena.inputs.generated("random", 10**7)

    def run(maps: int) -> float:
        return run_job(arena, source, arena.scratch / str(maps),
                       ["--maps", str(maps), "-Dmapreduce.job.jvm.numtasks=-1"])

    results = [arena.scratch / f"{maps}/part-r-00000" for maps in (1000, 10_000)]
    return Duel("Job of 1,000 tiny maps", "10,000 of them", lambda: run(1000), lambda: run(10_000),
                lambda: filecmp.cmp(results[0], results[1], shallow=False))


DUELS: dict[str, Callable[[Arena], Duel]] = {
    "map-sort": lambda arena: map_duel(arena, SORT),
    "map-wordcount": lambda arena: map_duel(arena, WORD_COUNT),
    "job-sort": lambda arena: job_duel(arena, SORT),
    "job-wordcount": lambda arena: job_duel(arena, WORD_COUNT),
    "collector": lambda arena: collector_duel(arena, SORT),
    "scheduling": scheduling_duel,
}
