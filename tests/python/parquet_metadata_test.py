"""What describes the rows of Parquet files is still true of the sorted rows."""

import datetime
import itertools
import json
import os
import struct
import unittest

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import ParquetCase, indexed_pages, query


def write(path, metadata=None, **columns):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    pq.write_table(pa.table(columns, metadata=metadata), path)


def write_categories(path, values, categories, ordered=True, **options):
    column = pandas.Categorical(list(values), list(categories), ordered=ordered)
    pandas.DataFrame({"e": column, "n": range(len(column))}).to_parquet(path, **options)


def write_point(path, x, **facts):
    column = {"encoding": "WKB", "geometry_types": ["Point"], "bbox": [x, x, x, x], **facts}
    geo = {"version": "1.0.0", "primary_column": "g", "columns": {"g": column}}
    write(path, {"geo": json.dumps(geo)}, k=[x], g=[struct.pack("<bIdd", 1, 1, x, x)])


class Partitions(ParquetCase):
    def test_the_values_in_the_paths_become_columns(self):
        source = pa.table({"k": [3, 1, 2], "n": [-5, None, 10], "zip": ["007", "8", "9"],
                           "day": [datetime.date(2024, 2, 29), None, datetime.date(1999, 1, 1)],
                           "town": ["a/b=c %41+\xe9", None, "New York"]})
        names = source.column_names[1:]
        pq.write_to_dataset(source, "pyarrow", partition_cols=names)
        duckdb.from_arrow(source).write_parquet("duckdb", partition_by=names)
        polars.from_arrow(source).write_parquet("polars", partition_by=names)
        for lake in ("pyarrow", "duckdb", "polars"):
            with self.subTest(lake):
                self.sort(f"--by n {lake}/*/*/*/*/* -o out")
                self.assertEqual(pq.read_table("out").to_pydict(), source.sort_by("n").to_pydict())

    def test_a_value_that_the_outputs_path_has_stays_there(self):
        write("year=1/day=1/a", k=[2, 1])
        write("year=1/day=2/a", k=[0])
        self.sort("year=1/day=1/a -o year=1/day=1/a")
        self.assertEqual(pq.ParquetFile("year=1/day=1/a").read().to_pydict(), {"k": [1, 2]})
        self.sort("year=1/*/a -o year=1/all")
        self.assertEqual(pq.ParquetFile("year=1/all").read().to_pydict(),
                         {"k": [0, 1, 2], "day": [2, 1, 1]})

    def test_no_row_gets_a_value_that_it_did_not_have(self):
        for path in ("day=1/a", "day=2/a", "a"):
            write(path, k=[1])
        self.refuses("spillway sort day=*/a -o day=1/a", "differ in the partition column 'day'")
        self.refuses("spillway sort day=1/a a -o out", "'a' lacks the partition column 'day'")
        self.refuses("spillway sort day=1/a -o day=2/b", "differ from the output in the partition")

    def test_a_partition_is_ordered_as_its_writer_meant_or_not_at_all(self):
        levels = pandas.Categorical(["hi", "lo", "lo"], ["lo", "hi"], ordered=True)
        frame = pandas.DataFrame({"k": [1, 2, 3], "f": [2.5, 10.0, -1.0], "level": levels})
        frame.to_parquet("lake", partition_cols=["f", "level"])
        self.sort("--by f lake/*/*/* -o out")
        self.assertEqual(pq.read_table("out")["f"].to_pylist(), [-1, 2.5, 10])
        self.refuses("spillway sort --by level lake/*/*/* -o out", "paths do not keep its order")

    def test_an_index_that_spans_the_parts_moves_with_their_rows(self):
        index = pandas.RangeIndex(10, 14, name="id")
        frame = pandas.DataFrame({"k": [3, 1, 2, 0], "g": list("xxyy")}, index)
        frame.to_parquet("lake", partition_cols=["g"])
        self.sort("--by k lake/*/* -o out")
        self.assertEqual(pandas.read_parquet("out").index.tolist(), [13, 11, 12, 10])

    def test_sparks_schema_gets_the_column_too(self):
        key = b"org.apache.spark.sql.parquet.row.metadata"
        write("day=1/a", {key: '{"type": "struct", "fields": [{"name": "k"}]}'}, k=[1])
        self.sort("day=1/a -o out")
        added = json.loads(pq.read_metadata("out").metadata[key])["fields"][1]
        self.assertEqual((added["name"], added["type"]), ("day", "long"))


class Metadata(ParquetCase):
    def test_the_labels_of_a_pandas_index_move_with_their_rows(self):
        for name, starts in (("year", (2020, 7)), (None, (0, 3)), ("v", (0, 0))):
            with self.subTest(name):
                frames = [pandas.DataFrame({"v": values}, pandas.RangeIndex(at, at + 3, name=name))
                          for at, values in zip(starts, ([5, 1, 3], [4, 2, 1]))]
                for path, frame in zip("ab", frames):
                    frame.to_parquet(path, row_group_size=2)
                self.sort("-u a b -o out")
                pandas.testing.assert_frame_equal(pandas.read_parquet("out"),
                                                  pandas.concat(frames).iloc[[1, 4, 2, 3, 0]])

    def test_a_frame_without_an_index_gets_no_column(self):
        pandas.DataFrame({"v": [3, 1]}).to_parquet("a")
        pandas.DataFrame({"v": [2]}).to_parquet("b", index=False)
        self.sort("a b -o out")
        self.assertEqual(pandas.read_parquet("out").to_dict(), {"v": {0: 1, 1: 2, 2: 3}})
        self.assertEqual(pq.read_schema("out").names, ["v"])

    def test_the_extent_of_geometries_covers_all_inputs(self):
        def columns():
            return [json.loads(pairs[b"geo"])["columns"]["g"]
                    for pairs in (pq.read_metadata("out").metadata, pq.read_schema("out").metadata)]

        write_point("a", 1)
        write_point("b", 50, geometry_types=["MultiPoint", "Point"])
        write_point("c", -2)
        self.sort("--by k a b c -o out")
        self.assertEqual(columns(), 2 * [{"encoding": "WKB", "bbox": [-2, -2, 50, 50],
                                          "geometry_types": ["MultiPoint", "Point"]}])
        self.sort("--by k --limit 1 a b c -o out")
        self.assertEqual(columns(), 2 * [{"encoding": "WKB", "geometry_types": []}])

    def test_inputs_whose_values_mean_different_things_are_refused(self):
        def field_unit(path, unit):
            schema = pa.schema([pa.field("k", pa.int64(), metadata={"unit": unit})])
            pq.write_table(pa.table({"k": [1]}, schema), path)

        def period(path, unit):
            pandas.DataFrame({"k": [pandas.Period("2020", unit)]}).to_parquet(path)

        def index(path, name):
            pandas.DataFrame({"k": [1]}).rename_axis(name).to_parquet(path)

        for make, text in ((field_unit, "column 'k'"), (period, "column 'k'"), (index, "index"),
                           (lambda path, unit: write(path, {"unit": unit}, k=[1]), "'unit'"),
                           (lambda path, unit: write(path, {unit: "1"}, k=[1]), "metadata '[DM]'"),
                           (lambda path, crs: write_point(path, 1, crs={"name": crs}), "'geo'")):
            with self.subTest(text):
                make("a", "D")
                make("b", "M")
                self.refuses("spillway sort --by k a b -o out", text)

    def test_the_version_of_a_writer_may_differ(self):
        for name in "ab":
            write(name, {"org.apache.spark.version": name, "unit": "m"}, k=[1])
        self.sort("a b -o out")
        self.assertEqual(pq.read_schema("out").metadata, {b"unit": b"m"})

    def test_bloom_filters_and_page_indexes_are_built_anew(self):
        keys = [n * 7919 % 50_000 * 2 for n in range(50_000)]
        table = pa.table({"k": keys, "text": list(map(str, keys)), "list": [[n] for n in keys]})
        pq.write_table(table, "in", write_page_index=True, bloom_filter_options={"text": True})
        self.sort("--by k in -o in")
        self.assertTrue(pq.read_table("in").equals(table.sort_by("k")))
        self.assertEqual(query("SELECT path_in_schema FROM parquet_metadata('in') "
                               "WHERE bloom_filter_length > 0"), [("text", )])
        for text, is_excluded in (("0", False), ("99998", False), ("51", True)):
            self.assertEqual(query(f"SELECT bloom_filter_excludes FROM parquet_bloom_probe("
                                   f"'in', 'text', '{text}')"), [(is_excluded, )])
        for leaf in (0, 2):
            firsts, leasts, counts = zip(*indexed_pages("in", leaf))
            self.assertGreater(len(counts), 2)
            self.assertEqual([*firsts, len(table)], [0, *itertools.accumulate(counts)])
            self.assertEqual(list(leasts), [2 * first for first in firsts])

    def test_bloom_filters_of_every_type_hold_every_value(self):
        numbers = [n * 7919 % 40 for n in range(2000)] + [None]
        kinds = (pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.string())
        table = pa.table({f"c{n}": pa.array(numbers).cast(kind) for n, kind in enumerate(kinds)})
        pq.write_table(table, "in", bloom_filter_options=dict.fromkeys(table.column_names, True))
        self.sort("--by c0 in -o out")
        for name in table.column_names:
            excluded = [query(f"SELECT bloom_filter_excludes FROM parquet_bloom_probe("
                              f"'out', '{name}', '{value}')")[0][0] for value in range(50)]
            self.assertFalse(any(excluded[:40]), name)
            self.assertTrue(any(excluded[40:]), name)


class Categories(ParquetCase):
    def test_ordered_ones_sort_in_their_declared_order_and_keep_it(self):
        write_categories("a", "azmz", "zxma", row_group_size=2)
        write_categories("b", "bm", "zxmab")
        self.sort("--by e a b -o out")
        ours = pandas.read_parquet("out")["e"]
        self.assertEqual(("".join(ours), "".join(ours.cat.categories)), ("zzmmab", "zxmab"))
        self.assertTrue(ours.cat.ordered)
        self.assertEqual(pq.read_metadata("out").row_group(0).sorting_columns, ())

    def test_an_enum_of_polars(self):
        frame = polars.DataFrame({"e": ["high", None, "a;b", "low"] * 3},
                                 {"e": polars.Enum(["low", "unused", "high", "a;b"])})
        frame.write_parquet("in", row_group_size=1)
        self.sort("--by e:desc in -o in")
        ours = polars.read_parquet("in")
        self.assertEqual(ours.schema, frame.schema)
        self.assertTrue(ours.equals(frame.sort("e", descending=True, nulls_last=True)))

    def test_unordered_ones_sort_by_their_text_and_are_all_kept(self):
        categories = [f"{n:03}" for n in range(200, 0, -1)]
        write_categories("a", ["150", "199"], categories[:100], ordered=False)
        write_categories("b", ["001"], categories[100:], ordered=False)
        self.sort("--by e a b -o out")
        ours = pandas.read_parquet("out")["e"]
        self.assertEqual(list(ours), ["001", "150", "199"])
        self.assertEqual(list(ours.cat.categories), categories)

    def test_an_order_in_doubt_is_refused(self):
        write_categories("a", "a", "ab")
        write_categories("b", "a", "ba")
        write_categories("plain", "ab", "ba", use_dictionary=False)
        self.refuses("spillway sort --by n a b -o out", "'e' in 'b' do not agree on one order")
        self.refuses("spillway sort --by e plain -o out", "no dictionary places 'a'")


if __name__ == "__main__":
    unittest.main()
