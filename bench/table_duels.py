"""Tables from file to file, against the fastest of DuckDB, Polars and ClickHouse in each round."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from duels import Arena, Duel, timed
from engine_duels import SIDE, words_from
from table_side import GROUPS

TABLE_SIDE = [SIDE[0], str(Path(__file__).with_name("table_side.py"))]
ROWS = {"sales.csv": 3_450_000, "sales.jsonl": 1_400_000,  # 200 MB and 160 MB.
        "sales.parquet": 5_400_000, "integers.txt": 10_000_000}  # 190 MB and 134 MB.
ENGINES = ["duckdb", "polars", *(["clickhouse"] if "SPILLWAY_CHDB" in os.environ else [])]


@dataclass(frozen=True)
class Work:
    title: str
    command: str
    tables: list[str]
    target: float
    memory_mib: int = 64
    limits_duckdb: bool = False  # Then it is the only rival, and has that memory too.


WORKS = {
    "order": Work("CSV by a date and a number", "sort --csv --by day:date --by amount:number",
                  ["sales.csv"], 4),
    "by-id": Work("Its count and sum by id", "sort --csv --per id:number --count --sum amount",
                  ["sales.csv"], 2),
    "by-country": Work("The same by country", "sort --csv --per country --count --sum amount",
                       ["sales.csv"], 2),
    "join": Work("Its join", "join --csv --on id:number", ["sales.csv", "customers.csv"], 4),
    "json": Work("JSON Lines by a date and a number",
                 "sort --jsonl --by day:date --by amount:number", ["sales.jsonl"], 2.5),
    "parquet": Work("Parquet by a date and a number", "sort --by day --by amount",
                    ["sales.parquet"], 1.5, 160),
    "integers": Work("Integers", "sort -n", ["integers.txt"], 2.5),
    "integers-limited": Work("Integers", "sort -n", ["integers.txt"], 4, limits_duckdb=True),
}


def table_file(arena: Arena, table: str) -> str:
    rows = round(ROWS[table] * arena.inputs.scale) if table in ROWS else GROUPS
    return str(arena.inputs.make(f"{rows}-{table}", [*TABLE_SIDE, "make", table, str(rows)]))


def tables(name: str, arena: Arena) -> Duel:
    work = WORKS[name]
    name = name.removesuffix("-limited")
    engines = ["duckdb"] if work.limits_duckdb else ENGINES
    limit = {"MEMORY_MIB": str(work.memory_mib)} if work.limits_duckdb else {}
    inputs = [table_file(arena, table) for table in work.tables]
    outputs = {side: arena.scratch / f"{side}{Path(inputs[0]).suffix}"
               for side in ("ours", *engines)}

    def ours() -> float:
        outputs["ours"].unlink(missing_ok=True)
        return timed(["env", "LC_ALL=C", arena.spillway, *work.command.split(),
                      f"-S{work.memory_mib}M", f"--parallel={arena.threads}",
                      "-T", str(arena.scratch), *inputs, "-o", str(outputs["ours"])])

    def run(engine: str) -> float:
        outputs[engine].unlink(missing_ok=True)
        seconds = float(words_from(arena, [*TABLE_SIDE, engine, name, str(arena.threads),
                                           str(outputs[engine]), *inputs], **limit)[0])
        print(f"{work.title}: {engine} {seconds:.3f} s", file=sys.stderr)
        return seconds

    def agree() -> bool:
        digests = {words_from(arena, [*TABLE_SIDE, "digest", name, str(output)])[0]
                   for output in outputs.values()}
        return len(digests) == 1

    rival = f"DuckDB in {work.memory_mib} MiB" if limit else f"The fastest of {len(engines)}"
    return Duel(work.title, rival, ours, lambda: min(map(run, engines)), agree, work.target)


DUELS: dict[str, Callable[[Arena], Duel]] = {
    f"table-{name}": partial(tables, name) for name in WORKS
}
