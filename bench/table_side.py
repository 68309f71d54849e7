"""The rivals' side of a race on tables. It runs in the Python that has the engines.

Usage: table_side.py make TABLE ROWS
       table_side.py ENGINE WORK THREADS OUTPUT INPUT...
       table_side.py digest WORK FILE

An engine has all the memory that it likes, unless MEMORY_MIB is set. Only its query is timed.
"""

import os
import subprocess
import sys
import time

GROUPS = 400_000
SALES = f"""SELECT (hash(n, 1) % {GROUPS})::INT AS id,
    DATE '2000-01-01' + (hash(n, 2) % 9000)::INT AS day,
    chr(65 + (hash(n, 3) % 20)::INT) || chr(65 + (hash(n, 4) % 10)::INT) AS country,
    (hash(n, 5) % 1000000 / 100)::DECIMAL(18, 2) AS amount,
    ['paid', 'open', 'refunded', 'late'][(hash(n, 6) % 4 + 1)::INT] AS status,
    substr(md5(n::TEXT), 1, (hash(n, 7) % 20 + 12)::INT)
        || CASE WHEN hash(n, 8) % 5 = 0 THEN ', more' ELSE '' END AS note"""
TABLES = {
    "sales.csv": (SALES, "FORMAT csv"),
    "sales.jsonl": (SALES, "FORMAT json"),
    "sales.parquet": (SALES, "FORMAT parquet"),
    "integers.txt": ("SELECT (hash(n) % 2000000000000)::BIGINT - 1000000000000",
                     "FORMAT csv, HEADER false"),
    "customers.csv": (f"SELECT n * 7919 % {GROUPS} AS id, 'c' || md5(n::TEXT)[:12] AS customer",
                      "FORMAT csv"),
}
TYPES = {"id": "INTEGER", "day": "DATE", "country": "VARCHAR", "amount": "DECIMAL(18, 2)",
         "status": "VARCHAR", "note": "VARCHAR"}
QUERIES = {
    "order": "SELECT * FROM {0} ORDER BY day, amount",
    "by-id": "SELECT id, count(*) AS count, sum(amount) AS sum_amount FROM {0} "
             "GROUP BY id ORDER BY id",
    "by-country": "SELECT country, count(*) AS count, sum(amount) AS sum_amount FROM {0} "
                  "GROUP BY country ORDER BY country",
    "join": "SELECT a.*, b.customer FROM {0} AS a JOIN {1} AS b ON a.id = b.id ORDER BY a.id",
    "json": "SELECT * FROM {0} ORDER BY day, amount",
    "parquet": "SELECT * FROM {0} ORDER BY day, amount",
    "integers": "SELECT * FROM {0} ORDER BY id",
}
KEYS = {"order": "day, amount", "by-id": "id", "by-country": "country", "join": "id",
        "json": "day, amount", "parquet": "day, amount", "integers": "id"}


def run_duckdb(work: str, threads: int, output: str, inputs: list[str]) -> float:
    import duckdb
    # Its usual buffers for CSV would take all of a small limit.
    buffers = ", buffer_size=2097152" if "MEMORY_MIB" in os.environ else ""
    source, form = {
        "json": (f"read_json('{inputs[0]}', columns={TYPES})", "json"),
        "parquet": (f"read_parquet('{inputs[0]}')", "parquet"),
        "integers": (f"read_csv('{inputs[0]}', header=false, columns={{id: 'BIGINT'}}{buffers})",
                     "csv, HEADER false"),
    }.get(work, (f"read_csv('{inputs[0]}', columns={TYPES})", "csv"))
    query = QUERIES[work].format(source, f"read_csv('{inputs[-1]}')")
    connection = duckdb.connect(config={"threads": threads, "temp_directory": f"{output}.tmp"})
    if "MEMORY_MIB" in os.environ:
        connection.execute(f"SET memory_limit = '{os.environ['MEMORY_MIB']}MiB'")
    start = time.perf_counter()
    connection.execute(f"COPY ({query}) TO '{output}' (FORMAT {form})")
    return time.perf_counter() - start


def run_polars(work: str, threads: int, output: str, inputs: list[str]) -> float:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars
    start = time.perf_counter()
    if work == "json":
        polars.scan_ndjson(inputs[0]).sort("day", "amount").sink_ndjson(output)
    elif work == "parquet":
        polars.scan_parquet(inputs[0]).sort("day", "amount").sink_parquet(
            output, compression="snappy")
    elif work == "integers":
        polars.scan_csv(inputs[0], has_header=False, schema={"id": polars.Int64}).sort(
            "id").sink_csv(output, include_header=False)
    else:
        rows = polars.scan_csv(inputs[0], schema_overrides={"day": polars.Date})
        if work == "join":
            rows = rows.join(polars.scan_csv(inputs[1]), on="id")
        elif work != "order":
            rows = rows.group_by(KEYS[work]).agg(count=polars.len(),
                                                 sum_amount=polars.sum("amount"))
        rows.sort(KEYS[work].split(", ")).sink_csv(output)
    return time.perf_counter() - start


def run_clickhouse(work: str, threads: int, output: str, inputs: list[str]) -> float:
    forms = {"json": "JSONEachRow", "parquet": "Parquet", "integers": "CSV"}
    form = forms.get(work, "CSVWithNames")
    columns = {"parquet": "auto", "integers": "id Int64"}.get(
        work, ", ".join(f"{name} {kind}" for name, kind in TYPES.items()))
    sources = [f"file('{inputs[0]}', {form}, '{columns}')",
               f"file('{inputs[-1]}', {form}, 'id INTEGER, customer VARCHAR')"]
    return time_clickhouse(
        f"INSERT INTO FUNCTION file('{output}', {form}) {QUERIES[work].format(*sources)}", threads)


def time_clickhouse(query: str, threads: int) -> float:
    query += (f" SETTINGS max_threads = {threads}, "
              "output_format_parquet_compression_method = 'snappy'")
    script = ("const session = new (require('chdb').Session)(); session.query('SELECT 1');"
              "const start = performance.now(); session.query(process.argv[1]);"
              "console.log((performance.now() - start) / 1000); session.cleanup();")
    return float(subprocess.check_output(["node", "-e", script, query],
                                         cwd=os.environ["SPILLWAY_CHDB"]))


def digest(work: str, path: str) -> str:
    """Of the keys in their order, and of all rows in any order, since rivals need not be stable."""
    import duckdb
    rows = (duckdb.read_json(path) if work == "json"
            else duckdb.read_parquet(path) if work == "parquet"
            else duckdb.read_csv(path, header=False, names=["id"]) if work == "integers"
            else duckdb.read_csv(path, header=True))
    cells = [f"{name}::DECIMAL(18, 2)" if name.endswith("amount") else name
             for name in rows.columns]
    numbered = rows.project(f"row_number() OVER () AS place, {KEYS[work]}, "
                            f"hash({', '.join(cells)}) AS cells")
    return str(numbered.aggregate(f"sum(hash(place, {KEYS[work]})) + sum(cells)").fetchall()[0][0])


def main(verb: str, words: list[str]) -> None:
    if verb == "make":
        import duckdb
        select, form = TABLES[words[0]]
        duckdb.execute(f"COPY ({select} FROM range({int(words[1])}) rows(n)) TO '/dev/stdout' "
                       f"({form}, USE_TMP_FILE false)")
    elif verb == "digest":
        print(digest(*words))
    else:
        engines = {"duckdb": run_duckdb, "polars": run_polars, "clickhouse": run_clickhouse}
        print(engines[verb](words[0], int(words[1]), words[2], words[3:]))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
