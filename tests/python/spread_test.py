"""Parquet under --executor. spread_differential.py covers the options, and this the types."""

import json
import unittest
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from parquet_support import TableCase, put, query, rows, stored

SPREAD = "--executor local -D mapred.map.tasks=5 --shards 3"


def shards():
    return sorted(Path("many").iterdir())


class Spread(TableCase):
    def test_duckdbs_types_and_order_are_those_of_one_machine(self):
        rows(20_000).write_parquet("in.parquet", row_group_size=2048)
        for keys in ("--by money:desc", "--by stamp", "--by id", "--by real --by b", "--by noon"):
            self.output(f"rm -rf many; spillway sort {keys} in.parquet -o one.parquet")
            self.output(f"spillway sort {keys} {SPREAD} --stats s in.parquet -o many/%d.parquet")
            for shown in ("FROM '{}'", "DESCRIBE FROM '{}'"):
                texts = f"SELECT COLUMNS(*)::TEXT FROM ({shown})"
                self.assertEqual(query(texts.format("many/*.parquet")),
                                 query(texts.format("one.parquet")))
        counters = json.loads(Path("s").read_text())["counters"]
        self.assertEqual(counters["TOTAL_LAUNCHED_MAPS"], 5)

    def test_a_frame_keeps_its_index_and_its_categories(self):
        sizes = pd.Categorical(["s", "l", "m"] * 2000, ["s", "m", "l"], ordered=True)
        frame = pd.DataFrame({"size": sizes, "n": range(6000)}, pd.RangeIndex(10, 12_010, 2))
        frame.to_parquet("in.parquet", row_group_size=500)
        self.output("spillway sort --by size in.parquet -o one.parquet")
        self.output(f"spillway sort --by size {SPREAD} in.parquet -o many/%d.parquet")
        pd.testing.assert_frame_equal(pd.concat(map(pd.read_parquet, shards())),
                                      pd.read_parquet("one.parquet"))

    def test_every_shard_has_the_type_that_the_widest_cell_of_any_map_needs(self):
        put("in.csv", {"id": range(9000), "price": ["1"] * 8999 + ["0.125"]})
        self.output(f"spillway sort --by id:number --column price:number {SPREAD} in.csv "
                    "-o many/%d.parquet")
        self.assertEqual({pq.read_schema(path).field("price").type.scale for path in shards()}, {3})
        self.assertEqual(pa.concat_tables(map(stored, shards())).num_rows, 9000)


if __name__ == "__main__":
    unittest.main()
