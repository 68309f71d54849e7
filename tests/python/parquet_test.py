"""`spillway sort` and sort_file() on Parquet files that pyarrow, DuckDB and Polars wrote."""

import datetime
import json
import os
import shutil
import subprocess
import tempfile
import unittest

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import spillway

ROWS = """SELECT (n * 7919 % 1000)::INT AS a, md5(n::TEXT) AS b, {'x': n, 'y': [n, NULL]} AS nested,
    (n / 7)::DECIMAL(9, 2) AS money, DATE '2020-01-01' + (n % 900)::INT AS day,
    TIMESTAMPTZ '2020-01-01 00:00:00+00' + INTERVAL (n) SECOND AS stamp, md5(n::TEXT)::UUID AS id,
    CASE WHEN n % 5 > 0 THEN n::DOUBLE END AS real, MAP {'k': n} AS map, 'kind' || n % 3 AS kind,
    INTERVAL (n) DAY AS span, TIME '12:00:00' AS noon FROM range($count) AS numbers(n)"""


def rows(count):
    return duckdb.sql(ROWS, params={"count": count})


def run(command):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)


class Parquet(unittest.TestCase):
    def setUp(self):
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(os.chdir, "/")

    def sort(self, words):
        done = run(f"spillway sort {words}")
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def refuses(self, command, text):
        before = {name: os.stat(name).st_mtime_ns for name in os.listdir()}
        done = run(command)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr, text)
        self.assertEqual({name: os.stat(name).st_mtime_ns for name in os.listdir()}, before)

    def test_each_writers_schema_is_kept_and_the_order_is_recorded(self):
        rows(5000).write_parquet("duckdb.parquet", compression="zstd")
        table = pq.read_table("duckdb.parquet").drop(["span"]).replace_schema_metadata({"k": "v"})
        table = table.append_column("coded", table["kind"].dictionary_encode())
        pq.write_table(table, "pyarrow.parquet", row_group_size=700, compression="gzip")
        pq.write_table(table, "old.parquet", use_compliant_nested_type=False, store_schema=False,
                       version="1.0")
        pq.write_table(table.slice(0, 0), "empty.parquet")
        polars.from_arrow(table.drop(["id"])).write_parquet("polars.parquet")
        for name in os.listdir():
            with self.subTest(name):
                self.sort(f"--by KIND --by real:desc --by 1 {name} -o out")
                source, result = pq.ParquetFile(name), pq.ParquetFile("out")
                self.assertTrue(result.schema.equals(source.schema), result.schema)
                self.assertEqual(result.metadata.metadata, source.metadata.metadata)
                whole = source.read()
                order = [("kind", "ascending"), ("real", "descending"), ("a", "ascending")]
                self.assertEqual(result.read().to_pylist(), whole.sort_by(order).to_pylist())
                if len(whole) > 0:
                    group = result.metadata.row_group(0)
                    self.assertEqual([(result.schema.column(key.column_index).name, key.descending)
                                      for key in group.sorting_columns], [("kind", False),
                                                                          ("real", True),
                                                                          ("a", False)])
                    self.assertEqual(
                        group.column(0).compression,
                        source.metadata.row_group(0).column(0).compression)

    def test_a_file_larger_than_the_budget_is_sorted_in_place_within_it(self):
        rows(700_000).write_parquet("in")
        expected = duckdb.sql("SELECT b FROM read_parquet('in') ORDER BY day DESC, b").fetchall()
        done = run("spillway sort --by day:desc --by b -S 32M in -o in")
        self.assertRegex(done.stderr, r"needs a memory budget \(-S\) of \d+ MiB")
        least = int(done.stderr.split(" of ")[1].split()[0])
        self.sort(f"--by day:desc --by b -S {least}M --stats stats in -o in")
        self.assertTrue(duckdb.sql("SELECT b FROM read_parquet('in')").fetchall() == expected)
        with open("stats") as file:
            stats = json.load(file)
        self.assertGreater(len(stats["spills"]), 5)
        self.assertLessEqual(stats["peak_rss_bytes"], least << 20)

    def test_a_large_dictionary_does_not_shorten_the_batches(self):
        names = pa.array([f"value-{n:020}" for n in range(100_000)]).dictionary_encode()
        pq.write_table(pa.table({"k": range(100_000, 0, -1), "v": names}), "in")
        self.assertEqual(run("ulimit -t 30; spillway sort --by k in -o out").returncode, 0)
        self.assertEqual(pq.read_table("out")["v"].to_pylist(), names.to_pylist()[::-1])

    def test_long_values_after_nulls_stay_within_the_budget(self):
        values = [None if n < 5000 else "x" * 20_000 + str(n) for n in range(15_000)]
        pq.write_table(pa.table({"k": range(15_000, 0, -1), "v": values}), "in", compression="zstd",
                       use_dictionary=False, write_batch_size=16)
        self.sort("--by k -S 128M --stats stats in -o out")
        with open("stats") as file:
            self.assertLessEqual(json.load(file)["peak_rss_bytes"], 128 << 20)

    def test_sort_file_refuses_what_it_cannot_keep(self):
        for value in ("INTERVAL 1 DAY", "TIMETZ '12:00:00+02'", "1::VARIANT"):
            duckdb.sql(f"SELECT 1 AS k, {value} AS v").write_parquet("in")
            with self.subTest(value), self.assertRaisesRegex(spillway.Error, "change the type"):
                spillway.sort_file("in", "out", by="k")
        rows(100).select("* EXCLUDE (span)").write_parquet("in")
        spillway.sort_file("in", "out", by="a", output_codec="zstd:9")
        os.mkfifo("pipe")
        run("head -c 1000 in >cut")
        for source, target, codec in (("in", "pipe", None), ("in", "no/out", None),
                                      ("in", "out", "xz"), ("cut", "out", None)):
            with self.subTest(target), self.assertRaises(spillway.Error):
                spillway.sort_file(source, target, by="a", output_codec=codec)

    def test_several_files_unique_keys_a_limit_and_a_pipe(self):
        pq.write_table(pa.table({"n": [3, 1, 2], "from": ["a"] * 3}), "a")
        pq.write_table(pa.table({"n": [3, 4], "from": ["b"] * 2}), "b")
        self.sort("--by n:number -ru --limit 3 --output-codec zstd:5 a - <b | cat >out")
        self.assertEqual(pq.read_table("out").to_pydict(), {"n": [4, 3, 2], "from": list("baa")})
        self.assertEqual(pq.read_metadata("out").row_group(0).column(0).compression, "ZSTD")
        spillway.sort_file(["a", "b"], "a", by=["n:desc"], unique=True, limit=3)
        self.assertEqual(pq.read_table("a"), pq.read_table("out"))
        self.assertEqual(
            pq.read_metadata("a").row_group(0).sorting_columns, (pq.SortingColumn(0, True), ))

    def test_int96_timestamps_lose_neither_far_years_nor_nanoseconds(self):
        far = pa.array([datetime.datetime(9999, 12, 31),
                        datetime.datetime(1, 1, 2)], pa.timestamp("us"))
        for name, stamps in (("far", far), ("fine", pa.array([2, 1], pa.timestamp("ns")))):
            pq.write_table(pa.table({"t": stamps}), name, use_deprecated_int96_timestamps=True,
                           store_schema=False)
            self.sort(f"--by t {name} -o out")
            self.assertEqual(pq.read_metadata("out").schema.column(0).physical_type, "INT96")
            read = pq.read_table("out", coerce_int96_timestamp_unit=stamps.type.unit)
            self.assertEqual(read["t"].chunk(0), stamps.take([1, 0]))
        self.refuses("spillway sort --by t far fine -o out", "both nanoseconds and years")

    def test_a_failure_is_explained_and_leaves_the_output_as_it_was(self):
        pq.write_table(rows(20_000).to_arrow_table().drop(["span"]), "in", write_page_checksum=True)
        pq.write_table(pa.table({"a": [1]}), "out")
        run("head -c 100000 in >cut; cp in flipped")
        run("printf XXXX | dd of=flipped bs=1 seek=200000 conv=notrunc")
        os.mkdir("alone")
        shutil.copy(shutil.which("spillway"), "alone")
        for command, text in [
            ("spillway sort --by z in", "no column 'z'; the columns are 'a', 'b'"),
            ("spillway sort --by nested in", "'nested' cannot be a key: its type, struct"),
            ("spillway sort --by b:number in", "its own type, string"),
            ("spillway sort -k1 in", "-k does not apply to Parquet"),
            ("spillway sort --by a in out", "'out' has another schema than 'in'"),
            ("spillway sort --by a cut", "cannot read 'cut' as Parquet"),
            ("spillway sort --by a flipped", "cannot read 'flipped' as Parquet.*CRC"),
            ("cat in | spillway sort --by a", "is a Parquet file.*regular files"),
            ("ulimit -f 100; spillway sort --by a in", "cannot write 'out': File too large"),
            ("alone/spillway sort --by a in", "without its Parquet part; run ./dev parquet"),
        ]:
            with self.subTest(command):
                self.refuses(f"{command} -o out", text)


if __name__ == "__main__":
    unittest.main()
