"""`spillway sort` on Parquet files that pyarrow, DuckDB and Polars wrote."""

import os
import random
import shutil
import unittest

import polars
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_support import ParquetCase, rows, run


class Parquet(ParquetCase):
    def test_each_writers_schema_is_kept_and_the_order_is_recorded(self):
        rows(5000).write_parquet("duckdb.parquet", compression="zstd")
        table = pq.read_table("duckdb.parquet").drop(["span"]).replace_schema_metadata({"k": "v"})
        table = table.append_column("coded", table["kind"].dictionary_encode())
        pq.write_table(table, "pyarrow.parquet", row_group_size=700, compression="gzip")
        pq.write_table(table, "old.parquet", use_compliant_nested_type=False, store_schema=False,
                       version="1.0")
        pq.write_table(table.slice(0, 0), "empty.parquet")
        polars.from_arrow(table.drop(["id"])).write_parquet("polars.parquet")
        for name in os.listdir():
            with self.subTest(name):
                self.sort(f"--by KIND --by real:desc --by 1 {name} -o out")
                source, result = pq.ParquetFile(name), pq.ParquetFile("out")
                self.assertTrue(result.schema.equals(source.schema), result.schema)
                self.assertEqual(result.metadata.metadata, source.metadata.metadata)
                whole = source.read()
                order = [("kind", "ascending"), ("real", "descending"), ("a", "ascending")]
                self.assertEqual(result.read().to_pylist(), whole.sort_by(order).to_pylist())
                if len(whole) > 0:
                    group = result.metadata.row_group(0)
                    self.assertEqual([(result.schema.column(key.column_index).name, key.descending)
                                      for key in group.sorting_columns], [("kind", False),
                                                                          ("real", True),
                                                                          ("a", False)])
                    self.assertEqual(
                        group.column(0).compression,
                        source.metadata.row_group(0).column(0).compression)

    def test_several_files_unique_keys_a_limit_and_a_pipe(self):
        pq.write_table(pa.table({"n": [3, 1, 2], "from": ["a"] * 3}), "a")
        pq.write_table(pa.table({"n": [3, 4], "from": ["b"] * 2}), "b")
        self.sort("--by n:number -ru --limit 3 --output-codec zstd:5 a - <b | cat >out")
        self.assertEqual(pq.read_table("out").to_pydict(), {"n": [4, 3, 2], "from": list("baa")})
        self.assertEqual(pq.read_metadata("out").row_group(0).column(0).compression, "ZSTD")

    def test_large_pages_of_each_codec_and_encoding(self):
        noise = random.Random(1).randbytes(150_000).hex()
        texts = pa.array([None if n % 7 == 0 else noise[n % 90:] + "ab" * n for n in range(45)] * 2)
        table = pa.table({"k": range(90, 0, -1), "text": texts,
                          "list": pa.ListArray.from_arrays([n // 2 for n in range(91)], texts)})
        plain = {"use_dictionary": False, "max_rows_per_page": 80}
        for options in ({"compression": "snappy"}, {"compression": "none", **plain},
                        {"compression": "gzip", "compression_level": 1, "data_page_version": "2.0"},
                        {"compression": "brotli", "compression_level": 1},
                        {"compression": "zstd", "data_page_version": "2.0", **plain,
                         "column_encoding": {"text": "DELTA_LENGTH_BYTE_ARRAY"}}):
            with self.subTest(**options):
                pq.write_table(table, "in", write_page_checksum=True, **options)
                self.sort("--by k --output-codec none in -o out")
                self.assertTrue(pq.read_table("out").equals(table[::-1]))
        run("printf XXXX | dd of=in bs=1 seek=20000 conv=notrunc")
        self.refuses("spillway sort --by k in -o out", "does not match its CRC")

    def test_the_list_of_inputs_may_come_through_a_pipe(self):
        pq.write_table(pa.table({"n": [3, 1]}), "a b")
        pq.write_table(pa.table({"n": [2]}), "c")
        names = r"printf 'a b\0c\0'"
        for command in (f"{names} | spillway sort -o out --files0-from=-",
                        f"spillway sort --files0-from <({names}) -o out --"):
            with self.subTest(command):
                self.assertEqual(run(f"rm -f out; {command}").stderr, "")
                self.assertEqual(pq.read_table("out")["n"].to_pylist(), [1, 2, 3])

    def test_parquet_is_not_written_under_the_name_of_another_format(self):
        pq.write_table(pa.table({"n": [2, 1]}), "in.parquet.gz")
        for name in "x.json x.txt x.gz x.parquet.bz2 x.zip x.arrow".split():
            with self.subTest(name):
                self.refuses(f"spillway sort in.parquet.gz -o {name}", "result is a Parquet file")
        self.sort("in.parquet.gz -o in.parquet.gz")
        self.assertEqual(pq.read_table("in.parquet.gz")["n"].to_pylist(), [1, 2])

    def test_a_failure_is_explained_and_leaves_the_output_as_it_was(self):
        pq.write_table(rows(20_000).to_arrow_table().drop(["span"]), "in", write_page_checksum=True)
        pq.write_table(pa.table({"a": ["1"]}), "out")
        run("head -c 100000 in >cut; cp in flipped")
        run("printf XXXX | dd of=flipped bs=1 seek=200000 conv=notrunc")
        run(r"cp cut footless; printf '\377\377\377\177PAR1' >>footless")
        os.mkdir("alone")
        shutil.copy(shutil.which("spillway"), "alone")
        for command, text in [
            ("spillway sort --by z in", "no column 'z'; the columns are 'a', 'b'"),
            ("spillway sort --by nested in", "'nested' cannot be a key: its type, struct"),
            ("spillway sort --by b:number in", "its own type, string"),
            ("spillway sort -k1 in", "-k does not apply to Parquet"),
            ("spillway sort --by a in out", "'out' has another schema than 'in'"),
            ("spillway sort --by a footless", "cannot read 'footless' as Parquet.*damaged"),
            ("spillway sort --by a cut", "cannot read 'cut' as Parquet"),
            ("spillway sort --by a flipped", "cannot read 'flipped' as Parquet.*CRC"),
            ("cat in | spillway sort --by a", "is a Parquet file.*regular files"),
            ("ulimit -f 100; spillway sort --by a in", "cannot write 'out': File too large"),
            ("alone/spillway sort --by a in", "without its Parquet part; use the conda package"),
        ]:
            with self.subTest(command):
                self.refuses(f"{command} -o out", text)


if __name__ == "__main__":
    unittest.main()
