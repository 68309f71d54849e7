"""Jobs on data sets, against the fastest of DuckDB, Polars and ClickHouse, in time and in memory.

The rivals have no memory limit, and only their queries are timed. A peak is that of the whole
process. Every side writes Snappy. The rivals' side is this file, run by the Python that has them:

Usage: data_set_duels.py make TABLE ROWS PATH
       data_set_duels.py ENGINE WORK THREADS OUTPUT INPUT...
       data_set_duels.py digest WORK PATH
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from duels import Arena, Duel
from engine_duels import SIDE, words_from
from measure import RaceError
from table_duels import ENGINES
from table_side import SALES, TYPES, time_clickhouse

DATA_SET_SIDE = [SIDE[0], __file__]
FILES = 500
TIME_TARGET = 1.5
MEMORY_TARGET = 4


@dataclass(frozen=True)
class Work:
    title: str
    command: str
    tables: list[str]
    rows: int
    output: str
    keys: str  # What orders the result. The rivals need not keep ties in input order.
    memory_mib: int  # Spillway's -S.
    status: int = 0


WORKS = {
    "compact": Work(f"{FILES} Parquet files into sorted partitions",
                    "sort --partition-by region --by day --by amount --output-codec snappy",
                    ["lake"], 10_000_000, "partitions", "day, amount", 256),
    "convert": Work("CSV to sorted Parquet",
                    "sort --csv --by day:date --by amount:number --column id:number "
                    "--output-codec snappy",
                    ["export.csv"], 8_000_000, "sorted.parquet", "day, amount", 256),
    "upsert": Work("An upsert of 1% into sorted Parquet",
                   "sort -m -u --by id --output-codec snappy",
                   ["delta.parquet", "base.parquet"], 14_000_000, "merged.parquet", "id", 128),
    "diff": Work("A diff of two CSV tables", "diff --on id:number", ["old.csv", "new.csv"],
                 6_000_000, "changes.csv", "id, change", 256, status=1),
}
CELLS = [name for name in TYPES if name != "id"]
CONVERTED = {**TYPES, "id": "BIGINT"}
COMPARED = {"id": "BIGINT", **dict.fromkeys(CELLS, "VARCHAR")}


def make(table: str, rows: int, path: str) -> None:
    import duckdb

    def sales(identity: str, numbers: str, amount: str = "amount") -> str:
        return (f"SELECT * EXCLUDE (n) REPLACE ({identity} AS id, {amount} AS amount) "
                f"FROM ({SALES}, n FROM range({numbers}) numbers(n))")

    if table == "lake":  # Each file has rows of every region, as files that arrive over time do.
        os.mkdir(path)
        for file in range(FILES):
            part = sales("id", f"{rows * file // FILES}, {rows * (file + 1) // FILES}")
            duckdb.execute(f"COPY (SELECT *, country[1] AS region FROM ({part})) "
                           f"TO '{path}/{file:03}.parquet'")
        return
    raised = "(amount + 1)::DECIMAL(18, 2)"
    select = {
        "export.csv": sales("id", f"{rows}"),
        "base.parquet": sales("2 * n", f"{rows}"),
        # Half of its rows replace one, and half are new. Both kinds are all over the base.
        "delta.parquet": sales("2 * n + (hash(n, 9) % 2)::INT", f"0, {rows}, 100", raised),
        "old.csv": sales("n", f"{rows}") + " ORDER BY hash(n, 9)",
        # In another order, with 1% of the rows changed, 0.5% removed and 0.5% added.
        "new.csv": sales("n", f"{rows + rows // 200}", f"if(n % 100 = 1, {raised}, amount)")
        + " WHERE n % 200 > 0 ORDER BY hash(n, 10)",
    }[table]
    duckdb.execute(f"COPY ({select}) TO '{path}' (FORMAT {table.partition('.')[2]})")


def run_duckdb(work: str, threads: int, output: str, inputs: list[str]) -> float:
    import duckdb
    connection = duckdb.connect(config={"threads": threads, "temp_directory": f"{output}.tmp"})

    def copy(query: str, path: str = output) -> None:
        form = "csv" if work == "diff" else "parquet, COMPRESSION snappy"
        connection.execute(f"COPY ({query}) TO '{path}' (FORMAT {form})")

    start = time.perf_counter()
    if work == "compact":  # PARTITION_BY does not keep the order of a query.
        connection.execute(f"CREATE TABLE lake AS FROM '{inputs[0]}/*.parquet' "
                           "ORDER BY region, day, amount")
        for region, in connection.execute("SELECT DISTINCT region FROM lake").fetchall():
            os.makedirs(f"{output}/region={region}")
            copy(f"SELECT * EXCLUDE (region) FROM lake WHERE region = '{region}'",
                 f"{output}/region={region}/part.parquet")
    elif work == "convert":
        copy(f"FROM read_csv('{inputs[0]}', columns={CONVERTED}) ORDER BY day, amount")
    elif work == "upsert":
        delta, base = inputs
        copy(f"FROM '{delta}' UNION ALL FROM '{base}' ANTI JOIN '{delta}' USING (id) ORDER BY id")
    else:
        old, new = (f"read_csv('{path}', columns={COMPARED})" for path in inputs)
        differ = " OR ".join(f"o.{name} IS DISTINCT FROM n.{name}" for name in COMPARED)
        copy(f"""WITH pairs AS MATERIALIZED (
                SELECT o, n FROM {old} o FULL JOIN {new} n ON o.id = n.id WHERE {differ})
            SELECT if(n.id IS NULL, 'removed', 'before') AS change, unnest(o)
                FROM pairs WHERE o.id IS NOT NULL
            UNION ALL SELECT if(o.id IS NULL, 'added', 'after'), unnest(n)
                FROM pairs WHERE n.id IS NOT NULL
            ORDER BY id, change DESC""")
    return time.perf_counter() - start


def run_polars(work: str, threads: int, output: str, inputs: list[str]) -> float:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars as pl
    start = time.perf_counter()
    if work == "compact":
        pl.scan_parquet(f"{inputs[0]}/*.parquet").sort("region", "day", "amount").sink_parquet(
            pl.PartitionBy(output, key="region", include_key=False), compression="snappy",
            mkdir=True)
    elif work == "convert":
        types = {"id": pl.Int64, "day": pl.Date, "amount": pl.Decimal(18, 2)}
        pl.scan_csv(inputs[0], infer_schema=False, schema_overrides=types).sort(
            "day", "amount").sink_parquet(output, compression="snappy")
    elif work == "upsert":
        delta, base = map(pl.scan_parquet, inputs)
        base.join(delta, on="id", how="anti", maintain_order="left").merge_sorted(
            delta, "id").sink_parquet(output, compression="snappy")
    else:
        old, new = (pl.scan_csv(path, infer_schema=False, schema_overrides={"id": pl.Int64})
                    for path in inputs)
        pairs = old.join(new, on="id", how="full", suffix="_new").filter(pl.any_horizontal(
            pl.col(name).ne_missing(pl.col(f"{name}_new")) for name in COMPARED)
        ).collect(engine="streaming")
        pl.concat(
            pairs.drop_nulls(f"id{own}").select(
                pl.when(pl.col(f"id{other}").is_null()).then(pl.lit(alone))
                .otherwise(pl.lit(paired)).alias("change"),
                *(pl.col(name + own).alias(name) for name in COMPARED))
            for own, other, alone, paired in (("", "_new", "removed", "before"),
                                              ("_new", "", "added", "after"))
        ).sort("id", "change", descending=[False, True]).write_csv(output)
    return time.perf_counter() - start


def run_clickhouse(work: str, threads: int, output: str, inputs: list[str]) -> float:
    def read_csv(path: str, types: dict[str, str]) -> str:
        columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
        return f"file('{path}', CSVWithNames, '{columns}')"

    target = f"file('{output}', Parquet)"
    if work == "compact":
        target = (f"file('{output}/region={{_partition_id}}/part.parquet', Parquet) "
                  "PARTITION BY region")
        query = f"SELECT * FROM file('{inputs[0]}/*.parquet') ORDER BY region, day, amount"
    elif work == "convert":
        query = (f"SELECT * FROM {read_csv(inputs[0], {**CONVERTED, 'day': 'Date32'})} "
                 "ORDER BY day, amount")
    elif work == "upsert":
        delta, base = (f"file('{path}')" for path in inputs)
        query = (f"SELECT * FROM (SELECT * FROM {delta} UNION ALL SELECT * FROM {base} "
                 f"WHERE id NOT IN (SELECT id FROM {delta})) ORDER BY id")
    else:
        target = f"file('{output}', CSVWithNames)"
        old, new = (f"(SELECT *, 1 AS found FROM {read_csv(path, COMPARED)})" for path in inputs)
        o, n = (", ".join(f"{side}.{name}" for name in COMPARED) for side in "on")
        cells = ", ".join(f"row.{at} AS {name}" for at, name in enumerate(["change", *COMPARED], 2))
        query = f"""SELECT {cells} FROM (
                SELECT arrayJoin([(o.found, if(n.found, 'before', 'removed'), {o}),
                                  (n.found, if(o.found, 'after', 'added'), {n})]) AS row
                FROM {old} o FULL JOIN {new} n ON o.id = n.id
                WHERE (o.found, {o}) != (n.found, {n}))
            WHERE row.1 ORDER BY id, change DESC"""
    return time_clickhouse(f"INSERT INTO FUNCTION {target} {query}", threads)


def digest(work: str, path: str) -> str:
    """Of the columns, the codec, the keys in their order in each directory, and all rows."""
    import duckdb
    parts = sorted(Path(path).iterdir()) if work == "compact" else [Path(path)]
    facts = []
    for part in parts:
        files = sorted(map(str, part.iterdir())) if part.is_dir() else [str(part)]
        if work == "diff":
            rows = duckdb.read_csv(path, header=True, all_varchar=True)
        else:
            rows = duckdb.read_parquet(files, hive_partitioning=False)
            facts.append(duckdb.sql(
                f"SELECT DISTINCT compression FROM parquet_metadata({files})").fetchall())
        # ClickHouse repeats the partition's column in the files. A decimal's precision may differ.
        types = {name: re.sub(r"\(\d+,", "(18,", str(kind))
                 for name, kind in zip(rows.columns, rows.types) if name != "region"}
        cells = ", ".join(f"{name}::{kind} AS {name}" for name, kind in types.items())
        numbered = rows.project(f"row_number() OVER () AS place, {cells}")
        facts.append([(part.name if part.is_dir() else "", types), *numbered.aggregate(
            f"sum(hash(place, {WORKS[work].keys})), sum(hash({', '.join(types)}))").fetchall()])
    return str(facts)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def table_path(arena: Arena, table: str, rows: int) -> str:
    rows = max(FILES, round(rows * arena.inputs.scale))
    path = arena.inputs.directory / f"{rows}-{table}"
    if not path.exists():
        unfinished = path.with_name(f"{path.name}.partial")
        remove(unfinished)
        words_from(arena, [*DATA_SET_SIDE, "make", table, str(rows), str(unfinished)])
        unfinished.rename(path)
    return str(path)


def data_sets(name: str, arena: Arena) -> Duel:
    work = WORKS[name]
    inputs = [table_path(arena, table, work.rows) for table in work.tables]
    output, rss = arena.scratch / work.output, arena.scratch / "rss"
    commands = {
        "ours": [arena.spillway, *work.command.split(), f"-S{work.memory_mib}M",
                 f"--parallel={arena.threads}", "-T", str(arena.scratch), *inputs,
                 "-o", str(output)],
        **{engine: [*DATA_SET_SIDE, engine, name, str(arena.threads), str(output), *inputs]
           for engine in ENGINES}}
    digests: dict[str, list[str]] = {}
    peaks = dict.fromkeys(commands, 0)
    times: dict[str, list[float]] = {engine: [] for engine in ENGINES}

    def run(side: str) -> float:
        """The first run of a side is its warm-up, and its output is the one that is compared."""
        remove(output)
        os.sync()
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-qf", "%M", "-o", str(rss), *commands[side]],
                              capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
        seconds = time.perf_counter() - start
        if done.returncode != (work.status if side == "ours" else 0):
            raise RaceError(f"failed: {' '.join(commands[side])}\n{done.stderr}")
        peaks[side] = max(peaks[side], int(rss.read_text()) * 1024)
        if side not in digests:
            digests[side] = words_from(arena, [*DATA_SET_SIDE, "digest", name, str(output)])
        remove(output)
        return seconds if side == "ours" else float(done.stdout.split()[-1])

    def theirs() -> float:
        for engine in ENGINES:
            times[engine].append(run(engine))
            print(f"{work.title}: {engine} {times[engine][-1]:.3f} s in {peaks[engine] >> 20} MiB",
                  file=sys.stderr)
        return min(seconds[-1] for seconds in times.values())

    def conclude() -> bool:
        fastest = min(ENGINES, key=lambda engine: statistics.median(times[engine]))
        duel.rival += f" ({fastest})"
        duel.peak_rss_bytes = {"ours": peaks["ours"], "theirs": peaks[fastest]}
        return all(digests[engine] == digests["ours"] for engine in ENGINES)

    for engine in ENGINES:
        run(engine)
    duel = Duel(work.title, f"The fastest of {len(ENGINES)}", partial(run, "ours"), theirs,
                conclude, TIME_TARGET, memory_target=MEMORY_TARGET)
    return duel


DUELS: dict[str, Callable[[Arena], Duel]] = {
    f"data-set-{name}": partial(data_sets, name) for name in WORKS
}


def main(verb: str, words: list[str]) -> None:
    if verb == "make":
        make(words[0], int(words[1]), words[2])
    elif verb == "digest":
        print(digest(*words))
    else:
        engines = {"duckdb": run_duckdb, "polars": run_polars, "clickhouse": run_clickhouse}
        print(engines[verb](words[0], int(words[1]), words[2], words[3:]))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
