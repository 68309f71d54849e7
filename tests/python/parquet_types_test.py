"""Every type of Parquet keeps its values and sorts by them, as other readers see it."""

import datetime
import os
import pathlib
import unittest
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from parquet_support import ParquetCase, query, run

SHARED = pathlib.Path(__file__).resolve().parents[3] / "shared" / "parquet"

INTEGERS = "TINYINT SMALLINT INTEGER BIGINT HUGEINT FLOAT DOUBLE".split()
DUCKDB_VALUES = [
    *(f"n::{name}" for name in INTEGERS),
    *(f"(n || repeat('7', {digits - 5}) || '.25')::DECIMAL({digits}, 2)"
      for digits in range(5, 39, 3)),
    *(f"(n * 1.5)::DECIMAL({digits}, 1)" for digits in (4, 9, 10, 18, 19, 35, 36)),
    "(n + 128)::UTINYINT", "(n * 256 + 32768)::USMALLINT", "(n * 2 ** 24 + 2 ** 31)::UINTEGER",
    "(n::HUGEINT * (1::HUGEINT << 56) + (1::HUGEINT << 63))::UBIGINT", "n > 0", "n::TEXT",
    "unhex(md5(n::TEXT))", "md5(n::TEXT)::UUID", "DATE '1970-01-01' + n::INT",
    "TIME '12:00' + INTERVAL (n) MINUTE", "TIMETZ '12:00:00+00' + INTERVAL (n) MINUTE",
    *(f"(TIMESTAMP '1970-01-01' + INTERVAL (n) HOUR)::{name}"
      for name in "TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS TIMESTAMPTZ".split()),
    "to_months(abs(n)::INT % 7) + to_days((n * n)::INT % 300) + to_hours(abs(n) % 24)",
    "to_json(n)"]
DUCKDB_NESTED = ["[n::DECIMAL(24, 2), NULL]", "{'a': [[n], [], NULL], 'b': {'c': n::DECIMAL(30)}}",
                 "MAP {id::TEXT: [INTERVAL 3 DAY]}", "[n > 0, NULL]::BOOLEAN[2]", "n::VARIANT"]


def arrow_columns():
    numbers = pa.array([3, None, -128, 127, 0, -1, 3, 100])
    sizes = pa.array([3, None, 255, 128, 0, 1, 3, 100])
    texts = pa.array(["b", None, "\xe9", "", "a\0", "a", "b", "B"])
    yield from (numbers.cast(kind) for kind in (
        pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float16(), pa.float32(), pa.float64(),
        pa.bool_(), pa.timestamp("ms"), pa.timestamp("ns", "Asia/Tokyo"), pa.duration("us")))
    yield from (pa.array([n and n << kind.bit_width - 8 for n in sizes.to_pylist()], kind)
                for kind in (pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()))
    yield from (texts.cast(kind) for kind in (pa.string(), pa.large_string(), pa.binary()))
    yield from (sizes.cast("time64[ns]"), numbers.cast("int32").cast("date32"), pa.nulls(8))
    yield pa.array([None if n is None else bytes([n, 1]) for n in sizes.to_pylist()], pa.binary(2))
    for digits in (3, 9, 10, 18, 19, 28, 38, 39, 76):
        yield pa.array([n and Decimal(n).scaleb(digits - 4) for n in numbers.to_pylist()],
                       (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, 1))


def texts_of(table):
    """As text, so that NaN equals itself. Python has no dates for some of the timestamps."""
    columns = [column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column
               for column in table.columns]
    try:
        return list(map(repr, zip(*(column.to_pylist() for column in columns))))
    except OverflowError:
        return [table[row:row + 1].to_string(preview_cols=999) for row in range(len(table))]


def stored_schema(path):
    return query(f"SELECT * EXCLUDE (file_name) FROM parquet_schema('{path}') OFFSET 1")


class Types(ParquetCase):
    def test_each_type_of_duckdb(self):
        def write(values, version):
            columns = ", ".join(f"{value} AS c{at}" for at, value in enumerate(values))
            numbers = "SELECT id, nullif(id * 37 % 255 - 127, 21) AS n FROM range(300) AS ids(id)"
            duckdb.sql(f"COPY (SELECT id, {columns} FROM ({numbers})) TO 'in' "
                       f"(FORMAT parquet, PARQUET_VERSION {version})")

        every = "SELECT columns(*)::TEXT FROM read_parquet('{}') AS t {}"
        # Arrow's library refuses the 33-bit deltas that DuckDB gives such integers in version 2.
        readable = [value for value in DUCKDB_VALUES if not value.endswith("::UINTEGER")]
        for version, values in (("V2", readable), ("V1", DUCKDB_VALUES)):
            write(values + DUCKDB_NESTED, version)
            self.sort("--by id:desc in -o out")
            self.assertEqual(query(every.format("out", "")), query(every.format("in", ""))[::-1])
            self.assertEqual(stored_schema("out"), stored_schema("in"))
        for at, value in enumerate(DUCKDB_VALUES):
            with self.subTest(value):
                source = duckdb.read_parquet("in").select(f"c{at} AS v, id")
                source.write_parquet("narrow")
                self.sort("--by v narrow -o out")
                self.assertEqual(pq.read_table("out", columns=["id"])["id"].to_pylist(),
                                 [id for id, in source.order("v, id").select("id").fetchall()])

    def test_each_type_of_pyarrow_and_polars(self):
        table = pa.table({f"c{at}": column for at, column in enumerate(arrow_columns())})
        keys = table.column_names
        for name in keys:
            lists = pa.ListArray.from_arrays([0, 2, 2, None, 3, 4, 4, 7, 8], table[name].chunk(0))
            table = table.append_column(f"{name}s", pa.StructArray.from_arrays([lists], ["list"]))
        table = table.append_column("id", [range(len(table))])
        pq.write_table(table, "plain", use_dictionary=False, data_page_version="2.0")
        pq.write_table(table, "integers", store_decimal_as_integer=True, store_schema=False)
        narrow = [field.name for field in table.schema if "decimal256" not in str(field.type)]
        polars.from_arrow(table.select(narrow)).write_parquet("polars")
        for path in ("plain", "integers", "polars"):
            source = pq.read_table(path)
            # Only decimals are stored in other ways.
            for name in set(source.column_names) & set(keys if path == "plain" else keys[-9:]):
                with self.subTest(path, type=source[name].type):
                    self.sort(f"--by {name}:desc {path} -o out")
                    values = source[name]
                    if pa.types.is_temporal(values.type) or pa.types.is_float16(values.type):
                        values = values.cast({16: "float", 32: "int32", 64: "int64"}[
                            values.type.bit_width])
                    order = pc.array_sort_indices(values, "descending")
                    self.assertTrue(pq.read_table("out").equals(source.take(order)))
        self.assertTrue(polars.read_parquet("out").sort("id").equals(polars.read_parquet("polars")))

    def test_int96_timestamps_lose_neither_far_years_nor_nanoseconds(self):
        far = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 2)]
        for name, stamps in (("far", pa.array(far)), ("fine", pa.array([2, 1], "timestamp[ns]"))):
            pq.write_table(pa.table({"t": stamps}), name, use_deprecated_int96_timestamps=True,
                           store_schema=False)
        self.sort("--by t far fine -o out")
        self.assertEqual(pq.read_metadata("out").schema.column(0).physical_type, "INT96")
        coarse, fine = (pq.read_table("out", coerce_int96_timestamp_unit=unit)["t"]
                        for unit in ("us", "ns"))
        self.assertEqual([coarse[3].as_py(), coarse[0].as_py()], far)
        self.assertEqual([fine[1].value, fine[2].value], [1, 2])

    def test_an_interval_is_not_recorded_as_a_sorting_column(self):
        duckdb.sql("SELECT 1 AS a, INTERVAL 1 DAY AS span, 2 AS b").write_parquet("in")
        self.sort("in -o out")
        self.assertEqual(pq.read_metadata("out").row_group(0).sorting_columns,
                         (pq.SortingColumn(0), ))

    @unittest.skipUnless(SHARED.is_dir() or "CI" in os.environ, "needs ../shared/parquet")
    def test_the_files_of_other_programs(self):
        sorted_count = 0
        for path in sorted(SHARED.glob("*.parquet")):
            with self.subTest(path.name):
                try:
                    source = pq.ParquetFile(path).read()
                except (OSError, pa.ArrowException):
                    continue
                # The partition column gives a key also to a file that has only nested columns.
                flat = [at for at, field in enumerate(source.schema)
                        if not pa.types.is_nested(field.type)]
                self.assertEqual(run(f"mkdir -p part=1; cp -f {path} part=1/in").returncode, 0)
                self.sort(f"-r --by {flat[-1] + 1 if flat else 'part'} part=1/in -o out")
                ours = pq.ParquetFile("out").read().drop(["part"])
                self.assertEqual(ours.schema, source.schema)
                self.assertEqual(sorted(texts_of(ours)), sorted(texts_of(source)))
                self.assertEqual(str(pq.read_metadata("out").schema).splitlines()[2:-2],
                                 str(pq.read_metadata(path).schema).splitlines()[2:-1])
                if "decimal" in path.name:
                    values = ours[flat[-1]].to_pylist()
                    self.assertEqual(values, sorted(values, reverse=True))
                sorted_count += 1
        self.assertGreaterEqual(sorted_count, 70)


if __name__ == "__main__":
    unittest.main()
