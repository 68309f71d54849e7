"""What is raced, and the speed that each race must reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

MB = 1_000_000
MEMORY_MIB = 256


class Task(Enum):
    SORT = auto()
    COUNT = auto()  # --count, against sort | uniq -c.
    MERGE = auto()  # -m, of sorted pieces.
    CHECK = auto()  # -c, of a sorted file.
    STARTUP = auto()  # Ten lines, hundreds of times.
    CSV = auto()  # --csv --by, against DuckDB.
    GZIP = auto()  # gzip in and out, against pigz -dc | sort | pigz.
    GUNZIP = auto()  # gzip in, against igzip and rapidgzip piped into Spillway.
    BZIP2 = auto()  # bzip2 in, on all threads against one.
    UNCACHED = auto()  # From a cold input to a synced output, with little room for the cache.
    RESUME = auto()  # --resume, against a sort that only syncs its output, and a plain one.


@dataclass(frozen=True)
class Query:
    """How DuckDB gives the same bytes."""

    order: str = "line NULLS FIRST"  # It reads an empty line as NULL.
    columns: str = "line: 'VARCHAR'"
    select: str = "*"
    delimiter: str = r"\x01"  # In no line.


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str  # Of `spillway gen`.
    size_bytes: int
    options: tuple[str, ...] = ()
    task: Task = Task.SORT
    # The least that a contender's time, divided by ours, may be.
    targets: Mapping[str, float] = field(default_factory=lambda: {"gnu": 3})
    locale: str = "C"
    memory_mib: int = MEMORY_MIB
    states_memory: bool = True  # Otherwise nobody is given -S.
    limit_mib: int | None = None  # Of the control group that each contender runs in.
    query: Query | None = None
    shape: str = ""  # One of hard_inputs.SHAPES, which is then raced against its ordinary kind.


HEADLINE = {"gnu": 6, "duckdb": 4, "one-thread": 1.8}
NEAR_THE_COPY = 1 / 1.2  # One of the seven that is this fast has met its target against GNU sort.
REAL_FILE = {"gnu": 6}  # In byte order.
HEADLINE_MEAN = 13  # The geometric mean of the ratios to GNU sort.
BED = Query("chromosome, start, concat_ws(chr(9), chromosome, start, stop, name, score, strand)",
            "chromosome: 'VARCHAR', start: 'BIGINT', stop: 'BIGINT', name: 'VARCHAR', "
            "score: 'INTEGER', strand: 'VARCHAR'", delimiter=r"\t")
SEVEN = [
    Workload("random", "random", 2000 * MB, targets={**HEADLINE, "copy": NEAR_THE_COPY},
             query=Query()),
    Workload("urls", "urls", 1000 * MB, targets=HEADLINE, query=Query()),
    Workload("log", "log", 1000 * MB, targets=HEADLINE, query=Query()),
    Workload("bed", "bed", 1000 * MB, ("-k1,1", "-k2,2n"), targets=HEADLINE, query=BED),
    Workload("integers", "integers", 500 * MB, ("-n",), targets=HEADLINE,
             query=Query(columns="line: 'BIGINT'")),
    Workload("words", "words", 500 * MB, ("-u",), targets=HEADLINE,
             query=Query(select="DISTINCT line")),
    # Large enough to spill in 256 MiB. DuckDB's collations are ICU's, whose order is not glibc's.
    Workload("names", "names", 200 * MB, targets=HEADLINE, locale="en_US.UTF-8"),
]
FITTING = [replace(load, name=f"{load.name}-fits", size_bytes=load.size_bytes // 2,
                   memory_mib=8192, targets={"gnu": 3, "duckdb": 3}) for load in SEVEN]
OTHERS = [
    Workload("floats", "floats", 200 * MB, ("-g",)),
    Workload("sizes", "sizes", 250 * MB, ("-h",)),
    Workload("versions", "versions", 200 * MB, ("-V",)),
    Workload("mixed-case", "mixed-case", 250 * MB, ("-f",)),
    Workload("count", "words", 200 * MB, task=Task.COUNT, targets={"gnu": 5}),
    Workload("merge", "urls", 300 * MB, ("-m",), Task.MERGE, {"gnu": 4}, states_memory=False),
    Workload("check", "urls", 300 * MB, ("-c",), Task.CHECK, {"gnu": 1}),
    Workload("startup", "random", 1000, task=Task.STARTUP, targets={"gnu": 0.8},
             states_memory=False),
    Workload("csv", "csv", 300 * MB, task=Task.CSV, targets={"duckdb": 4}),
    Workload("gzip", "urls", 300 * MB, task=Task.GZIP, targets={"gnu": 2.5}),
    Workload("gunzip", "urls", 300 * MB, task=Task.GUNZIP, targets={"igzip": 1, "rapidgzip": 1}),
    Workload("bzip2", "urls", 300 * MB, task=Task.BZIP2, targets={}),
    Workload("uncached", "random", 600 * MB, task=Task.UNCACHED, memory_mib=64, limit_mib=128,
             targets={"copy": 1, "sync": 1}),
    Workload("resume", "bed", 1000 * MB, ("-k1,1", "-k2,2n"), Task.RESUME, {"synced": 1 / 1.1}),
]
HARD = [replace(load, shape=load.shape or load.name, targets={"ordinary": 1 / 3}) for load in (
    Workload("equal", "random", 500 * MB),
    Workload("reversed", "random", 500 * MB),
    Workload("prefix", "random", 500 * MB),
    Workload("empty", "words", 100 * MB),
    Workload("long", "random", 1000 * MB, memory_mib=640),
    Workload("long-en", "random", 1000 * MB, locale="en_US.UTF-8", memory_mib=2048, shape="long"),
    Workload("group", "bed", 500 * MB, ("-k1,1", "-k2,2n")),
    Workload("files", "random", 500 * MB),
)]
GROUPS = {"seven": SEVEN, "fits": FITTING, "others": OTHERS, "hard": HARD}
WORKLOADS = [load for group in GROUPS.values() for load in group]
