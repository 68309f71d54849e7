"""One side of a race on Arrow or Parquet. It runs in the Python that has the engines.

Usage: arrow_side.py make TABLE ROWS
       arrow_side.py stream|memory ENGINE TABLE FILE MEMORY_MIB THREADS SCRATCH
       arrow_side.py parquet ENGINE TABLE FILE MEMORY_MIB THREADS SCRATCH OUTPUT
       arrow_side.py digest TABLE FILE
"""

import os
import sys
import time
from collections.abc import Iterable
from typing import Any

TABLES = {
    "integers": "SELECT (hash(n) >> 1)::BIGINT - (hash(n, 1) >> 1)::BIGINT AS key, n AS value",
    # The columns, types and ranges of TPC-H's lineitem.
    "lineitem": """SELECT n // 4 AS orderkey, (hash(n, 1) % 200000)::BIGINT AS partkey,
        (hash(n, 2) % 10000)::BIGINT AS suppkey, (n % 4 + 1)::INT AS linenumber,
        (hash(n, 3) % 50 + 1)::DECIMAL(15, 2) AS quantity,
        (hash(n, 4) % 10000000 / 100)::DECIMAL(15, 2) AS extendedprice,
        (hash(n, 5) % 11 / 100)::DECIMAL(15, 2) AS discount,
        (hash(n, 6) % 9 / 100)::DECIMAL(15, 2) AS tax,
        ['A', 'N', 'R'][(hash(n, 7) % 3 + 1)::INT] AS returnflag,
        ['F', 'O'][(hash(n, 8) % 2 + 1)::INT] AS linestatus,
        DATE '1992-01-02' + (hash(n, 9) % 2526)::INT AS shipdate,
        shipdate + (hash(n, 10) % 120)::INT - 60 AS commitdate,
        shipdate + (hash(n, 11) % 30)::INT + 1 AS receiptdate,
        ['COLLECT COD', 'DELIVER IN PERSON', 'NONE', 'TAKE BACK RETURN']
            [(hash(n, 12) % 4 + 1)::INT] AS shipinstruct,
        ['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK']
            [(hash(n, 13) % 7 + 1)::INT] AS shipmode,
        substr(array_to_string([['final', 'ironic', 'pending', 'deposits', 'sleep', 'quickly',
            'accounts', 'among', 'the', 'regular', 'packages', 'wake', 'slyly', 'express', 'bold',
            'requests'][(hash(n, word) % 16 + 1)::INT] FOR word IN range(20, 28)], ' '),
            (hash(n, 14) % 5 + 1)::INT, (hash(n, 15) % 34 + 10)::INT) AS comment""",
}
KEYS = {"integers": ["key"], "lineitem": ["shipdate", "comment"]}
BATCH_ROWS = 65536


def digest(batches: Iterable[Any], table: str) -> int:
    """Of the keys in their order, and of all rows in any order, since rivals need not be stable."""
    import polars
    keys = rows = 0
    place = 0
    for batch in batches:
        frame = polars.DataFrame(batch)
        numbered = frame.select(KEYS[table]).with_row_index(offset=place)
        keys += numbered.hash_rows().sum()
        rows += frame.hash_rows().sum()
        place += len(frame)
    return (keys + rows) % 2**64


def duckdb_in(memory_mib: int, threads: int, scratch: str) -> Any:
    import duckdb
    return duckdb.connect(config={"memory_limit": f"{memory_mib}MiB", "threads": threads,
                                  "temp_directory": os.path.join(scratch, "duckdb")})


def sort_batches(engine: str, table: str, rows: Any, memory_mib: int, threads: int,
                 scratch: str) -> Iterable[Any]:
    import pyarrow
    import spillway
    batches: Iterable[Any]
    if engine == "pyarrow":
        pyarrow.set_cpu_count(threads)
        batches = rows.sort_by([(key, "ascending") for key in KEYS[table]]).to_batches()
    elif engine == "duckdb":
        relation = duckdb_in(memory_mib, threads, scratch).from_arrow(rows.to_reader())
        batches = relation.order(", ".join(KEYS[table])).to_arrow_reader(BATCH_ROWS)
    else:
        batches = pyarrow.RecordBatchReader.from_stream(spillway.sort(
            rows.to_reader(), KEYS[table], memory=memory_mib << 20, threads=threads,
            temp_directories=scratch))
    return batches


def race_batches(keeps: bool, engine: str, table: str, path: str, memory_mib: int, threads: int,
                 scratch: str) -> None:
    """Prints the seconds or, if CHECK is set, the digest."""
    import duckdb  # noqa: F401  Loading is not timed.
    import pyarrow.parquet
    import spillway  # noqa: F401
    rows = pyarrow.Table.from_batches(pyarrow.parquet.ParquetFile(path).iter_batches(BATCH_ROWS))
    start = time.perf_counter()
    batches = sort_batches(engine, table, rows, memory_mib, threads, scratch)
    if "CHECK" in os.environ:
        print(digest(batches, table))
        return
    kept = [batch if keeps else None for batch in batches]
    print(time.perf_counter() - start, len(kept))


def sort_parquet(engine: str, table: str, path: str, memory_mib: int, threads: int, scratch: str,
                 output: str) -> None:
    """Prints the seconds, which leave out the start of Python."""
    if engine == "duckdb":
        connection = duckdb_in(memory_mib, threads, scratch)
        start = time.perf_counter()
        connection.read_parquet(path).order(", ".join(KEYS[table])).write_parquet(output)
    else:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        import polars
        start = time.perf_counter()
        polars.scan_parquet(path).sort(KEYS[table]).sink_parquet(output, compression="snappy")
    print(time.perf_counter() - start)


def main(mode: str, *words: str) -> None:
    if mode == "make":
        import duckdb
        query = f"{TABLES[words[0]]} FROM range({int(words[1])}) AS numbers(n)"
        duckdb.sql(f"COPY ({query}) TO '/dev/stdout' (FORMAT parquet)")
    elif mode == "digest":
        import pyarrow.parquet
        print(digest(pyarrow.parquet.ParquetFile(words[1]).iter_batches(), words[0]))
    else:
        engine, table, path, memory_mib, threads, scratch = words[:6]
        if mode == "parquet":
            sort_parquet(engine, table, path, int(memory_mib), int(threads), scratch, words[6])
        else:
            race_batches(mode == "memory", engine, table, path, int(memory_mib), int(threads),
                         scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
