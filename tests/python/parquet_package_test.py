"""sort_file() sorts Parquet with the command's code."""

import filecmp
import subprocess
import sys
import unittest

import pyarrow as pa
import pyarrow.parquet as pq
import spillway
from parquet_support import ParquetCase, rows, run


class SortFile(ParquetCase):
    def test_it_writes_what_the_command_writes(self):
        rows(100).select("*, 1.5::DECIMAL(20, 2), 1::VARIANT").write_parquet("in")
        self.sort("--by span:desc --output-codec zstd:9 in -o theirs")
        spillway.sort_file("in", "ours", by="span:desc", output_codec="zstd:9")
        self.assertTrue(filecmp.cmp("ours", "theirs", shallow=False))

    def test_its_keys_and_the_metadata(self):
        table = pa.table({"2020": [3, None, 2, 3], "a:b": list("wxyz")})
        with pq.ParquetWriter("in", table.schema) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({"unit": "m"})
        for by, expected in (([("2020", "descending", "first")], "xwy"),
                             ([("a:b", "descending")], "zyx"), ([0], "ywx")):
            with self.subTest(by):
                spillway.sort_file("in", "out", by=by, unique=True, limit=3)
                self.assertEqual("".join(pq.read_table("out")["a:b"].to_pylist()), expected)
                self.assertEqual(pq.read_metadata("out").metadata, pq.read_metadata("in").metadata)

    def test_a_failure_is_an_error_of_spillway(self):
        rows(100).write_parquet("in")
        run("head -c 1000 in >cut")
        for source, target, more, kind in (
                ("in", "no/out", {}, OSError), ("in", "out", {"output_codec": "xz"}, ValueError),
                ("in", "out.txt", {}, ValueError), ("in", "out", {"csv": True}, ValueError),
                ("cut", "out", {}, spillway.Error)):
            with self.subTest(target, **more), self.assertRaises(kind) as raised:
                spillway.sort_file(source, target, by="a", **more)
            self.assertIsInstance(raised.exception, spillway.Error)

    def test_without_pyarrow_it_says_what_to_install(self):
        rows(1).write_parquet("in")
        code = "import sys, spillway; sys.modules['pyarrow'] = None; spillway.sort_file('in', 'o')"
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        self.assertIn("sorting Parquet needs pyarrow 25", done.stderr)


if __name__ == "__main__":
    unittest.main()
