"""What spillway.sort takes besides a table: iterables, data sets, groups and spelt keys."""

import datetime
import tempfile
import time
import unittest
from random import Random

import duckdb
import polars
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import spillway
from spillway._sources import frugal_scanner


def sales(rows):
    random = Random(rows)

    def column(values):
        return random.choices([None, *values], k=rows)

    shops = ["", "a", "ab", "abc", "abcd", "abcdefgh", "x" * 300]
    return pa.table({"shop": column(shops), "day": column(range(-300, 300, 7)),
                     "price": column([n / 4 for n in range(50)]), "row": range(rows)})


def sorted_column(name, *arguments, **options):
    return pa.table(spillway.sort(*arguments, **options))[name].to_pylist()


class OnlyAnArray:
    def __init__(self, batch):
        self.__arrow_c_array__ = batch.__arrow_c_array__


class Sources(unittest.TestCase):
    def test_an_iterable_may_mix_batches_and_tables(self):
        table = sales(3000)
        batches = table.to_batches(1000)
        items = [OnlyAnArray(batches[0]), table[:0], batches[1], pa.table(batches[2])]
        self.assertEqual(pa.table(spillway.sort(iter(items), "day")), table.sort_by("day"))
        self.assertEqual(pa.table(spillway.sort(items[0], "day")), table[:1000].sort_by("day"))
        frames = (polars.DataFrame({"n": [n, -n], "s": ["a", "b"]}) for n in (1, 2))
        self.assertEqual(sorted_column("n", frames), [-2, -1, 1, 2])

    def test_no_item_is_held_while_the_next_is_made(self):
        held = []

        def batches(wrap):
            before = pa.total_allocated_bytes()
            for _ in range(5):
                held.append(pa.total_allocated_bytes() - before)
                yield wrap(pa.record_batch({"n": range(100_000)}))

        for wrap in (OnlyAnArray, pa.table):
            spillway.sort(batches(wrap)).close()
        self.assertLess(max(held), 100_000)

    def test_a_generators_exception_arrives_as_it_is(self):
        def batches():
            yield pa.table({"n": [1]})
            raise KeyError("ours")

        self.assertRaisesRegex(KeyError, "ours", spillway.sort, batches())

    def test_an_empty_iterable_and_another_schema_are_refused(self):
        self.assertRaisesRegex(spillway.ArgumentError, "no batch", spillway.sort, iter([]))
        strict = pa.table({"n": [1]}, pa.schema([pa.field("n", pa.int64(), nullable=False)]))
        for first, second, text in [
            ({"n": [1]}, {"n": ["a"]}, "column 'n' has the type string, not int64"),
            ({"n": [1]}, {"n": [1], "m": [1]}, "fields 'n', 'm', not 'n'"),
            ({"n": [1], "s": [{"a": 1}]}, {"n": [1], "s": [{"a": 1.5}]}, "'s.a' has the type"),
            ({"n": pa.array([1], "timestamp[s]")}, {"n": pa.array([1], "timestamp[ms]")}, "tsm"),
            ({"n": pa.array([1], "int32")}, {"n": pa.array([1]).dictionary_encode()}, "dictionary"),
            ({"n": pa.array(["1"], pa.json_())}, {"n": ["1"]}, "extension type"),
            (strict, {"n": [1]}, "may have nulls"),
        ]:
            self.assertRaisesRegex(spillway.Error, f"item 2 .*{text}", spillway.sort,
                                   [pa.table(first), pa.table(second)], "n")
        self.assertEqual(sorted_column("n", [pa.table({"n": [2]}), strict]), [1, 2])

    def test_a_dataset_and_a_scanner(self):
        table = sales(5000).append_column("part", pa.array([n // 2000 for n in range(5000)], "i4"))
        for kind in ("parquet", "ipc"):
            folder = self.enterContext(tempfile.TemporaryDirectory())
            ds.write_dataset(table, folder, format=kind, partitioning=["part"],
                             partitioning_flavor="hive", use_threads=False)
            dataset = ds.dataset(folder, format=kind, partitioning="hive")
            late = ds.field("day") > 0
            for source, rows in [(dataset, table), (ds.dataset(table), table),
                                 (dataset.filter(late), table.filter(late)),
                                 (dataset.filter(ds.field("row") < 0), table[:0]),
                                 (dataset.scanner(["day", "row"]), table.select(["day", "row"]))]:
                self.assertEqual(pa.table(spillway.sort(source, "day")), rows.sort_by("day"))

    def test_a_dataset_is_not_read_far_ahead(self):
        path = self.enterContext(tempfile.TemporaryDirectory()) + "/a.parquet"
        group = pa.table({"n": range(1 << 16)})
        with pq.ParquetWriter(path, group.schema, use_dictionary=False) as writer:
            for _ in range(100):
                writer.write_table(group)
        dataset = ds.dataset(path)
        before = pa.total_allocated_bytes()
        reader = frugal_scanner(dataset).to_reader()
        reader.read_next_batch()
        time.sleep(0.5)
        self.assertLess(pa.total_allocated_bytes() - before, 20 * group.nbytes)
        self.assertTrue(dataset.format.default_fragment_scan_options.pre_buffer)
        reader.read_all()

    def test_a_result_can_be_iterated_again_and_again(self):
        result = spillway.sort(pa.table({"n": [3, 1, 2]}), batch_rows=2)
        for _ in range(2):
            self.assertEqual([batch["n"].to_pylist() for batch in result], [[1, 2], [3]])
        self.assertEqual(polars.DataFrame(result)["n"].to_list(), [1, 2, 3])


class Keys(unittest.TestCase):
    def test_groups_match_duckdb(self):
        table = sales(60_000)
        oracle = duckdb.connect()
        oracle.register("sales", table)
        oracle.execute("PRAGMA disable_optimizer")  # It fails an assertion on these windows.
        spills = 0
        for per, by in [(["shop"], ["price:desc"]), (["day:desc", "shop"], []),
                        (["price"], ["shop", "day"]), (["day", "day"], ["day", "row:desc"])]:
            for limit, distinct in [(None, False), (1, False), (40, False), (3, True), (0, False)]:
                groups = ", ".join(key.split(":")[0] for key in per)
                keys = ", ".join(key.split(":")[0] for key in per + by)
                order = ", ".join([*per, *by, "row"]).replace(":", " ")
                query = "FROM sales"
                if distinct:
                    query += f" QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY row) = 1"
                if limit is not None:
                    query = (f"FROM ({query}) QUALIFY row_number() "
                             f"OVER (PARTITION BY {groups} ORDER BY {order}) <= {limit}")
                expected = pa.table(oracle.sql(f"FROM ({query}) ORDER BY {order}"))
                with self.subTest(per=per, by=by, limit=limit, distinct=distinct):
                    result = spillway.sort(
                        table, by or None, per=per, limit=limit, distinct=distinct, threads=3,
                        settings={"io.sort.mb": 1, "io.sort.spill.percent": 0.05})
                    self.assertTrue(pa.table(result).equals(expected))
                    spills += result.stats()["spills"]
        self.assertGreater(spills, 0)

    def test_groups_of_rows_that_are_only_numbers_and_keys(self):
        table = pa.table({"a": [2, 1, 2, 1, 2], "b": [5, 4, 3, 2, 1]})
        self.assertEqual(sorted_column("b", table, "b", per="a", limit=2), [2, 4, 1, 3])
        self.assertEqual(sorted_column("a", table.select(["a"]), per=0, limit=2), [1, 1, 2, 2])

    def test_keys_are_spelt_as_for_the_command(self):
        table = pa.table({"price": [1, None, 2], "shop": pa.array("bca").dictionary_encode(),
                          "day": [datetime.date(2024, 1, n) for n in (2, 1, 3)],
                          "shop:desc": [3, 2, 1], "row": [0, 1, 2]})
        for key, rows in [("price:desc", [2, 0, 1]), ("price:number:desc", [2, 0, 1]),
                          ("shop:text:desc", [1, 0, 2]), ("day:date", [1, 0, 2]),
                          ("shop:desc", [2, 1, 0]), ("5:desc", [2, 1, 0])]:
            self.assertEqual(sorted_column("row", table, key), rows, key)
        self.assertEqual(sorted_column("row", table, "price:desc", nulls="first"), [1, 2, 0])
        for key, text in [("shop:number", "own type, string"), ("day:number", "own type, date32"),
                          ("prize:desc", "no column 'prize'"), ("6", "from 1 to 5")]:
            self.assertRaisesRegex(spillway.ArgumentError, text, spillway.sort, table, key)


if __name__ == "__main__":
    unittest.main()
