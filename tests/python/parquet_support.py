"""What the tests of Parquet share."""

import os
import subprocess
import tempfile
import unittest

import duckdb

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
