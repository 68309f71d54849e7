"""What the tests of Parquet share."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

FORMATS = ("csv", "jsonl", "parquet")
READS = {"csv": "--csv", "jsonl": "--jsonl", "parquet": ""}
SMALL_BUFFER = "-D io.sort.mb=1 --stats stats"

ROWS = """SELECT (n * 7919 % 1000)::INT AS a, md5(n::TEXT) AS b, {'x': n, 'y': [n, NULL]} AS nested,
    (n / 7)::DECIMAL(9, 2) AS money, DATE '2020-01-01' + (n % 900)::INT AS day,
    TIMESTAMPTZ '2020-01-01 00:00:00+00' + INTERVAL (n) SECOND AS stamp, md5(n::TEXT)::UUID AS id,
    CASE WHEN n % 5 > 0 THEN n::DOUBLE END AS real, MAP {'k': n} AS map, 'kind' || n % 3 AS kind,
    INTERVAL (n) DAY AS span, TIME '12:00:00' AS noon FROM range($count) AS numbers(n)"""


def rows(count):
    return duckdb.sql(ROWS, params={"count": count})


def query(text):
    """In a connection of its own, which has nothing cached of a file that has been replaced."""
    with duckdb.connect() as connection:
        return connection.sql(text).fetchall()


def run(command):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)


def put(path, content):
    """Writes text, or a table in the format of the name: an Arrow table, or a dict of columns."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        return path.write_bytes(content.encode())
    table = pa.table(content)
    if path.suffix == ".parquet":
        return pq.write_table(table, path, row_group_size=3000)
    with open(path, "w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in table.to_pylist())
        else:
            writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",",
                                lineterminator="\n")
            writer.writerows([table.column_names, *zip(*table.to_pydict().values())])


def stored(path):
    """Just what the file holds: pq.read_table() would add columns for its directories."""
    return pq.ParquetFile(path).read()


def records(path):
    """The rows of a file as dicts, by the format of its name."""
    suffix = Path(path).suffix
    if suffix == ".parquet":
        return stored(path).to_pylist()
    with open(path, encoding="utf-8", newline="") as file:
        if suffix == ".jsonl":
            return [json.loads(line) for line in file]
        return list(csv.DictReader(file, delimiter="\t" if suffix == ".tsv" else ",", strict=True))


def as_text(rows):
    """What all formats can say of rows: the text of each cell that is not missing."""
    return [{name: str(cell) for name, cell in row.items() if cell not in (None, "")}
            for row in rows]


def tree(top="."):
    """Everything under a directory, hidden or not: a file's bytes, and None for a directory."""
    return {str(path.relative_to(top)): None if path.is_dir() else path.read_bytes()
            for path in sorted(Path(top).rglob("*"))}


def spilled_records():
    """Of the last command that had SMALL_BUFFER."""
    return json.loads(Path("stats").read_text())["counters"]["SPILLED_RECORDS"]


def read_thrift(file, kind=12):
    """Reads a value in the compact protocol, as far as footers need it. A struct is a dict."""
    def varint(shift=0):
        byte = file.read(1)[0]
        return (byte & 127) << shift | (varint(shift + 7) if byte > 127 else 0)

    if kind in (4, 5, 6):
        number = varint()
        return number >> 1 ^ -(number & 1)
    if kind in (3, 8):
        return file.read(1 if kind == 3 else varint())
    if kind == 9:
        count, element = divmod(file.read(1)[0], 16)
        count = varint() if count == 15 else count
        return [read_thrift(file, max(element, 3)) for _ in range(count)]
    fields, number = {}, 0
    while head := file.read(1)[0]:
        number = number + head // 16 if head > 15 else read_thrift(file, 4)
        fields[number] = head % 16 == 1 if head % 16 < 3 else read_thrift(file, head % 16)
    return fields


def footer_of(path):
    with open(path, "rb") as file:
        end = file.seek(-8, io.SEEK_END)
        file.seek(end - int.from_bytes(file.read(4), "little"))
        return read_thrift(file)


def indexed_pages(path, leaf):
    """By a column's page indexes: the first row, the least value and the rows of each page.

    No peer reads those indexes. The numbers are the ids in parquet.thrift.
    """
    with open(path, "rb") as file:
        def struct_at(offset):
            file.seek(offset)
            return read_thrift(file)

        first_row = 0
        for group in footer_of(path)[4]:
            chunk = group[1][leaf]
            for place, least in zip(struct_at(chunk[4])[1], struct_at(chunk[6])[2], strict=True):
                yield (first_row + place[3], int.from_bytes(least, "little"),
                       struct_at(place[1])[5][1])
            first_row += group[3]


class ParquetCase(unittest.TestCase):
    """Runs in an empty directory."""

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


class TableCase(ParquetCase):
    """For tables of any format. Text is ordered by its bytes, as it is in Parquet."""

    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, LC_ALL="C"))

    def output(self, command, status=0):
        done = run(command)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout[:999]}{done.stderr}")
        return done.stdout

    def fails(self, command, *texts):
        """With status 2 and each of `texts`, and without a trace at any depth."""
        before = tree()
        done = run(command)
        self.assertEqual(done.returncode, 2, f"{command}\n{done.stderr}")
        for text in texts:
            self.assertRegex(done.stderr, text)
        after = tree()
        self.assertEqual(list(after), list(before))
        self.assertEqual([name for name in after if after[name] != before[name]], [])

    def same(self, actual, expected):
        """As assertEqual(), which takes minutes to describe how two long lists differ."""
        for place, (one, other) in enumerate(zip(actual, expected)):
            if one != other:
                self.fail(f"row {place} is {one}, not {other}")
        self.assertEqual(len(actual), len(expected))

    def holds(self, path, rows):
        self.same(as_text(records(path)), as_text(rows))
