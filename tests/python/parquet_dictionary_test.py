"""Columns of strings that pass through a sort as ranks in one dictionary."""

import random
import unittest

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import ParquetCase, footer_of, query

WRITERS = {
    "pyarrow": lambda table, path: pq.write_table(table, path, row_group_size=9000),
    "pages of version 2": lambda table, path: pq.write_table(
        table, path, data_page_version="2.0", data_page_size=500, write_page_index=True),
    "duckdb": lambda table, path: duckdb.from_arrow(table).write_parquet(path, row_group_size=9000),
    "polars": lambda table, path: polars.from_arrow(table).write_parquet(path, row_group_size=9000),
}


def words_table(seed, words, count=40_000):
    """The words drift, so that each row group has a dictionary of its own."""
    draw = random.Random(seed)
    drifting = [words[min(n * len(words) // count + draw.randrange(3), len(words) - 1)]
                for n in range(count)]
    return pa.table({"n": draw.choices(range(500), k=count), "w": pa.array(drifting, pa.string()),
                     "v": pa.array(draw.choices(["x", None, "yy", ""], k=count))})


class Dictionaries(ParquetCase):
    def test_they_sort_as_their_values_whoever_wrote_them(self):
        words = ["", "a", "a\0", "é", "Z", None, "b" * 300, *(f"w{n}" for n in range(400))]
        random.Random(0).shuffle(words)
        parts = [words_table(seed, words[seed * 100:]) for seed in range(2)]
        for name, write in WRITERS.items():
            for number, part in enumerate(parts):
                write(part, f"in{number}")
            for flags, order in (("--by n", [("n", "ascending")]),
                                 ("--by w:desc --by v", [("w", "descending"), ("v", "ascending")])):
                with self.subTest(name, flags=flags):
                    self.sort(f"{flags} in0 in1 -o out")
                    expected = pa.concat_tables(parts).sort_by(order)
                    self.assertTrue(pq.read_table("out").cast(expected.schema).equals(expected))
                    self.assertEqual(polars.read_parquet("out")["w"].to_list(),
                                     expected["w"].to_pylist())

    def test_values_that_outgrow_one_dictionary_or_leave_it(self):
        many = words_table(0, [f"{n:040}" for n in range(12_000)])
        few = words_table(1, ["a", "b"])
        pq.write_table(many, "many", row_group_size=1000)
        pq.write_table(few, "few")
        pq.write_table(few, "plain", use_dictionary=False)
        for names, parts in (("many", [many]), ("few plain", [few, few])):
            with self.subTest(names):
                self.sort(f"--by w --by n {names} -o out")
                expected = pa.concat_tables(parts).sort_by([("w", "ascending"), ("n", "ascending")])
                self.assertTrue(pq.read_table("out").equals(expected))

    def test_only_nulls_and_no_nulls(self):
        schema = pa.schema([("n", pa.int64()), ("none", pa.string()),
                            pa.field("all", pa.string(), nullable=False)])
        table = pa.table([range(9, 0, -1), [None] * 9, list("abcabcabc")], schema=schema)
        pq.write_table(table, "in")
        self.sort("--by none --by n in -o out")
        self.assertTrue(pq.read_table("out").equals(table[::-1]))

    def test_statistics_and_filters_describe_the_rows_that_remain(self):
        words = pa.array(["a", "b", None, "cc", "zzz"] * 2000)
        table = pa.table({"n": [9, 1, 1, 1, 9] * 2000, "w": words})
        duckdb.from_arrow(table).write_parquet("duckdb")
        pq.write_table(table.set_column(1, "w", words.dictionary_encode()), "categories")
        pq.write_table(pa.table({"n": [9, 1, 1, 1] * 2000, "w": pa.array(
            ["a", "b", None, "cc"] * 2000).dictionary_encode()}), "one-unused")
        for name in ("one-unused", "categories", "duckdb"):
            with self.subTest(name):
                self.sort(f"--by n --limit 6000 {name} -o out")
                stated = pq.read_metadata("out").row_group(0).column(1).statistics
                self.assertEqual((stated.min, stated.max, stated.null_count), ("b", "cc", 2000))
                # The bytes of the strings, among the SizeStatistics of the ColumnMetaData.
                self.assertEqual(footer_of("out")[4][0][1][1][3][16].get(1), 6000)
        for word, is_excluded in (("a", True), ("b", False), ("cc", False), ("zzz", True)):
            probe = f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('out', 'w', '{word}')"
            self.assertEqual(query(probe), [(is_excluded,)], word)


if __name__ == "__main__":
    unittest.main()
