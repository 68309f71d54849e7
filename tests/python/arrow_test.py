"""Random schemas, sorted by Spillway and by pyarrow. Usage: arrow_test.py [SEEDS]"""

import sys
import unittest
from random import Random

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.compute as pc
import spillway

import random_arrow

SEEDS = int(sys.argv.pop(1)) if sys.argv[1:] and sys.argv[1].isdigit() else 150


def sortable(column):
    """As columns that pyarrow can sort. It puts NaN beside the nulls, and Spillway, like DuckDB and
    Polars, above all numbers."""
    kind = getattr(column.type, "value_type", column.type)
    if kind in random_arrow.TEXTS:
        kind = pa.large_binary()
    elif pa.types.is_decimal(kind):
        kind = pa.decimal256(76, kind.scale)
    values = column.to_pylist()
    if pa.types.is_floating(kind):
        return [pa.array([x if x is None else x != x for x in values], pa.bool_()),
                pa.array([x if x == x else 0 for x in values], pa.float64())]
    if pa.types.is_temporal(kind):
        return [column.cast(kind).cast(f"int{kind.bit_width}")]
    return [pa.array(values, pa.int8() if kind == pa.null() else kind)]


def expected_rows(table, keys, distinct):
    columns, orders = [], []
    for name, direction, nulls in keys:
        for part in sortable(table[name]):
            columns += [pc.is_null(part), part]
            orders += ["descending" if nulls == "first" else "ascending", direction]
    names = [f"key{number}" for number in range(len(columns))]
    ordered = (pa.table([*columns, pa.array(range(len(table)), pa.int64())], [*names, "row"])
               .sort_by(list(zip(names, orders))))
    values = ordered.select(names).to_pylist()
    return [row for at, row in enumerate(ordered["row"].to_pylist())
            if not (distinct and at > 0 and values[at] == values[at - 1])]


def spelled(table):
    """Text tells -0.0 from 0.0, and finds NaN equal to itself."""
    return [repr(row) for row in table.to_pylist()]


def sorted_table(data, *arguments, **options):
    table = pa.RecordBatchReader.from_stream(spillway.sort(data, *arguments, **options)).read_all()
    table.validate(full=True)
    return table


class Arrow(unittest.TestCase):
    def test_random_schemas_match_pyarrow(self):
        spilled = 0
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                spilled += self.compare(Random(seed))
        self.assertGreater(spilled, SEEDS // 10)

    def compare(self, random):
        fields = [pa.field(f"key{n}", random_arrow.key_type(random))
                  for n in range(random.randint(1, 3))]
        keys = [(field.name, random.choice(["ascending", "descending"]),
                 random.choice(["first", "last"])) for field in fields]
        fields += [pa.field(f"other{n}", random_arrow.any_type(random), metadata={"n": str(n)})
                   for n in range(random.choice([0, 1, 2, 9]))]
        random.shuffle(fields)
        schema = pa.schema(fields, metadata={"origin": "a\0b"})
        lengths = random.choices([0, 1, 7, 150], k=random.randrange(6))
        table = pa.Table.from_batches([
            pa.record_batch([random_arrow.array(random, field.type, length) for field in fields],
                            schema=schema) for length in lengths], schema)
        distinct, limit = random.random() < 0.2, random.choice([None, None, None, 0, 20])
        result = spillway.sort(
            table, keys, distinct=distinct, limit=limit, threads=random.choice([1, 3]),
            batch_rows=random.choice([3, 1000]), settings=random.choice([{}, {
                "io.sort.mb":
                1,
                "io.sort.spill.percent":
                0.005
            }]))
        ours = pa.RecordBatchReader.from_stream(result).read_all()
        ours.validate(full=True)
        self.assertTrue(ours.schema.equals(schema, check_metadata=True), ours.schema)
        rows = spelled(table)
        self.assertEqual(spelled(ours),
                         [rows[n] for n in expected_rows(table, keys, distinct)[:limit]])
        return result.stats()["spills"] > 0

    def test_one_batch_much_larger_than_the_budget(self):
        numbers = pc.cast(pc.multiply(pc.random(1_000_000, initializer=1), 1e5), pa.int64(),
                          safe=False)
        table = pa.table({"n": numbers, "text": pc.cast(numbers, pa.string()),
                          "row": pa.array(range(len(numbers)))})
        for by in ([("n", "descending")], [("text", "ascending")]):
            self.assertTrue(
                sorted_table(table, by, memory="8M", threads=3).equals(table.sort_by(by)))

    def test_a_dictionary_that_never_changes_comes_back_as_it_was(self):
        sizes = pa.DictionaryArray.from_arrays(pa.array([2, 0, None, 2], pa.int8()),
                                               ["small", "unused", "large"], ordered=True)
        ours = sorted_table(pa.table({"size": pa.chunked_array([sizes, sizes])}), "size")["size"]
        self.assertEqual(ours.to_pylist(), ["small"] * 2 + ["large"] * 4 + [None] * 2)
        self.assertTrue(ours.type.ordered and ours.chunk(0).dictionary.equals(sizes.dictionary))

    def test_an_ordered_dictionary_keeps_its_order_beyond_the_budgets_share(self):
        names = pa.array([f"{n:020}" for n in range(100_000, 0, -1)])
        ranks = pa.DictionaryArray.from_arrays(pa.array(range(0, 100_000, 2)), names, ordered=True)
        ours = sorted_table(pa.table({"rank": ranks}), "rank", memory="16M")["rank"]
        self.assertTrue(all(chunk.dictionary.equals(names) for chunk in ours.chunks))

    def test_an_enum_is_sorted_in_its_declared_order(self):
        levels, values = ["low", "mid", "high"], ["high", "low", "mid", "low"]
        for source in (polars.DataFrame({"e": polars.Series(values, dtype=polars.Enum(levels))}),
                       pandas.DataFrame({"e": pandas.Categorical(values, levels, ordered=True)}),
                       duckdb.sql(f"SELECT unnest({values})::ENUM{tuple(levels)} AS e")):
            with self.subTest(type(source)):
                ours = pa.table(spillway.sort(source, ("e", "descending")))
                self.assertEqual(ours["e"].to_pylist(), ["high", "mid", "low", "low"])

    def test_ordered_dictionaries_may_differ_while_they_give_one_order(self):
        def table(*orders):
            chunks = [pa.DictionaryArray.from_arrays(range(len(order)),
                                                     pa.array(list("?" + order))[1:], ordered=True)
                      for order in orders]
            return pa.table({"e": pa.chunked_array(chunks), "n": range(len("".join(orders)))})

        ours = sorted_table(table("yb", "ymkb", "zy", "k", "bca"), "e")["e"]
        self.assertEqual("".join(ours.to_pylist()), "zyyymkkbbbca")
        self.assertEqual(ours.chunk(0).dictionary.to_pylist(), list("zymkbca"))
        for orders, by in ((("ab", "ba"), "e"), (("ab", "ba"), "n"), (("ab", "ac"), "e"),
                           (("a", "b"), "e")):
            with self.subTest(orders), self.assertRaisesRegex(spillway.Error, "'e' do not agree"):
                spillway.sort(table(*orders), by)

    def test_the_labels_of_a_pandas_index_move_with_their_rows(self):
        for index in (pandas.RangeIndex(2020, 2024, name="year"), pandas.RangeIndex(9, 1, -2),
                      pandas.RangeIndex(4, name="v"), pandas.RangeIndex(4, name='ann\u00e9e "}'),
                      pandas.Index(list("abcd"))):
            with self.subTest(index):
                frame = pandas.DataFrame({"v": [30, 10, 20, 10]}, index)
                batches = pa.Table.from_batches(pa.table(frame).to_batches(3))
                for source in (frame, batches):
                    ours = pa.table(spillway.sort(source, "v", limit=3)).to_pandas()
                    pandas.testing.assert_frame_equal(ours, frame.iloc[[1, 3, 2]])
        frame.index = pandas.RangeIndex(4, name="n")
        self.assertEqual(pa.table(spillway.sort(frame, distinct=True)).to_pydict(),
                         {"v": [10, 20, 30], "n": [1, 2, 0]})

    def test_no_labels_are_made_up(self):
        frame = pandas.DataFrame({"v": [30, 10, 20]})
        self.assertEqual(pa.table(spillway.sort(frame)).to_pydict(), {"v": [10, 20, 30]})
        part = pa.table(frame.set_index(pandas.RangeIndex(5, 8)))[1:]
        self.assertEqual(pa.table(spillway.sort(part)).to_pydict(), {"v": [10, 20]})

    def test_an_opaque_type_is_no_key(self):
        huge = pa.array([bytes(16)], pa.opaque(pa.binary(16), "hugeint", "DuckDB"))
        with self.assertRaisesRegex(spillway.ArgumentError, "'v' cannot be a key.*opaque"):
            spillway.sort(pa.table({"v": huge}), "v")

    def test_dictionaries_that_outgrow_the_budget_or_their_indices(self):
        for index, size in ((pa.int8(), 100), (pa.int32(), 20_000)):
            chunks = [
                pa.DictionaryArray.from_arrays(pa.array(
                    range(size), index), [f"{n * 7919 % size:040} {chunk}" for n in range(size)])
                for chunk in range(5)
            ]
            ours = sorted_table(pa.table({"d": pa.chunked_array(chunks)}), "d", memory="4M")
            self.assertEqual(ours["d"].to_pylist(), sorted(pa.chunked_array(chunks).to_pylist()))

    def test_runs_stay_within_16_bit_ends(self):
        runs = pa.RunEndEncodedArray.from_arrays(pa.array([20_000, 30_000], pa.int16()), [2, 1])
        ours = sorted_table(pa.table({"r": pa.chunked_array([runs] * 3)}), "r")
        self.assertEqual(ours["r"].to_pylist(), [1] * 30_000 + [2] * 60_000)

    def test_a_single_column_needs_no_table(self):
        result = spillway.sort(pa.chunked_array([[3, None], [], [1]]))
        self.assertEqual(pa.chunked_array(result).to_pylist(), [1, 3, None])

    def test_a_key_without_an_order_is_refused_before_any_batch_is_read(self):
        def batches():
            raise AssertionError("a batch was asked for")
            yield

        reader = pa.RecordBatchReader.from_batches(pa.schema({"tags": pa.list_(pa.int8())}),
                                                   batches())
        with self.assertRaisesRegex(spillway.ArgumentError,
                                    "'tags' cannot be a key: its type, list"):
            spillway.sort(reader, "tags")


if __name__ == "__main__":
    unittest.main()
