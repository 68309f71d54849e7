"""What is raced, and the speed that each race must reach."""

from dataclasses import dataclass
from enum import Enum, auto

MB = 1_000_000


class Task(Enum):
    SORT = auto()
    COUNT = auto()  # --count, against sort | uniq -c.
    MERGE = auto()  # -m, of sorted pieces.
    CHECK = auto()  # -c, of a sorted file.
    STARTUP = auto()  # Ten lines, hundreds of times.
    CSV = auto()  # --csv --by, against DuckDB.
    GZIP = auto()  # gzip in and out, against pigz -dc | sort | pigz.
    BZIP2 = auto()  # bzip2 in, on all threads against one.


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str  # Of `spillway gen`.
    size_bytes: int
    options: tuple[str, ...] = ()
    task: Task = Task.SORT
    target: float | None = 3  # The least that the rival's time, divided by ours, may be.
    locale: str = "C"


WORKLOADS = [
    Workload("random", "random", 2000 * MB),
    Workload("urls", "urls", 1000 * MB),
    Workload("log", "log", 1000 * MB),
    Workload("bed", "bed", 1000 * MB, ("-k1,1", "-k2,2n")),
    Workload("integers", "integers", 500 * MB, ("-n",)),
    Workload("words", "words", 500 * MB, ("-u",)),
    # Large enough to spill in 256 MiB with 16 bytes of metadata a line, and no larger.
    Workload("names", "names", 200 * MB, locale="en_US.UTF-8"),
    Workload("floats", "floats", 200 * MB, ("-g",)),
    Workload("sizes", "sizes", 250 * MB, ("-h",)),
    Workload("versions", "versions", 200 * MB, ("-V",)),
    Workload("mixed-case", "mixed-case", 250 * MB, ("-f",)),
    Workload("count", "words", 200 * MB, task=Task.COUNT, target=5),
    Workload("merge", "urls", 300 * MB, ("-m",), Task.MERGE, target=1),
    Workload("check", "urls", 300 * MB, ("-c",), Task.CHECK, target=1),
    Workload("startup", "random", 1000, task=Task.STARTUP, target=1 / 3),
    Workload("csv", "csv", 300 * MB, task=Task.CSV, target=1),
    Workload("gzip", "urls", 300 * MB, task=Task.GZIP, target=2.5),
    Workload("bzip2", "urls", 300 * MB, task=Task.BZIP2, target=None),
]
