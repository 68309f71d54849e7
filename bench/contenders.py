"""The command with which each program does a workload."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from inputs import Inputs
from workloads import Task, Workload

GUNZIPS = ("igzip", "rapidgzip")
PROGRAMS = ("gnu", "debian", "copy", "duckdb", *GUNZIPS)
PEERS = (*PROGRAMS, "one-thread")


@dataclass(frozen=True)
class Contender:
    name: str
    command: list[str]
    sorts: bool = True  # Otherwise it is only a yardstick, and its output is not compared.


def pipeline(script: str) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", script]


def sql_string(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


@dataclass(frozen=True)
class Field:
    spillway: str
    peers: dict[str, str]  # The program behind each of PEERS that takes part.
    threads: int
    scratch: Path
    inputs: Inputs

    def output(self, workload: Workload) -> Path:
        return self.scratch / ("output.gz" if workload.task is Task.GZIP else "output")

    def contenders(self, workload: Workload, files: list[Path]) -> list[Contender]:
        """Spillway comes first."""
        ours = [self.spillway, "sort"]
        extra = {Task.UNCACHED: ["--fsync"],
                 Task.RESUME: ["--resume", str(self.scratch / "resume")]}.get(workload.task, [])
        field = [Contender("spillway", self._sort(ours + extra, workload, files))]
        if workload.task is Task.BZIP2:
            return [*field, Contender("one-thread", self._sort(ours, workload, files, 1))]
        if workload.task is Task.RESUME:
            return [*field, Contender("synced", self._sort([*ours, "--fsync"], workload, files)),
                    Contender("plain", self._sort(ours, workload, files))]
        if workload.task is Task.UNCACHED:
            blocking = [*ours, *extra, "--io", "sync"]
            field.append(Contender("sync", self._sort(blocking, workload, files)))
        if workload.shape:
            ordinary = [self.inputs.generated(workload.kind, workload.size_bytes)]
            field.append(Contender("ordinary", self._sort(ours, workload, ordinary), sorts=False))
        for peer, program in self.peers.items():
            if command := self._peer(peer, program, workload, files):
                field.append(Contender(peer, command, sorts=peer != "copy"))
        return field

    def _peer(self, peer: str, program: str, workload: Workload, files: list[Path]) -> list[str]:
        """Empty if it has no part in this race."""
        if workload.task is Task.GUNZIP:
            decode = shlex.join([program, "-d", "-c", str(files[0])])
            sort = shlex.join(self._sort([self.spillway, "sort"], workload, []))
            return pipeline(f"{decode} | {sort}") if peer in GUNZIPS else []
        if peer in ("gnu", "debian") and workload.task is not Task.CSV:
            return self._gnu(program, workload, files)
        if peer == "duckdb" and (workload.query or workload.task is Task.CSV):
            return self._duckdb(program, workload, files[0])
        if peer == "copy" and workload.task in (Task.SORT, Task.UNCACHED) and not workload.shape:
            return self._copy(program, workload, files[0])
        if peer == "one-thread" and peer in workload.targets:
            core = min(os.sched_getaffinity(0))  # Or the kernel's workers would use another.
            return self._sort(["taskset", "-c", str(core), program, "sort"], workload, files, 1)
        return []

    def _options(self, workload: Workload, threads: int | None = None) -> list[str]:
        memory = ["-S", f"{workload.memory_mib}M"] if workload.states_memory else []
        return [*memory, f"--parallel={threads or self.threads}", "-T", str(self.scratch),
                *workload.options]

    def _sort(self, program: list[str], workload: Workload, files: list[Path],
              threads: int | None = None) -> list[str]:
        extra = {Task.COUNT: ["--count"],
                 Task.CSV: ["--csv", "--by", "date:date", "--by", "amount:number:desc"]}
        output = [] if workload.task is Task.CHECK else ["-o", str(self.output(workload))]
        if len(files) > 1000:  # The length of a command line is limited.
            (self.scratch / "names").write_text("\0".join(map(str, files)))
        names = [f"--files0-from={self.scratch}/names"] if len(files) > 1000 else map(str, files)
        return [*program, *self._options(workload, threads), *extra.get(workload.task, []),
                *output, *names]

    def _gnu(self, program: str, workload: Workload, files: list[Path]) -> list[str]:
        sort = shlex.join([program, *self._options(workload)])
        source, output = shlex.quote(str(files[0])), shlex.quote(str(self.output(workload)))
        if workload.task is Task.COUNT:
            return pipeline(f"{sort} {source} | uniq -c >{output}")
        if workload.task is Task.UNCACHED:
            return pipeline(f"{sort} -o {output} {source} && sync {output}")
        if workload.task is Task.GZIP:
            return pipeline(f"pigz -dc {source} | {sort} | pigz -6 -p {self.threads} >{output}")
        return self._sort([program], workload, files)

    def _copy(self, program: str, workload: Workload, source: Path) -> list[str]:
        """The I/O that any external sort must do: to a temporary file, and from there onward."""
        middle = self.scratch / "copy"
        how = (["bs=32M", "iflag=direct", "oflag=direct", "conv=fsync"]
               if workload.task is Task.UNCACHED else ["bs=1M"])
        steps = [[program, f"if={start}", f"of={end}", *how, "status=none"]
                 for start, end in ((source, middle), (middle, self.output(workload)))]
        return pipeline(" && ".join(map(shlex.join, [*steps, ["rm", str(middle)]])))

    def _duckdb(self, program: str, workload: Workload, source: Path) -> list[str]:
        path, output = sql_string(source), sql_string(self.output(workload))
        if query := workload.query:
            dialect = f"delim e'{query.delimiter}', quote '', escape '', header false"
            statement = f"""
                COPY (SELECT {query.select}
                      FROM read_csv({path}, header = false, auto_detect = false, quote = '',
                          escape = '', delim = e'{query.delimiter}', columns = {{{query.columns}}})
                      ORDER BY {query.order})
                TO {output} (FORMAT csv, {dialect})"""
        else:  # Ids rise through the file, so the last key gives the order of a stable sort.
            statement = f"""
                COPY (FROM read_csv({path}, header = true, auto_detect = false,
                          delim = ',', quote = '"', escape = '"',
                          columns = {{id: 'BIGINT', name: 'VARCHAR', note: 'VARCHAR',
                                      date: 'DATE', amount: 'DECIMAL(18, 2)'}})
                      ORDER BY date, amount DESC, id)
                TO {output} (FORMAT csv, HEADER)"""
        return [program, "-c", f"""
            SET memory_limit = '{workload.memory_mib}MiB';
            SET threads = {self.threads};
            SET temp_directory = {sql_string(self.scratch / "duckdb")};
            {statement}"""]
