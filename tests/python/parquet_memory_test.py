"""A sort of Parquet stays within -S, whether it succeeds or names the budget that it needs."""

import json
import random
import re
import unittest

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import ParquetCase, indexed_pages, query, rows, run


def long_among_short(size, places):
    return pa.table({"k": range(20_000, 0, -1),
                     "v": [str(n) + "x" * (size * (n in places)) for n in range(20_000)]})


class Memory(ParquetCase):
    def sort_within(self, mebibytes, words="--by k in -o out"):
        """Returns the budget that a refusal names, or None after a sort."""
        done = run(f"command time -qf %M spillway sort -S {mebibytes}M {words}")
        *messages, peak_kib = done.stderr.splitlines()
        self.assertLessEqual(int(peak_kib), mebibytes << 10)
        if done.returncode == 0:
            return None
        self.assertRegex(messages[0], r"needs a memory budget \(-S\) of \d+ MiB")
        return int(re.search(r"of (\d+) MiB", messages[0])[1])

    def assert_reversed(self, table):
        self.assertTrue(pq.read_table("out").equals(table[::-1]))

    def test_a_file_larger_than_the_budget_is_sorted_in_place_within_the_least_one(self):
        rows(700_000).write_parquet("in")
        expected = query("SELECT b FROM read_parquet('in') ORDER BY day DESC, b")
        words = "--by day:desc --by b in -o in"
        budget = self.sort_within(64, words)
        planned = json.loads(
            run(f"spillway plan --json -S {budget}M --by day:desc --by b in").stdout)
        self.assertIsNone(self.sort_within(budget, words + " --stats stats"))
        self.assertTrue(query("SELECT b FROM read_parquet('in')") == expected)
        with open("stats") as stats:
            spilled = json.load(stats)["peak_temp_bytes"]
        self.assertAlmostEqual(planned["peak_temp_bytes"] / spilled, 1, delta=0.2)

    def test_a_strong_codec_counts_towards_the_least_budget(self):
        pq.write_table(rows(200_000).project("a, b").to_arrow_table(), "in", compression="brotli")
        for words in ("--by a in -o out", "--by a --output-codec zstd:15 in -o out"):
            self.assertIsNone(self.sort_within(self.sort_within(64, words), words))

    def test_a_large_dictionary_does_not_shorten_the_batches(self):
        names = pa.array([f"value-{n:020}" for n in range(100_000)]).dictionary_encode()
        pq.write_table(pa.table({"k": range(100_000, 0, -1), "v": names}), "in")
        self.assertEqual(run("ulimit -t 30; spillway sort --by k in -o out").returncode, 0)
        self.assertEqual(pq.read_table("out")["v"].to_pylist(), names.to_pylist()[::-1])

    def test_long_values_among_short_ones(self):
        table = long_among_short(500_000, range(9000, 9200))
        lists = pa.ListArray.from_arrays(range(len(table) + 1), table["v"].chunk(0))
        nested = table.set_column(1, "v", lists)
        for source, options in ((table, {}), (nested, {}),
                                (table, {"column_encoding": {"v": "DELTA_BYTE_ARRAY"}})):
            with self.subTest(source.schema[1], **options):
                pq.write_table(source, "in", write_batch_size=4, use_dictionary=False, **options)
                self.assertIsNone(self.sort_within(128))
                self.assert_reversed(source)

    def test_a_long_value_that_a_dictionary_repeats(self):
        values = pa.array(["x" * 500_000, "y"]).take([int(n // 300 != 9) for n in range(6000)])
        table = pa.table({"k": range(6000, 0, -1), "v": values})
        pq.write_table(table, "in")
        self.assertIsNone(self.sort_within(128))
        self.assert_reversed(table)

    def test_a_page_that_is_larger_than_what_the_budget_leaves(self):
        table = long_among_short(500_000, range(9000, 9200))
        for name, write in (("pyarrow", lambda path: pq.write_table(table, path)),
                            ("duckdb", duckdb.from_arrow(table).write_parquet),
                            ("polars", polars.from_arrow(table).write_parquet)):
            with self.subTest(name):
                write("in")
                self.assertIsNone(self.sort_within(128))
                self.assertTrue(pq.read_table("out").cast(table.schema).equals(table[::-1]))

    def test_a_row_that_cannot_fit_is_refused_before_it_is_read(self):
        table = long_among_short(20_000_000, [9000])
        pq.write_table(table, "in")
        self.assertIsNone(self.sort_within(self.sort_within(96)))
        self.assert_reversed(table)

    def test_thousands_of_row_groups(self):
        table = pa.table({name: range(10_000, 0, -1) for name in "klmnopqrstuvwxyz"})
        pq.write_table(table, "in", row_group_size=2)
        self.assertIsNone(self.sort_within(96))
        self.assert_reversed(table)

    def test_a_thousand_columns_with_their_page_indexes(self):
        numbers = pa.array(random.Random(1).choices(range(50), k=21_000))
        others = {f"c{n}": numbers[n:n + 20_000] for n in range(1000)}
        table = pa.table({"k": range(20_000, 0, -1), **others})
        pq.write_table(table, "in", write_page_index=True)
        self.assertIsNone(self.sort_within(128))
        self.assert_reversed(table)
        pages = list(indexed_pages("out", 0))
        self.assertGreater(len(pages), 1)
        self.assertEqual([least for _, least, _ in pages], [first + 1 for first, _, _ in pages])
        self.assertEqual(sum(count for _, _, count in indexed_pages("out", 1000)), len(table))


if __name__ == "__main__":
    unittest.main()
