"""The Python package, as its users meet it."""

import errno
import gzip
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import pandas
import pyarrow as pa
import spillway

ENDLESS = """
import itertools, sys, pyarrow as pa, spillway
batch = pa.record_batch({"n": range(1000)})
reader = lambda batches: pa.RecordBatchReader.from_batches(batch.schema, batches)
huge = pa.RunEndEncodedArray.from_arrays([10**15], [1])
print(flush=True)
try:
    %s
except KeyboardInterrupt:
    sys.exit(42)
"""


class Package(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_pandas_goes_both_ways_with_its_index_and_categories(self):
        frame = pandas.DataFrame({"n": [2, 1, 3], "size": pandas.Categorical(
            ["s", "l", "s"], ["s", "m", "l"], ordered=True)}, index=list("xyz"))
        pandas.testing.assert_frame_equal(pandas.DataFrame.from_arrow(spillway.sort(frame, "n")),
                                          frame.sort_values("n"))

    def test_a_result_can_be_read_again_by_one_reader_at_a_time(self):
        with spillway.sort(pa.table({"n": [2, 1, 3]}), batch_rows=1) as result:
            first = pa.RecordBatchReader.from_stream(result)
            kept = first.read_next_batch()
            for _ in range(2):
                self.assertEqual(pa.table(result)["n"].to_pylist(), [1, 2, 3])
            self.assertRaisesRegex(pa.ArrowInvalid, "one at a time", first.read_next_batch)
        self.assertEqual(kept["n"].to_pylist(), [1])
        self.assertRaisesRegex(pa.ArrowInvalid, "closed", pa.table, result)

    def test_the_manuals_examples_run(self):
        page = (pathlib.Path(__file__).parents[2] / "docs/arrow.md").read_text()
        blocks = re.findall(r"```python\n(import .*?)```", page, re.DOTALL)
        self.assertEqual(len(blocks), 2)
        for block in blocks:
            folder = self.enterContext(tempfile.TemporaryDirectory())
            subprocess.run([sys.executable, "-c", block], cwd=folder, check=True)

    def test_wrong_arguments_are_named(self):
        table = pa.table({"n": [1]})
        self.assertRaisesRegex(TypeError, "iterable of int", spillway.sort, [1])
        self.assertRaisesRegex(TypeError, "sort_file", spillway.sort, "a.parquet")
        for text, options in [("no column 'm'", {"by": "m"}), ("'down'", {"by": [("n", "down")]}),
                              ("empty", {"by": []}), ("256M", {"memory": "much"}),
                              ("4 MiB", {"memory": "1M"}), ("limit", {"limit": -1}),
                              ("threads", {"threads": 0}), ("nope", {"settings": {"nope": 1}})]:
            self.assertRaisesRegex(ValueError, text, spillway.sort, table, **options)

    def test_a_failure_has_its_number_its_path_and_its_argument(self):
        with self.assertRaisesRegex(OSError, "; temp_directories names") as raised:
            spillway.sort(pa.table({"n": range(500_000)}), memory="4M", temp_directories="/absent")
        self.assertEqual((raised.exception.errno, raised.exception.filename),
                         (errno.ENOENT, "/absent"))

    def test_a_sorter_takes_any_bytes_and_spills(self):
        pairs = [(b"%d" % (n * 7919 % 1000), b"%d" % n * (100_000 if n == 5 else 9))
                 for n in range(100_000)]
        with spillway.Sorter(memory="4M") as sorter:
            for key, value in pairs:
                sorter.add(bytearray(key), memoryview(value))
            self.assertRaises(TypeError, sorter.add, "text")
            for _ in range(2):
                self.assertTrue(list(sorter) == sorted(pairs, key=lambda pair: pair[0]))
            self.assertGreater(sorter.stats()["spills"], 0)
            self.assertRaises(spillway.ArgumentError, sorter.add, b"late")
        self.assertRaisesRegex(spillway.ArgumentError, "closed", list, sorter)

    def test_files_are_sorted_as_by_the_command(self):
        source, target = self.folder / os.fsdecode(b"in\xff"), self.folder / "out.gz"
        for text, options, expected in [
            ("b 2\na 10\n", {
                "keys": "2,2",
                "ordering": "nr"
            }, "a 10\nb 2\n"),
            ("x;y\na;1\nb;2\n", {
                "csv": True,
                "by": [("y:number", "descending")]
            }, "x;y\nb;2\na;1\n"),
            ('{"n":10}\n{"n":9}\n', {
                "jsonl": True,
                "by": "n",
                "limit": 1
            }, '{"n":9}\n'),
        ]:
            source.write_text(text)
            self.assertEqual(spillway.sort_file(source, target, **options)["MAP_INPUT_RECORDS"], 2)
            self.assertEqual(gzip.decompress(target.read_bytes()).decode(), expected)
        self.assertRaisesRegex(ValueError, "field_separator", spillway.sort_file, source, target,
                               field_separator="ab")
        self.assertRaises(spillway.FileError, spillway.sort_file, self.folder / "absent", target)

    def test_other_threads_run_during_a_sort(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        writer = threading.Timer(0.1, pipe.write_text, ["b\na\n"])
        writer.start()
        spillway.sort_file(pipe, self.folder / "out")
        self.assertEqual((self.folder / "out").read_text(), "a\nb\n")

    def test_ctrl_c_stops_a_sort_that_would_never_end(self):
        for statement in [
            "spillway.sort(reader(itertools.repeat(batch)), limit=1)",
            "spillway.sort(reader(batch for _ in itertools.count() if sum(range(99999))), limit=1)",
            "spillway.sort(pa.table({'n': huge}), limit=1)",
            "spillway.sort_file('/dev/urandom', 'out', record_size=8, limit=1)",
        ]:
            command = [sys.executable, "-c", ENDLESS % statement]
            child = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE)
            with self.subTest(statement), child:
                try:
                    child.stdout.readline()
                    self.assertRaises(subprocess.TimeoutExpired, child.wait, 0.3)
                    child.send_signal(signal.SIGINT)
                    self.assertEqual(child.wait(60), 42)
                finally:
                    child.kill()
        self.assertEqual(os.listdir(self.folder), [])


if __name__ == "__main__":
    unittest.main()
