"""Summaries, joins and diffs in every format, against plain Python."""

import datetime
import itertools
import json
import random
import unittest
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import (FORMATS, READS, SMALL_BUFFER, TableCase, put, query, records,
                             spilled_records, stored)

WORDS = ["a", "A", "ab", "00501", "501", "a,b", 'say "a"', "a\nb", " a", "é", None]
LARGE = 6000  # So many rows from random_rows() do not fit in SMALL_BUFFER.


def random_rows(draw, count):
    return [{"id": n, "k": draw.choice(WORDS), "g": draw.randrange(count // 3),
             "v": draw.randint(-999, 999) if draw.random() < 0.8 else None,
             "pad": draw.randbytes(120).hex()} for n in draw.sample(range(count), count)]


def put_rows(path, rows):
    put(path, pa.Table.from_pylist(rows))


def missing_last(cell):
    return cell is None, cell


def groups(rows, *names):
    """In the order of their keys, each with its rows in input order."""
    found = {}
    for row in rows:
        found.setdefault(tuple(row[name] for name in names), []).append(row)
    return dict(sorted(found.items(), key=lambda item: list(map(missing_last, item[0]))))


def descending(rows, name):
    return sorted(rows, key=lambda row: (row[name] is None, -(row[name] or 0)))


def summary(rows, *names):
    for key, members in groups(rows, *names).items():
        values = [row["v"] for row in members if row["v"] is not None]
        yield {**dict(zip(names, key)), "count": len(members),
               "sum_v": sum(values) if values else None, "min_v": min(values, default=None),
               "max_v": max(values, default=None),
               "mean_v": sum(values) / len(values) if values else None}


def joined(left, right, kind):
    """On left's v and right's ref."""
    lefts, rights = groups(left, "v"), groups(right, "ref")
    for key, in sorted(lefts | rights, key=lambda key: missing_last(*key)):
        ours = lefts.get((key,), [])
        theirs = [] if key is None else [{"w": row["w"]} for row in rights.get((key,), [])]
        if kind in ("semi", "anti"):
            yield from ours if bool(theirs) == (kind == "semi") else []
        else:
            yield from (one | other for one in ours or [{"v": key}] * (kind == "full")
                        for other in theirs or [{}] * (kind != "inner"))


def changes(old, new):
    olds, news = ({row["id"]: row for row in rows} for rows in (old, new))
    for key in sorted(olds | news):
        before, after = olds.get(key), news.get(key)
        if before and before != after:
            yield {"change": "before" if after else "removed", **before}
        if after and before != after:
            yield {"change": "after" if before else "added", **after}


class Summaries(TableCase):
    def test_random_tables(self):
        for seed, (form, count) in enumerate(itertools.product(FORMATS, (40, LARGE))):
            rows = random_rows(random.Random(seed), count)
            put_rows(f"in.{form}", rows)

            def job(words, target=form):
                self.sort(f"{READS[form]} {SMALL_BUFFER} {words} in.{form} -o out.{target}")
                return f"out.{target}"

            with self.subTest(form, seed=seed):
                expected = list(summary(rows, "k", "g"))
                path = job("--per k --per g:number --mean v --max v --min v --sum v --count")
                found = records(path)
                self.assertEqual(list(found[0]), list(expected[0]))
                for row, other in zip(found, expected):
                    if row["mean_v"] not in ("", None) and other["mean_v"] is not None:
                        self.assertAlmostEqual(float(row["mean_v"]), other["mean_v"], delta=1e-4)
                        other["mean_v"] = row["mean_v"]
                self.holds(path, expected)

                totals = [{"g": row["g"], "sum_v": row["sum_v"]} for row in summary(rows, "g")]
                self.holds(job("--per g:number --sum v --by sum_v:desc --limit 10",
                               FORMATS[seed % 3]), descending(totals, "sum_v")[:10])

                best = [row for members in groups(rows, "g").values()
                        for row in descending(members, "v")[:2]]
                words = "--per g:number --by v:number:desc --limit 2"
                self.holds(job(words), best)
                self.assertEqual(spilled_records() > 0, count == LARGE)
                kept = {row["id"] for row in best}
                self.holds(job(f"{words} --keep-order"), [row for row in rows if row["id"] in kept])

    def test_the_least_and_the_most_are_cells_as_written(self):
        put("in.csv", "k,v,day,tag\na,010,2 Jan 2024,v1.10\na,9.50,1 Feb 2023,v1.9\nb,,,\n")
        self.assertEqual(
            self.output("spillway sort --csv --per k --min v --min day:date --max v "
                        "--max tag:version --mean v in.csv"),
            "k,min_v,min_day,max_v,max_tag,mean_v\na,9.50,1 Feb 2023,010,v1.10,9.75\nb,,,,,\n")
        self.assertEqual(self.output("spillway sort --csv --max v:text in.csv"), "max_v\n9.50\n")
        self.fails("spillway sort --csv --mean tag in.csv", r"v1\.10")

    def test_strings_are_read_as_numbers_in_every_format(self):
        for form, target in itertools.product(FORMATS, repeat=2):
            with self.subTest(form, target=target):
                put(f"in.{form}", {"v": ["9", "10"]})
                self.sort(f"{READS[form]} --min v --max v in.{form} -o out.{target}")
                self.holds(f"out.{target}", [{"min_v": "9", "max_v": "10"}])
                self.sort(f"{READS[form]} --min v:text in.{form} -o out.{target}")
                self.holds(f"out.{target}", [{"min_v": "10"}])
        put("in.parquet", {"at": [datetime.time(10), datetime.time(9)], "is": [True, False]})
        self.assertEqual(self.output("spillway sort --min at --max is in.parquet"),
                         "min_at,max_is\n09:00:00,true\n")

    def test_a_summary_of_parquet_keeps_types_and_is_printed_as_csv(self):
        days = [datetime.date(2024, 5, day) for day in (2, 1, 2)]
        table = pa.table({"day": days, "small": pa.array([100, -3, 101], pa.int8()),
                          "money": [Decimal("0.10"), Decimal("7.00"), Decimal("0.20")]})
        put("in.parquet", table)
        self.sort("--per day --sum small --sum money --min small --max money in.parquet "
                  "-o out.parquet")
        self.assertEqual(query("FROM 'out.parquet'"), query(
            "SELECT day, sum(small), sum(money), min(small), max(money) FROM 'in.parquet' "
            "GROUP BY day ORDER BY day"))
        result = stored("out.parquet")
        self.assertEqual([result[name].type for name in ("day", "min_small", "max_money")],
                         table.schema.types)
        self.assertEqual(
            self.output("spillway sort --per day --count --sum money --by count:desc in.parquet"),
            "day,count,sum_money\n2024-05-02,2,0.30\n2024-05-01,1,7.00\n")


class Joins(TableCase):
    def test_random_tables_in_each_pair_of_formats(self):
        kinds = itertools.cycle(["inner", "left", "full", "semi", "anti"])
        for seed, (one, other) in enumerate(itertools.product(FORMATS, repeat=2)):
            draw, count = random.Random(seed), LARGE if seed % 3 == 2 else 300
            left = random_rows(draw, count)
            right = [{"w": draw.choice(WORDS), "ref": draw.randint(-999, 999)} for _ in range(900)]
            put_rows(f"a.{one}", left)
            for kind in itertools.islice(kinds, 2):
                with self.subTest(kind, left=one, right=other, seed=seed):
                    # The order of missing keys from both sides is not promised.
                    put_rows(f"b.{other}", right + [{"w": "x", "ref": None}] * (kind != "full"))
                    target = draw.choice(FORMATS)
                    self.output(f"spillway join {READS[one] * (one == other)} --on v=ref:number "
                                f"--type {kind} {SMALL_BUFFER} a.{one} b.{other} -o out.{target}")
                    self.holds(f"out.{target}", joined(left, right, kind))
                    self.assertEqual(spilled_records() > 0, count == LARGE)

    def test_keys_of_other_names_types_and_spellings(self):
        put("a.parquet", {"id": pa.array([10, 7], pa.int16()), "k": ["x", "y"], "l": [[1], [2]]})
        put("b.csv", "zip,user_id,kind\n00501,007,y\n00502,10,z\n00503,10.0,x\n")
        command = "spillway join --on id=user_id:number --on k=kind a.parquet b.csv"
        self.assertEqual(self.output(command), "id,k,l,zip\n7,y,[2],00501\n10,x,[1],00503\n")
        self.output(f"{command} -o out.parquet")
        self.assertEqual(stored("out.parquet").to_pydict(), {
            "id": [7, 10], "k": ["y", "x"], "l": [[2], [1]], "zip": ["00501", "00503"]})

    def test_a_key_that_matches_as_a_number_stays_text_and_claims_no_order(self):
        put("a.csv", "id\n10\n007\n9\n")
        put("b.parquet", {"id": [7, 9, 10]})
        self.output("spillway join --on id a.csv b.parquet -o out.parquet")
        self.assertEqual(stored("out.parquet").to_pydict(), {"id": ["007", "9", "10"]})
        self.assertEqual(pq.read_metadata("out.parquet").row_group(0).sorting_columns, ())
        self.output("spillway validate --by id:number out.parquet")


class Diffs(TableCase):
    def test_random_tables_in_each_pair_of_formats(self):
        for seed, (one, other) in enumerate(itertools.product(FORMATS, repeat=2)):
            draw, count = random.Random(seed), LARGE if seed % 2 == 0 else 100
            rows = random_rows(draw, count)
            old = [row for row in rows if draw.random() < 0.95]
            new = [row | draw.choice([{}] * 9 + [{"k": draw.choice(WORDS)}, {"v": None}, {"g": -1}])
                   for row in draw.sample(rows, count * 19 // 20)]
            with self.subTest(old=one, new=other, seed=seed):
                put_rows(f"old.{one}", old)
                put_rows(f"new.{other}", new)
                target = draw.choice(FORMATS)
                self.output(f"spillway diff --on id:number {SMALL_BUFFER} old.{one} new.{other} "
                            f"-o out.{target}", 1)
                self.holds(f"out.{target}", changes(old, new))
                self.assertEqual(spilled_records() > 0, count == LARGE)

    def test_cells_are_compared_and_not_their_spelling(self):
        header = "change,id,name,price\n"
        put("old.csv", 'id,name,price\n1,"a",1.50\n2,é,\n')
        put("quoted.csv", 'price,"id",name\r\n,"2",é\r\n"1.50",1,a')
        put("short.csv", "id,name,price\n1,a,1.5\n2,é,\n")
        put("typed.parquet", {"name": ["é", "a"], "id": [2, 1], "price": [None, 1.5]})
        for words in "quoted.csv", "short.csv --column price:number", "typed.parquet":
            with self.subTest(words):
                self.assertEqual(self.output(f"spillway diff --on id old.csv {words}"), header)
        self.assertEqual(self.output("spillway diff --on id old.csv short.csv", 1),
                         header + "before,1,a,1.50\nafter,1,a,1.5\n")
        put("old.jsonl", '{"id": 1, "name": "é", "gone": null}\n')
        put("new.jsonl", '{ "name":"\\u00e9","id":1 }\n')
        self.output("spillway diff --on id old.jsonl new.jsonl")

    def test_columns_match_by_name_and_an_absent_one_is_empty(self):
        put("old.csv", "gone,a,b\n,x,1\ny,x,2\n,y,1\n")
        put("new.csv", "fresh,b,a\nz,1,y\n,2,x\n,1,x\n,1,w\n")
        self.assertEqual(self.output("spillway diff --on a --on b old.csv new.csv", 1),
                         "change,gone,a,b,fresh\nadded,,w,1,\nbefore,y,x,2,\nafter,,x,2,\n"
                         "before,,y,1,\nafter,,y,1,z\n")

    def test_keys_of_other_names_are_one_column(self):
        put("old.csv", "id,v\n1,a\n2,b\n")
        put("new.csv", "v,user_id\na,1\nc,2\n")
        self.assertEqual(self.output("spillway diff --on id=user_id old.csv new.csv", 1),
                         "change,id,v\nbefore,2,b\nafter,2,c\n")

    def test_a_change_of_type_or_currency_counts_and_spacing_does_not(self):
        for old, new, status in ("1", '"1"', 1), ("true", '"true"', 1), ("[1,2]", "[1, 2]", 0):
            with self.subTest(old):
                put("old.jsonl", f'{{"id": 1, "v": {old}}}\n')
                put("new.jsonl", f'{{"id": 1, "v": {new}}}\n')
                self.output("spillway diff --on id old.jsonl new.jsonl", status)
        put("old.csv", "id,price\n1,$5\n")
        put("new.csv", "id,price\n1,€5\n")
        self.fails("spillway diff --on id --column price:number old.csv new.csv", "currencies")

    def test_json_within_a_cell_is_compared_by_its_values(self):
        same = [(r'["\u00e9\u20AC\ud83d\ude00"]', '["é€😀"]'), (r'["a\/b\n"]', r'["a/b\u000a"]'),
                ("[1.0,1e2,-0.50]", "[1,100,-5E-1]"), (r'{"\u0061":"\ud83d"}', r'{"a":"\uD83D"}'),
                ("1.0", "1"), ('"x"', r'"\u0078"')]
        other = [("[NaN]", "[null]"), ("[1]", '["1"]'), ('["a b"]', '["ab"]'),
                 ("[12345678901234567890]", "[12345678901234567891]"), ('["\\\\n"]', r'["\n"]'),
                 ("[1e999]", "[2e999]"), ("[[1],2]", "[[1,2]]"), ('["a","b"]', r'["a\",\"b"]')]
        for side, name in enumerate(["old.jsonl", "new.jsonl"]):
            put(name, "".join(f'{{"id":{n},"v":{pair[side]}}}\n'
                              for n, pair in enumerate(same + other)))
        self.output("spillway diff --on id old.jsonl new.jsonl -o out.jsonl", 1)
        self.assertEqual([row["id"] for row in records("out.jsonl")][::2],
                         list(range(len(same), len(same + other))))

    def test_a_change_of_kind_is_shown_as_it_is(self):
        for old, new in [([1], ["1"]), ([2, 3], ["n/a", 3]), (["a", "b"], ["a", [""]]),
                         ([""], [True])]:
            olds, news = ([{"id": n, "v": value} for n, value in enumerate(values)]
                          for values in (old, new))
            for name, rows in ("old.jsonl", olds), ("new.jsonl", news):
                put(name, "".join(json.dumps(row) + "\n" for row in rows))
            self.output("spillway diff --on id old.jsonl new.jsonl -o out.jsonl", 1)
            self.assertEqual(records("out.jsonl"), list(changes(olds, news)))

    def test_directories_above_a_side_are_no_columns(self):
        for run in 1, 2:
            put(f"run={run}/set/p=a/1.parquet", {"id": [1]})
        self.assertEqual(self.output("spillway diff --on id run=1/set run=2/set"), "change,id,p\n")

    def test_nested_cells_of_a_data_set(self):
        put("old/p=a/1.parquet", {"id": [1, 2], "deep": [[1, None], []]})
        put("new.parquet", {"id": [2, 1], "deep": [None, [1, None]], "p": ["a", "a"]})
        self.output("spillway diff --on id old new.parquet -o out.parquet", 1)
        self.assertEqual(stored("out.parquet").to_pydict(), {
            "change": ["before", "after"], "id": [2, 2], "deep": [[], None], "p": ["a", "a"]})

    def test_a_repeated_key_is_named_even_if_its_rows_are_equal(self):
        put("once.csv", "id,v\nK17,1\n")
        for form in FORMATS:
            put(f"twice.{form}", {"id": ["K17", "A", "K17"], "v": [1, 1, 1]})
            for inputs in f"once.csv twice.{form}", f"twice.{form} twice.{form}":
                with self.subTest(inputs):
                    self.fails(f"spillway diff --on id {inputs} -o out.csv", "K17", "twice")
        self.fails("spillway diff --on id once.csv absent.csv", "absent.csv")
        self.fails("spillway diff --on id once.csv")


class Messages(TableCase):
    def test_a_misspelt_name_gets_the_nearest(self):
        for form in "csv", "parquet":
            put(f"in.{form}", {"country": ["a"], "amount": [1]})
            for words, nearest in (
                    ("sort --by amuont", "amount"), ("sort --by amount:numbr", "number"),
                    ("sort --per contry --count", "country"), ("sort --mean amont", "amount"),
                    ("sort --partition-by countyr", "country"),
                    ("sort --cluster-by amonut --cluster-by country", "amount"),
                    ("sort --per country --sum amount --by sum_amont", "sum_amount"),
                    (f"join --on country=contry in.{form}", "country"),
                    (f"diff --on country --column amount:dtae in.{form}", "date")):
                with self.subTest(words, form=form):
                    # A list of all names would have the nearest too, so the question must be there.
                    self.fails(f"spillway {words} {READS[form]} in.{form} -o out",
                               f"(?i)did you mean '?:?{nearest}")


class SortFile(TableCase):
    def setUp(self):
        super().setUp()
        import spillway  # The other cases also run where Python cannot load the package.
        self.sort_file, self.error = spillway.sort_file, spillway.Error
        self.rows = random_rows(random.Random(1), 60)
        put_rows("in.csv", self.rows)
        put_rows("in.parquet", self.rows)

    def test_conversion_and_partitions(self):
        self.sort_file("in.csv", "out", csv=True, by="id:number", columns=["v:number", "g:number"],
                       output_format="parquet", row_group_size=25)
        self.same(stored("out").to_pylist(), sorted(self.rows, key=lambda row: row["id"]))
        self.assertEqual(pq.read_metadata("out").num_row_groups, 3)
        self.sort_file("in.parquet", "lake", partition_by="g", by="id")
        self.assertEqual({path.name for path in Path("lake").iterdir()},
                         {f"g={row['g']}" for row in self.rows})
        self.sort_file("lake", "back.jsonl", by=[("id", "descending")])
        self.holds("back.jsonl", descending(self.rows, "id"))
        put("grid.parquet", {"x": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
        self.sort_file("grid.parquet", "out", cluster_by=["x", "y"])
        self.assertEqual([abs(a["x"] - b["x"]) + abs(a["y"] - b["y"])
                          for a, b in itertools.pairwise(stored("out").to_pylist())], [1, 1, 1])

    def test_summaries_joins_and_diffs(self):
        right = [{"ref": row["v"], "w": "x"} for row in self.rows[:9]]
        put_rows("right.parquet", right)
        new = [self.rows[0] | {"k": "other"}, *self.rows[2:]]
        put_rows("new.parquet", new)
        for form in "csv", "parquet":
            with self.subTest(form):
                self.sort_file(f"in.{form}", "out.jsonl", per="k", count=True, sums="v", mins="v",
                               maxes=["v"], means="v")
                for row, other in zip(records("out.jsonl"), summary(self.rows, "k"), strict=True):
                    self.assertAlmostEqual(row.pop("mean_v"), other.pop("mean_v"), delta=1e-4)
                    self.assertEqual(row, other)
                self.sort_file([f"in.{form}", "right.parquet"], "out.csv", join="inner",
                               by="v=ref:number")
                self.holds("out.csv", joined(self.rows, right, "inner"))
                inputs = [f"in.{form}", "new.parquet"]
                self.sort_file(inputs, "out.csv", diff=True, by="id:number")
                self.holds("out.csv", changes(self.rows, new))
                with self.assertRaisesRegex(self.error, "repeat|twice|more than once"):
                    self.sort_file(inputs, "out.csv", diff=True, by="g")


if __name__ == "__main__":
    unittest.main()
