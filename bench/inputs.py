"""Makes each workload's input files once, and keeps them for later races."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from hard_inputs import reshape
from workloads import Task, Workload

MERGE_PIECES = 16


@dataclass(frozen=True)
class Inputs:
    directory: Path
    generator: str
    scale: float

    def generated(self, kind: str, size: int, scales: bool = True) -> Path:
        size = round(size * self.scale) if scales else size
        return self.make(f"{kind}-{size}",
                         [self.generator, "gen", "--kind", kind, "--bytes", str(size)])

    def files(self, workload: Workload) -> list[Path]:
        plain = self.generated(workload.kind, workload.size_bytes,
                               scales=workload.task is not Task.STARTUP)
        if workload.shape:
            return reshape(plain, workload.shape)
        if workload.task in (Task.GZIP, Task.GUNZIP):
            return [self.make(f"{plain.name}.gz", ["pigz", "-6", "-c", str(plain)])]
        if workload.task is Task.BZIP2:
            return [self.make(f"{plain.name}.bz2", ["lbzip2", "-c", str(plain)])]
        if workload.task not in (Task.CHECK, Task.MERGE):
            return [plain]
        ordered = self.make(f"{plain.name}.sorted", ["sort", str(plain)])
        if workload.task is Task.CHECK:
            return [ordered]
        # Lines are dealt out in turn, so every piece spans the whole range of keys.
        return [self.make(f"{ordered.name}.{piece}",
                          ["split", "-n", f"r/{piece}/{MERGE_PIECES}", str(ordered)])
                for piece in range(1, MERGE_PIECES + 1)]

    def make(self, name: str, command: list[str]) -> Path:
        path = self.directory / name
        if not path.exists():
            partial = path.with_name(f"{name}.partial")
            with partial.open("wb") as output:
                result = subprocess.run(command, stdout=output, env={**os.environ, "LC_ALL": "C"})
            if result.returncode != 0:
                raise OSError(f"cannot make {path}: {shlex.join(command)} failed")
            partial.rename(path)
        return path
