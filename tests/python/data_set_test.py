"""Directories in and out: partitions, united schemas, shards, clusters and merges."""

import datetime
import itertools
import os
import random
import shutil
import unittest
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from urllib.parse import unquote

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import (FORMATS, READS, SMALL_BUFFER, TableCase, as_text, indexed_pages, put,
                             query, records, spilled_records, stored, tree)

NULL = "__HIVE_DEFAULT_PARTITION__"


def files(top):
    return sorted(path for path in Path(top).rglob("*") if path.is_file())


def partitions(top):
    """The rows of each directory, by its (column, value) pairs."""
    found = {}
    for path in files(top):
        pairs = (part.split("=") for part in path.relative_to(top).parts[:-1])
        key = tuple((name, None if text == NULL else unquote(text)) for name, text in pairs)
        found.setdefault(key, []).extend(records(path))
    return found


def noisy(count, keys):
    """A table whose text no codec can shrink by much."""
    draw = random.Random(count)
    return pa.table({"k": [draw.randrange(keys) for _ in range(count)], "n": range(count),
                     "p": draw.choices("abc", k=count),
                     "text": [draw.randbytes(40).hex() for _ in range(count)]})


def by(table, *names):
    return sorted(table.to_pylist(), key=itemgetter(*names))


def row_groups(path):
    metadata = pq.read_metadata(path)
    return [metadata.row_group(at) for at in range(metadata.num_row_groups)]


class DirectoriesIn(TableCase):
    def test_files_are_read_in_name_order_and_partitions_become_last_columns(self):
        places = {"p=007/q=x": ("007", "x"), f"p={NULL}/q=%C3%A9": (None, "é"),
                  "p=a%2Fb%3D%25/plain/q=%22c%2C%20d%22": ("a/b=%", '"c, d"')}
        for form in FORMATS:
            with self.subTest(form):
                expected = []
                for (place, (p, q)), name in itertools.product(places.items(), "ab"):
                    put(f"{form}/{place}/{name}.{form}", {"k": [1], "n": [len(expected)]})
                    expected.append({"k": 1, "n": len(expected), "p": p, "q": q})
                for name in "_SUCCESS", f".a.{form}.crc", f"_tmp/a.{form}", f"p=007/.b/a.{form}":
                    put(f"{form}/{name}", 'no "table\n')
                self.sort(f"{READS[form]} --by k {form} -o out.{form}")
                self.assertEqual(list(records(f"out.{form}")[0]), ["k", "n", "p", "q"])
                self.holds(f"out.{form}", expected)
                if form != "csv":
                    self.assertEqual(records(f"out.{form}"), expected)
                self.sort(f"{READS[form]} --by p:desc --by n:number {form}/ -o out.{form}")
                self.holds(f"out.{form}", expected[4:] + expected[:4])

    def test_text_gets_only_new_columns_from_below_the_named_directory(self):
        put("top=1/p=dir/q=2/a.csv", "n,p\n1,own\n")
        put("top=2/p=dir/q=2/a.jsonl", '{"n": 1, "p": "own"}\n')
        self.assertEqual(self.output("spillway sort --csv top=1"), "n,p,q\n1,own,2\n")
        self.sort("--jsonl --by n top=2 -o out.jsonl")
        self.assertEqual(records("out.jsonl"), [{"n": 1, "p": "own", "q": 2}])

    def test_partition_columns_come_back_in_their_types(self):
        noon = datetime.datetime(2024, 5, 1, 12)
        for at, cells in enumerate((
                [1.0, 2.5], [False, True], [Decimal("1.50"), Decimal("2.25")],
                [noon, noon.replace(microsecond=5)], [noon.date()], [-1, 7], ["007", "7"])):
            with self.subTest(cells):
                table = pa.table({"n": range(len(cells) + 1), "p": [*cells, None]})
                put("in.parquet", table)
                self.sort(f"--partition-by p --by n in.parquet -o set{at}/")
                self.sort(f"--by n set{at} -o out.parquet")
                self.assertEqual(repr(records("out.parquet")), repr(table.to_pylist()))

    def test_lines_get_no_columns_and_gnu_mode_refuses_a_directory(self):
        for name, text in {"in/p=1/a": "c\n", "in/p=2/b": "a", "in/_c": "x\n", "d": "b\n"}.items():
            put(name, text)
        self.output("echo d | gzip >in/e.gz")
        self.assertEqual(self.output("spillway sort in d"), "a\nb\nc\nd\n")
        os.symlink(shutil.which("spillway"), "sort")
        self.refuses("./sort in", "Is a directory")

    def test_schemas_of_three_writers_are_united_by_name(self):
        def required(name, kind):
            return pa.field(name, kind, nullable=False)

        put("in/1.parquet", pa.Table.from_pylist(
            [{"id": 3, "text": "a", "real": 0.5, "mixed": 7, "money": Decimal("1234567.25"),
              "list": [1, 2], "struct": {"x": 1, "y": "p"}, "size": 255}],
            pa.schema([required("id", pa.int16()), ("text", pa.dictionary(pa.int8(), pa.string())),
                       ("real", pa.float32()), ("mixed", pa.int32()),
                       ("money", pa.decimal128(9, 2)),
                       required("list", pa.list_(required("item", pa.int64()))),
                       ("struct", pa.struct([required("x", pa.int64()), ("y", pa.string())])),
                       required("size", pa.uint8())])))
        duckdb.sql("""SELECT {'x': NULL::BIGINT, 'y': 'q'} AS struct, [NULL, 3]::BIGINT[] AS list,
            -0.0625::DECIMAL(20, 4) AS money, 0.1::DOUBLE AS real, 'b' AS text, -1::TINYINT AS size,
            1::INT AS id, 2.5::DOUBLE AS mixed, true AS late""").write_parquet("in/2.parquet")
        polars.DataFrame({"last": [[{"z": 1}]], "id": [1 << 40], "text": ["c"],
                          "money": polars.Series([-5], dtype=polars.Int32)}
                         ).write_parquet("in/3.parquet")
        self.sort("--by id in -o out.parquet")
        expected = {
            "id": [1, 3, 1 << 40], "text": ["b", "a", "c"], "real": [0.1, 0.5, None],
            "mixed": [2.5, 7, None], "money": [Decimal("-0.0625"), Decimal("1234567.25"), -5],
            "list": [[None, 3], [1, 2], None],
            "struct": [{"x": None, "y": "q"}, {"x": 1, "y": "p"}, None], "size": [-1, 255, None],
            "late": [True, None, None], "last": [None, None, [{"z": 1}]]}
        result = stored("out.parquet")
        self.assertEqual(list(result.to_pydict().items()), list(expected.items()))
        self.assertEqual(query("FROM 'out.parquet'"), list(zip(*expected.values())))
        self.assertEqual([result[name].type for name in ("id", "real", "mixed")],
                         [pa.int64(), pa.float64(), pa.float64()])
        self.assertEqual(result["money"].type.scale, 4)
        self.sort("--by money in/3.parquet in/1.parquet in/2.parquet -o out.parquet")
        result = stored("out.parquet")
        self.assertEqual(result.column_names[:5], ["last", "id", "text", "money", "real"])
        self.assertEqual(result["text"].to_pylist(), ["c", "b", "a"])

    def test_a_conflict_names_the_column_and_both_files(self):
        def stamps(*kind):
            return pa.array([1], pa.timestamp(*kind))

        command = "spillway sort --by k in -o out.parquet"
        put("in/between.parquet", {"k": [0]})
        for one, other in ((["1"], [1]), (stamps("ms"), stamps("us")), ([[1]], [["1"]]),
                           (stamps("us"), stamps("us", "UTC")), ([[1]], [1])):
            with self.subTest(one=one, other=other):
                put("in/a.parquet", {"k": [1], "odd": one})
                put("in/z.parquet", {"k": [2], "odd": other})
                self.fails(command, "odd", "in/a.parquet", "in/z.parquet")
        put("in/a.parquet", {"k": [1], "odd": [0.5]})
        put("in/z.parquet", {"k": [2], "odd": [(1 << 53) + 1]})  # No double is that number.
        self.fails(command, "odd")

    def test_ten_thousand_files_need_few_descriptors(self):
        for n in range(100):
            put(f"one/{n}.parquet", {"n": [99 - n]})
        for folder in range(100):
            os.makedirs(f"in/p=d{folder:02}")
            for n in range(100):
                os.link(f"one/{n}.parquet", f"in/p=d{folder:02}/{n}.parquet")
        self.output("ulimit -n 256; spillway sort --by n in -o out.parquet")
        self.same(records("out.parquet"),
                  [{"n": n, "p": f"d{folder:02}"} for n in range(100) for folder in range(100)])
        self.output("ulimit -n 64; spillway sort -m --by n one -o out.parquet")
        self.same(records("out.parquet"), [{"n": n} for n in range(100)])
        for n in range(300):
            put(f"text/{n}.csv", f"n\n{n}\n")
        self.output("ulimit -n 64; spillway sort --csv --by n:number text -o out.csv")
        self.holds("out.csv", [{"n": n} for n in range(300)])


class DirectoriesOut(TableCase):
    def test_partitions_hold_the_rows_of_the_plain_result_in_its_order(self):
        table = noisy(600, 40).append_column("q", pa.array(["x", None, "y"] * 200))
        rows = table.to_pylist()
        firsts = {row["k"]: row for row in reversed(rows)}
        jobs = {"": rows, "--by k:number": by(table, "k"),
                "--by k:number --limit 50": by(table, "k")[:50],
                "--by k:number -u": sorted(firsts.values(), key=itemgetter("k"))}
        for form, (number, (words, result)) in itertools.product(FORMATS, enumerate(jobs.items())):
            with self.subTest(form, words=words):
                put(f"in.{form}", table)
                top = f"{form}{number}"
                self.sort(f"{READS[form]} --partition-by p --partition-by q {words} "
                          f"in.{form} -o {top}")
                expected = {}
                for row in map(dict, result):
                    cell = row.pop if form == "parquet" else row.get
                    expected.setdefault((("p", cell("p")), ("q", cell("q"))), []).append(row)
                found = partitions(top)
                self.assertCountEqual(found, expected)
                for key in found:
                    self.same(as_text(found[key]), as_text(expected[key]))
                self.assertEqual({path.name for path in files(top)}, {f"part-00000.{form}"})
        self.assertEqual(query("SELECT k, n, p, text, q FROM 'parquet0/*/*/*.parquet' ORDER BY n"),
                         [tuple(row.values()) for row in rows])

    def test_partitions_of_text_keep_its_bytes(self):
        put("in.csv", 'n,"p"\r\n"2",a\r\n03,b\r\n1,"a"\r\n')
        self.sort("--csv --partition-by p --by n:number in.csv -o out")
        self.assertEqual(tree("out"), {
            "p=a": None, "p=a/part-00000.csv": b'n,"p"\r\n1,"a"\r\n"2",a\r\n',
            "p=b": None, "p=b/part-00000.csv": b'n,"p"\r\n03,b\r\n'})

    def test_any_cell_stays_inside_the_directory_and_reads_back(self):
        cells = ["../x", "a/../../../x", f"{os.getcwd()}/x", "..", ".", "a/b", "a%2Fb", "a=b", "%",
                 "a\\b", "a\nb", "a\0b", " a ", "_a", "*?", "é", "%03d", "007", None]
        table = pa.table({"n": range(len(cells)), "p": cells})
        for form in FORMATS:
            with self.subTest(form):
                put(f"in.{form}", table)
                top = f"deep/{form}"
                os.makedirs("deep", exist_ok=True)
                before = set(tree())
                self.sort(f"{READS[form]} --partition-by p in.{form} -o {top}")
                self.assertEqual({name for name in tree() if not name.startswith(top)}, before)
                self.assertEqual({key: [int(row["n"]) for row in rows]
                                  for key, rows in partitions(top).items()},
                                 {(("p", cell),): [n] for n, cell in enumerate(cells)})
                self.sort(f"{READS[form]} --by n:number {top} -o back.{form}")
                self.holds(f"back.{form}", table.to_pylist())

    def test_many_partitions_need_few_descriptors(self):
        table = pa.table({"n": range(600), "p": [n % 200 for n in range(600)]})
        for form in "csv", "parquet":
            with self.subTest(form):
                put(f"in.{form}", table)
                self.output(f"ulimit -n 64; spillway sort {READS[form]} --partition-by p "
                            f"in.{form} -o {form}")
                self.assertEqual({key: [int(row["n"]) for row in rows]
                                  for key, rows in partitions(form).items()},
                                 {(("p", str(p)),): [p, p + 200, p + 400] for p in range(200)})

    def test_a_data_set_replaces_its_input_but_no_other_files(self):
        for name, numbers in {"p=a/1": [5, 1], "p=a/2": [3], "p=b/1": [4, 2]}.items():
            put(f"lake/{name}.parquet", {"n": numbers})
        put("lake/_SUCCESS", "kept")
        self.sort("--partition-by p --by n lake -o lake")
        self.assertEqual(os.listdir(), ["lake"])
        self.assertEqual(list(tree("lake")), ["_SUCCESS", "p=a", "p=a/part-00000.parquet", "p=b",
                                              "p=b/part-00000.parquet"])
        self.assertEqual(query("FROM 'lake/*/*.parquet'"), list(zip([1, 3, 5, 2, 4], "aaabb")))
        put("new.parquet", {"n": [7, 6]})
        self.fails("spillway sort --by n new.parquet -o lake", "lake", "--overwrite")
        self.sort("--by n --overwrite new.parquet -o lake")
        self.assertEqual(list(tree("lake")), ["_SUCCESS", "part-00000.parquet"])
        self.assertEqual(Path("lake/_SUCCESS").read_text(), "kept")
        self.sort("--by n:desc lake -o fresh/")
        self.assertEqual(partitions("fresh"), {(): [{"n": 7}, {"n": 6}]})

    def test_a_failure_leaves_the_old_set_whole_and_nothing_else(self):
        for form in "csv", "parquet":
            with self.subTest(form):
                table = noisy(3000, 9).drop(["p"])
                put(f"{form}/p=a/old.{form}", table[:5])  # Complete before the other one fails.
                put(f"{form}/p=b/old.{form}", table)
                start = f"spillway sort {READS[form]} --partition-by p --by k"
                for target in form, "new":
                    self.fails(f"ulimit -f 50; {start} {form} -o {target}", "File too large")
                put(f"long.{form}", {"k": [1, 2], "p": ["a", "z" * 300]})
                self.fails(f"{start} --overwrite long.{form} -o {form}", "long")
                self.fails(f"{start} --shards 2 {form} -o {form}", "--shards", "--partition-by")
        put("parquet/p=c/cut.parquet", "PAR1 and no more")
        self.fails("spillway sort --partition-by p parquet -o parquet", "p=c/cut.parquet")

    def test_shards_are_even_or_bounded_on_disk_and_split_no_key(self):
        table = noisy(20_000, 2000)
        put("in.parquet", table)

        def sizes_of(paths, expected):
            parts = [records(path) for path in paths]
            self.same(list(itertools.chain(*parts)), expected)
            for one, other in itertools.pairwise(parts):
                self.assertLess(one[-1]["k"], other[0]["k"])
            return [path.stat().st_size for path in paths]

        self.sort("--by k --shards 4 in.parquet -o even-%03d.parquet")
        paths = sorted(Path().glob("even-*"))
        self.assertEqual([path.name for path in paths], [f"even-00{n}.parquet" for n in range(4)])
        sizes = sizes_of(paths, by(table, "k"))
        self.assertLess(max(sizes), 1.5 * min(sizes))
        for codec in "none", "zstd":  # Which halves the text.
            with self.subTest(codec):
                self.sort(f"--by k --shard-size 200K --output-codec {codec} in.parquet "
                          f"-o {codec}-%03d.parquet")
                sizes = sizes_of(sorted(Path().glob(f"{codec}-*")), by(table, "k"))
                self.assertLessEqual(max(sizes), 200 << 10)
                self.assertGreater(sum(sizes[:-1]) / len(sizes[:-1]), 130 << 10)
        self.sort("--by k --partition-by p --shard-size 200K in.parquet -o out")
        for p in "abc":
            expected = [row for row in by(table, "k") if row.pop("p") == p]
            self.assertLessEqual(max(sizes_of(files(f"out/p={p}"), expected)), 200 << 10)

    def test_row_groups_have_the_size_asked_for_and_pages_are_indexed(self):
        for form in "parquet", "csv":
            with self.subTest(form):
                put(f"in.{form}", {"n": range(2499, -1, -1), "text": ["a"] * 2500})
                self.sort(f"--by n:number --row-group-size 1000 in.{form} -o out.parquet")
                groups = row_groups("out.parquet")
                self.assertEqual([group.num_rows for group in groups], [1000, 1000, 500])
                self.assertTrue(all(group.column(1).has_column_index for group in groups))
                row = 0
                for first_row, least, count in indexed_pages("out.parquet", 0):
                    self.assertEqual((first_row, least), (row, row))
                    row += count
                self.assertEqual(row, 2500)
        self.fails("spillway sort --row-group-size 0 in.parquet -o out.parquet", "row-group-size")


class Clusters(TableCase):
    def test_the_curve_steps_between_neighbouring_ranks_within_each_partition(self):
        points = list(itertools.product(range(16), range(16), "ab", range(2)))
        random.Random(1).shuffle(points)
        table = pa.Table.from_pylist([{"x": 4 ** i, "y": "y" * (j + 1), "p": p, "n": n}
                                      for i, j, p, n in points])
        for form in FORMATS:
            with self.subTest(form):
                put(f"in.{form}", table)
                self.sort(f"{READS[form]} --partition-by p --cluster-by x:number --cluster-by y "
                          f"--by n:number:desc in.{form} -o {form}")
                found = partitions(form)
                self.assertEqual(len(found), 2)
                for rows in found.values():
                    self.same([int(row["n"]) for row in rows], [1, 0] * 256)
                    path = [(int(row["x"]).bit_length() // 2, len(row["y"])) for row in rows[::2]]
                    self.assertEqual(len(set(path)), 256)
                    self.assertEqual({abs(i - k) + abs(j - m)
                                      for (i, j), (k, m) in itertools.pairwise(path)}, {1})

    def test_a_filter_on_either_skewed_column_skips_row_groups(self):
        draw, count = random.Random(2), 16_384
        table = pa.table({"x": [draw.lognormvariate(0, 8) for _ in range(count)],
                          "y": [int(1e6 * draw.paretovariate(0.7)) for _ in range(count)],
                          "n": range(count)})
        put("in.parquet", table)
        self.sort("--cluster-by x --cluster-by y --row-group-size 256 in.parquet -o out.parquet")
        self.assertTrue(stored("out.parquet").sort_by("n").equals(table))
        groups = row_groups("out.parquet")
        self.assertEqual(len(groups), 64)
        for (leaf, name), start in itertools.product(enumerate("xy"), (500, 7000, 15_000)):
            with self.subTest(name, start=start):
                low, high = sorted(table[name].to_pylist())[start:start + 501:500]
                chunks = [group.column(leaf) for group in groups]
                skipped = [chunk for chunk in chunks
                           if chunk.statistics.max < low or chunk.statistics.min > high]
                self.assertGreaterEqual(len(skipped), 40)
                # DuckDB would fail if it read one of them.
                data = bytearray(Path("out.parquet").read_bytes())
                for chunk in skipped:
                    at = chunk.dictionary_page_offset or chunk.data_page_offset
                    data[at:at + 16] = b"\xff" * 16
                Path("holes.parquet").write_bytes(data)
                select = f"SELECT sum(n) FROM '{{}}' WHERE {name} BETWEEN '{low}' AND '{high}'"
                self.assertEqual(query(select.format("holes.parquet")),
                                 query(select.format("in.parquet")))


class Merges(TableCase):
    def test_sorted_files_are_merged_without_spills_and_their_order_is_checked(self):
        table = noisy(30_000, 5000)
        for at in range(3):
            put(f"in/{at}.parquet", table.slice(at * 10_000, 10_000).sort_by("k"))
        self.sort(f"-m --by k {SMALL_BUFFER} in -o out.parquet")
        self.assertTrue(stored("out.parquet").equals(table.sort_by("k")))
        self.assertEqual(spilled_records(), 0)
        for place in 1, 3000, 6999:  # The second of them begins a row group.
            with self.subTest(place):
                put("bad.parquet", {"k": [-1 if n == place else n for n in range(7000)]})
                self.fails("spillway sort -m --by k in bad.parquet -o out.parquet",
                           "bad.parquet", "order|sorted")

    def test_an_upsert_replaces_and_adds_rows_in_place(self):
        base = {n: {"id": n, "v": f"old {n}", "tags": [n]} for n in range(0, 20_000, 2)}
        delta = {n: {"id": n, "v": "new", "tags": None}
                 for n in (-1, 0, *range(5, 19_000, 301), 19_998, 20_001)}
        put("base.parquet", pa.Table.from_pylist(list(base.values())))
        polars.DataFrame({"v": "new", "id": polars.Series(list(delta), dtype=polars.Int32)}
                         ).write_parquet("delta.parquet")
        self.sort("-m -u --by id delta.parquet base.parquet -o base.parquet")
        self.same(records("base.parquet"), [row for _, row in sorted((base | delta).items())])

    def test_an_upsert_keeps_the_partitions_that_only_paths_state(self):
        for form in "parquet", "jsonl":
            with self.subTest(form):
                put(f"{form}/day=1/a.{form}", {"id": [1, 2], "v": ["old"] * 2})
                put(f"{form}/day=2/a.{form}", {"id": [3], "v": ["old"]})
                put(f"delta.{form}", {"id": [2, 4], "v": ["new"] * 2, "day": [1, 2]})
                self.sort(f"{READS[form]} -u --by id delta.{form} {form} -o out.{form}")
                self.assertEqual(records(f"out.{form}"), [
                    {"id": n, "v": "old" if n % 2 else "new", "day": (n + 1) // 2}
                    for n in range(1, 5)])
        self.sort("-u --by id --partition-by day delta.parquet parquet -o parquet/")
        self.assertEqual({key: [row["id"] for row in rows]
                          for key, rows in partitions("parquet").items()},
                         {(("day", "1"),): [1, 2], (("day", "2"),): [3, 4]})


if __name__ == "__main__":
    unittest.main()
