"""The command with which each program does a workload."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from workloads import Task, Workload

MEMORY_MIB = 256
PEERS = ("gnu", "debian", "copy", "duckdb")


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

    def output(self, workload: Workload) -> Path:
        return self.scratch / ("output.gz" if workload.task is Task.GZIP else "output")

    def contenders(self, workload: Workload, files: list[Path]) -> list[Contender]:
        """Spillway comes first."""
        ours = [self.spillway, "sort"]
        field = [Contender("spillway", self._sort(ours, workload, files, self.threads))]
        if workload.task is Task.BZIP2:
            return [*field, Contender("one thread", self._sort(ours, workload, files, 1))]
        for peer, program in self.peers.items():
            if workload.task is Task.CSV:
                if peer == "duckdb":
                    field.append(Contender(peer, self._duckdb(program, workload, files[0])))
            elif peer in ("gnu", "debian"):
                field.append(Contender(peer, self._gnu(program, workload, files)))
            elif peer == "copy" and workload.task is Task.SORT:
                field.append(Contender(peer, self._copy(program, workload, files[0]), sorts=False))
        return field

    def _options(self, workload: Workload, threads: int) -> list[str]:
        return ["-S", f"{MEMORY_MIB}M", f"--parallel={threads}", "-T", str(self.scratch),
                *workload.options]

    def _sort(self, program: list[str], workload: Workload, files: list[Path],
              threads: int) -> list[str]:
        extra = {Task.COUNT: ["--count"],
                 Task.CSV: ["--csv", "--by", "date:date", "--by", "amount:number:desc"]}
        output = [] if workload.task is Task.CHECK else ["-o", str(self.output(workload))]
        return [*program, *self._options(workload, threads), *extra.get(workload.task, []),
                *output, *map(str, files)]

    def _gnu(self, program: str, workload: Workload, files: list[Path]) -> list[str]:
        sort = shlex.join([program, *self._options(workload, self.threads)])
        source, output = shlex.quote(str(files[0])), shlex.quote(str(self.output(workload)))
        if workload.task is Task.COUNT:
            return pipeline(f"{sort} {source} | uniq -c >{output}")
        if workload.task is Task.GZIP:
            return pipeline(f"pigz -dc {source} | {sort} | pigz -6 -p {self.threads} >{output}")
        return self._sort([program], workload, files, self.threads)

    def _copy(self, program: str, workload: Workload, source: Path) -> list[str]:
        """The I/O that any external sort must do: to a temporary file, and from there onward."""
        middle = self.scratch / "copy"
        steps = [[program, f"if={start}", f"of={end}", "bs=1M", "status=none"]
                 for start, end in ((source, middle), (middle, self.output(workload)))]
        return pipeline(" && ".join(map(shlex.join, [*steps, ["rm", str(middle)]])))

    def _duckdb(self, program: str, workload: Workload, source: Path) -> list[str]:
        # Ids rise through the file, so the last key gives the order of a stable sort.
        return [program, "-c", f"""
            SET memory_limit = '{MEMORY_MIB}MiB';
            SET threads = {self.threads};
            SET temp_directory = {sql_string(self.scratch / "duckdb")};
            COPY (FROM read_csv({sql_string(source)}, header = true, auto_detect = false,
                      delim = ',', quote = '"', escape = '"',
                      columns = {{id: 'BIGINT', name: 'VARCHAR', note: 'VARCHAR', date: 'DATE',
                                  amount: 'DECIMAL(18, 2)'}})
                  ORDER BY date, amount DESC, id)
            TO {sql_string(self.output(workload))} (FORMAT csv, HEADER)"""]
