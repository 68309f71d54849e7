"""Conversion between formats, and the commands that read Parquet: cat, inspect, validate, -c."""

import datetime
import itertools
import json
import math
import unittest
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import (SMALL_BUFFER, TableCase, put, query, records, rows, spilled_records,
                             stored)
from parquet_types_test import DUCKDB_NESTED, DUCKDB_VALUES, arrow_columns, stored_schema, texts_of

NOON = datetime.datetime(2024, 5, 1, 12)
TEXTS = ["00501", "1e3", "true", "NULL", "2024-05-01", " a ", 'a,"b"', "a\nb", "a\tb", "\\n", "é😀",
         None]


def every_duckdb_type(path, count):
    columns = ", ".join(f"{value} AS c{at}"
                        for at, value in enumerate(DUCKDB_VALUES + DUCKDB_NESTED))
    duckdb.sql(f"""SELECT id, {columns} FROM (SELECT id, nullif(id * 37 % 255 - 127, 21) AS n
        FROM range({count}) AS ids(id))""").write_parquet(path)


class Conversion(TableCase):
    def test_text_survives_in_every_direction(self):
        table = pa.table({"n": range(len(TEXTS)), "text": TEXTS})
        for source, target in itertools.permutations(("csv", "tsv", "jsonl", "parquet"), 2):
            with self.subTest(source=source, target=target):
                put(f"in.{source}", table)
                # CSV into CSV stays byte for byte, whatever the output's name.
                told = f"--output-format {target}" * ({source, target} == {"csv", "tsv"})
                self.sort(f"--by n:number:desc in.{source} -o out.{target} {told}")
                self.holds(f"out.{target}", table.to_pylist()[::-1])
                if target in ("jsonl", "parquet"):
                    self.assertEqual(records(f"out.{target}"), table.to_pylist()[::-1])

    def test_pipes_and_compressed_text(self):
        table = pa.table({"k": ["b", "a"], "zip": ["00501", None]})
        put("in.parquet", table)
        put("in.csv", table)
        for command, form in (
                ("in.parquet", "parquet"), ("--output-format csv in.parquet", "csv"),
                ("--output-format tsv in.parquet", "tsv"),
                ("--output-format jsonl in.parquet", "jsonl"),
                ("--csv --output-format parquet <(cat in.csv)", "parquet"),
                ("in.parquet -o x.csv.gz && gunzip <x.csv.gz", "csv"),
                ("x.csv.gz -o x.parquet && cat x.parquet", "parquet")):
            with self.subTest(command):
                self.sort(f"--by k {command} | cat >out.{form}")
                self.holds(f"out.{form}", table.to_pylist()[::-1])
        self.fails("spillway sort --output-format xml in.parquet", "xml", "jsonl")

    def test_a_csv_column_is_text_unless_it_is_given_a_type(self):
        put("in.csv", "zip,empty,whole,exact,real,day,stamp\n"
            '00501,"",9007199254740993,0.1,1e300,2024-05-01,2024-05-01\n'
            "10001,,-7,12345678901234567.125,0.5,1969-12-31,2024-05-01 12:00:00.25\n"
            "99950,x,,,,,\n")
        self.sort("--by zip --by whole:number --column exact:number --column real:number "
                  "--column day:date --column stamp:date in.csv -o out.parquet")
        result = stored("out.parquet")
        self.assertEqual(result.to_pydict(), {
            "zip": ["00501", "10001", "99950"], "empty": ["", None, "x"],
            "whole": [9007199254740993, -7, None],
            "exact": [Decimal("0.1"), Decimal("12345678901234567.125"), None],
            "real": [1e300, 0.5, None], "day": [NOON.date(), datetime.date(1969, 12, 31), None],
            "stamp": [NOON.replace(hour=0), NOON.replace(microsecond=250_000), None]})
        self.assertEqual([result[name].type for name in ("whole", "real", "day")],
                         [pa.int64(), pa.float64(), pa.date32()])
        self.sort("--by zip in.csv -o text.parquet")
        self.sort("--by zip text.parquet -o back.csv")
        self.assertEqual(Path("back.csv").read_text(), Path("in.csv").read_text())
        put("bad.csv", "n\n1\nseven\n")
        self.fails("spillway sort --column n:number bad.csv -o out.parquet", "seven")
        put("none.csv", "a,b\n")
        self.sort("none.csv -o out.parquet")
        self.assertEqual(stored("out.parquet").to_pydict(), {"a": [], "b": []})

    def test_the_last_row_of_many_still_decides_a_type(self):
        count = 30_000
        put("in.csv", "n,v,day,pad\n"
            + "".join(f"{n},{n},2024-05-01,{n:060}\n" for n in range(count))
            + f"{count},0.25,2024-05-01 12:00:00,\n")
        self.sort(f"--by n:number --column v:number --column day:date {SMALL_BUFFER} in.csv "
                  "-o out.parquet")
        self.assertGreater(spilled_records(), 0)
        result = stored("out.parquet").to_pydict()
        self.same(result["v"], [*range(count), Decimal("0.25")])
        self.same(result["day"], [NOON.replace(hour=0)] * count + [NOON])

    def test_json_members_keep_their_types(self):
        put("in.jsonl", '{"n": 2, "zip": "00501", "ok": true, "v": 1, "deep": {"a": [1, null]}}\n'
            '{"v": 0.5, "n": 1, "ok": null, "late": "\\u00e9\\"", "deep": [1, "x"]}\n')
        self.sort("--by n:number in.jsonl -o out.parquet")
        result = stored("out.parquet").to_pydict()
        self.assertEqual(list(map(json.loads, result.pop("deep"))), [[1, "x"], {"a": [1, None]}])
        self.assertEqual(result, {"n": [1, 2], "zip": [None, "00501"], "ok": [None, True],
                                  "v": [0.5, 1], "late": ['é"', None]})
        self.assertEqual([stored("out.parquet")[name].type for name in ("n", "ok")],
                         [pa.int64(), pa.bool_()])

    def test_names_alone_convert_text(self):
        table = pa.table({"k": ["b", "a"], "zip": ["00501", None]})
        for source, target in itertools.permutations(("csv", "jsonl")):
            put(f"in.{source}", table)
            self.sort(f"in.{source} -o out.{target}")
            self.holds(f"out.{target}", table.to_pylist()[::-1])

    def test_floats_that_are_not_finite_stay_floats(self):
        table = pa.table({"n": range(4), "x": [math.inf, -math.inf, math.nan, 0.5]})
        put("in.parquet", table)
        self.sort("--by n in.parquet -o out.jsonl")
        self.sort("--by n out.jsonl -o out.parquet")
        for name in "out.jsonl", "out.parquet":
            self.assertEqual(repr(records(name)), repr(table.to_pylist()))
            self.output(f"spillway validate --by n --against in.parquet {name}")

    def test_nan_is_a_float_in_text_too(self):
        table = pa.table({"n": range(3), "x": [math.nan, None, 0.5]})
        put("in.parquet", table)
        for name in "out.csv", "out.tsv":
            self.sort(f"--by n in.parquet -o {name}")
            self.output(f"spillway diff --on n in.parquet {name}")
            self.output(f"spillway validate --by n:number --against in.parquet {name}")
            self.sort(f"--by n:number --column x:float {name} -o back.parquet")
            self.assertEqual(repr(records("back.parquet")), repr(table.to_pylist()))
        put("in.csv", "n;x\n1;NA\n2;NaN\n3;1,5\n")
        for kind, values in ("float", "[1.5, nan, None]"), ("number", "[1.5, None, None]"):
            self.sort(f"--by x:{kind} in.csv -o out.jsonl")
            self.assertEqual(repr([row["x"] for row in records("out.jsonl")]), values)

    def test_a_column_of_json_comes_back_as_json(self):
        values = [1, "x", "1", "", {"a": [None, "b\n"]}, True, None]
        expected = [{"n": n, "v": value} for n, value in enumerate(values)]
        put("in.jsonl", "".join(json.dumps(row) + "\n" for row in expected))
        self.sort("--by n in.jsonl -o ours.parquet")
        texts = [None if value is None else json.dumps(value, indent=1) for value in values]
        put("theirs.parquet", {"n": range(len(values)), "v": pa.array(texts, pa.json_())})
        put("unmarked.parquet", {"n": range(len(values)), "v": texts})
        for name in "ours.parquet", "theirs.parquet":
            self.sort(f"--by n {name} -o out.jsonl")
            self.assertEqual(records("out.jsonl"), expected)
            for other in "in.jsonl", "unmarked.parquet":
                self.output(f"spillway diff --on n {name} {other}")
        self.sort("--by v --resume saved theirs.parquet -o out.parquet")
        self.assertEqual(stored("out.parquet")["v"].to_pylist(), sorted(texts[:-1]) + [None])

    def test_how_values_are_spelt_in_text(self):
        stamp = NOON.replace(microsecond=250_000)
        nested = {"a": [1, None], "b": 'x"'}
        cells = {  # The value, its text in CSV, and what JSON reads as.
            "big": ((1 << 63) - 1, "9223372036854775807", (1 << 63) - 1),
            "real": (0.1, "0.1", 0.1), "money": (Decimal("-0.50"), "-0.50", -0.5),
            "ok": (True, "true", True), "day": (NOON.date(), "2024-05-01", "2024-05-01"),
            "local": (stamp, *["2024-05-01 12:00:00.25"] * 2),
            "utc": (stamp.replace(tzinfo=datetime.UTC), *["2024-05-01 12:00:00.25Z"] * 2),
            "bytes": (b"\x0a\xff", *[r"\x0aff"] * 2)}
        put("in.parquet", {**{name: [cell[0], None] for name, cell in cells.items()},
                           "nested": [nested, None]})
        for at, form, missing in (1, "csv", ""), (2, "jsonl", None):
            with self.subTest(form):
                self.sort(f"--by big in.parquet -o out.{form}")
                first, second = records(f"out.{form}")
                self.assertEqual(second, dict.fromkeys([*cells, "nested"], missing))
                found = first.pop("nested")
                self.assertEqual(json.loads(found) if form == "csv" else found, nested)
                self.assertEqual(first, {name: cell[at] for name, cell in cells.items()})

    def test_duckdb_reads_each_type_back_from_text_and_from_a_round_trip(self):
        every_duckdb_type("in.parquet", 255)
        # No spelling is promised for the others, so they need only be there.
        kinds = {name: kind for name, kind, *_ in query("DESCRIBE 'in.parquet'")}
        exact = [name for name, kind in kinds.items() if not kind.startswith(
            ("BLOB", "INTERVAL", "JSON", "MAP", "VARIANT", "TIME WITH"))]
        for form in "csv", "jsonl":
            with self.subTest(form):
                self.sort(f"--by id in.parquet -o out.{form}")
                self.sort(f"--by id:number out.{form} -o back.parquet")
                text = (f"read_json('out.jsonl', columns={dict.fromkeys(kinds, 'VARCHAR')})"
                        if form == "jsonl" else "read_csv('out.csv', all_varchar=true)")
                for source in [text, "'back.parquet'"] if form == "csv" else [text]:
                    wrong = ", ".join(
                        f"count_if(a.{name} IS DISTINCT FROM b.{name}"
                        f"{'::JSON' * kind.endswith((']', '))'))}::{kind})" if name in exact
                        else f"count_if(a.{name} IS NOT NULL AND b.{name} IS NULL)"
                        for name, kind in kinds.items())
                    counts, = query(f"FROM 'in.parquet' a POSITIONAL JOIN {source} b "
                                    f"SELECT {wrong}")
                    self.assertEqual([(name, kind) for (name, kind), n in zip(kinds.items(), counts)
                                      if n and (form == "csv" or "DECIMAL" not in kind)], [])
                self.assertEqual(query("SELECT id FROM 'back.parquet'"), [(n,) for n in range(255)])
        # DuckDB reads a number of JSON as a double, which not every decimal survives.
        decimals = [name for name, kind in kinds.items() if kind.startswith("DECIMAL")]
        lines = Path("out.jsonl").read_text().splitlines()
        rows = [json.loads(line, parse_float=Decimal) for line in lines]
        self.assertEqual([{name: row[name] for name in decimals} for row in rows],
                         pq.read_table("in.parquet", columns=decimals).to_pylist())


class Types(TableCase):
    def test_each_type_of_duckdb_survives_a_shuffle_and_a_resumed_sort(self):
        def digests(path):
            return query(f"SELECT id, md5(t::TEXT) FROM '{path}' AS t")

        every_duckdb_type("in.parquet", 4000)
        expected = digests("in.parquet")
        for name, seed in ("a", 1), ("b", 1), ("c", 2):
            self.sort(f"--shuffle --seed {seed} in.parquet -o {name}.parquet")
        a, b, c = (query(f"SELECT id FROM '{name}.parquet'") for name in "abc")
        self.assertTrue(sorted(a) != a == b != c)
        self.same(sorted(digests("a.parquet")), expected)
        resumed = f"--by id:desc --resume saved {SMALL_BUFFER} in.parquet"
        self.output(f"spillway sort {resumed} >/dev/full", 2)
        self.output(f"spillway sort {resumed} >out.parquet")
        self.assertIn('"resumed"', Path("stats").read_text())
        self.same(digests("out.parquet"), expected[::-1])
        for path in "a.parquet", "out.parquet":
            self.assertEqual(stored_schema(path), stored_schema("in.parquet"))

    def test_each_type_of_arrow_survives_the_other_jobs(self):
        columns = [*arrow_columns(), pa.array(list("abababab")).dictionary_encode(),
                   pa.array([[{"a": [n, None]}, None] if n % 3 else None for n in range(8)]),
                   pa.array([[("k", n)] * (n % 2) for n in range(8)], pa.map_("string", "int8"))]
        put("in.parquet", {"id": range(8), **{f"c{at}": cells for at, cells in enumerate(columns)}})
        put("keys.parquet", {"id": range(8)})
        source = stored("in.parquet")
        for command in ("sort --shuffle", "sort --by id --resume saved", "sort -m --by id",
                        "sort --per id --limit 1", "sort -u --keep-order --by id",
                        "join --on id keys.parquet"):
            with self.subTest(command):
                self.output(f"spillway {command} in.parquet -o out.parquet")
                result = stored("out.parquet")
                self.assertEqual(result.schema.types, source.schema.types)
                self.assertCountEqual(texts_of(result), texts_of(source))


class Commands(TableCase):
    def test_cat_prints_the_rows_as_they_are_stored(self):
        table = pa.table({"n": range(7000, 0, -1), "text": (TEXTS * 600)[:7000]})
        put("in.parquet", table)
        for words, form in ("", "csv"), ("--output-format jsonl", "jsonl"):
            self.output(f"spillway cat {words} in.parquet >out.{form}")
            self.holds(f"out.{form}", table.to_pylist())

    def test_inspect_describes_a_file_and_finds_a_damaged_page(self):
        table = rows(937).select("a AS first_column, b AS second_column").to_arrow_table()
        pq.write_table(table, "in", row_group_size=75, write_page_checksum=True)
        text = self.output("spillway inspect in")
        for pattern in (r"rows\W+937\b|\b937 rows", r"row groups\W+13\b|\b13 row groups",
                        "first_column", "second_column"):
            self.assertRegex(text, pattern)
        chunk = pq.read_metadata("in").row_group(12).column(1)
        with open("in", "r+b") as file:
            file.seek(chunk.dictionary_page_offset + 200)
            file.write(b"XXXX")
        self.assertRegex(self.output("! spillway inspect in 2>&1"), "CRC|checksum")

    def test_validate_fails_on_any_row_that_is_lost_changed_or_out_of_place(self):
        good = [{"k": n // 2, "text": f"t{n}", "deep": [n, None]} for n in range(100)]
        put("in.parquet", pa.Table.from_pylist(good[::-1]))
        put("in.csv", pa.Table.from_pylist(good[::-1]).drop(["deep"]))

        def changed(**cells):
            return [*good[:50], {**good[50], **cells}, *good[51:]]

        for name, result in {
                "good": good, "lost": good[:-1], "twice": good + good[-1:],
                "changed": changed(text="t5O"), "null": changed(text=None),
                "nested": changed(deep=[50, 0]), "disorder": good[2:] + good[:2]}.items():
            table = pa.Table.from_pylist(result)
            put("out.parquet", table)
            put("flat.parquet", table.drop(["deep"]))
            with self.subTest(name):
                self.output("spillway validate --by k --against in.parquet out.parquet",
                            int(name != "good"))
                self.output("spillway validate --csv --by k:number --against in.csv flat.parquet",
                            int(name not in ("good", "nested")))

    def test_validate_takes_directories_and_text_made_from_parquet(self):
        put("in.parquet", {"k": [3, 1, 2, 4], "p": list("abab")})
        put("out/p=a/part-00000.parquet", {"k": [2, 3]})
        put("out/p=b/part-00000.parquet", {"k": [1, 4]})
        command = "spillway validate --partition-by p --by k --against in.parquet out"
        self.output(command)
        for last, status in ("4,b\n", 0), ("4,a\n", 1), ("", 1):
            put("out.csv", "k,p\n1,b\n2,a\n3,a\n" + last)
            for source in "in.parquet", "out":
                self.output(f"spillway validate --by k --against {source} out.csv", status)
        Path("out/p=b").rename("out/p=c")
        self.output(command, 1)

    def test_a_check_reports_disorder(self):
        put("good.parquet", {"k": [*range(6000), 5999, None]})
        put("bad.parquet", {"k": [*range(3000), *range(2998, 6000)]})  # Between two row groups.
        self.assertEqual(self.output("spillway sort -c --by k good.parquet 2>&1"), "")
        self.assertRegex(self.output("spillway sort -c --by k bad.parquet 2>&1", 1),
                         "bad.parquet.*disorder")
        self.assertEqual(self.output("spillway sort -C --by k:desc good.parquet 2>&1", 1), "")
        self.output("spillway sort -cu --by k good.parquet", 1)


if __name__ == "__main__":
    unittest.main()
