"""Workers that lag must not touch what a finished job has freed. The argument delays them."""

import hashlib
import sys
import unittest

from parquet_support import TableCase, put, stored

DELAY = f"env MALLOC_PERTURB_=165 LD_PRELOAD={sys.argv.pop(1)}"


class LateWorkers(TableCase):
    def test_they_may_outlast_the_pages_that_they_compressed(self):
        texts = sorted(hashlib.sha256(str(n).encode()).hexdigest() for n in range(20_000))
        put("in.csv", {"text": texts[::-1]})
        for _ in range(10):
            self.output(f"{DELAY} spillway sort -S 200M --parallel 4 in.csv -o out.parquet")
            self.same(stored("out.parquet")["text"].to_pylist(), texts)


if __name__ == "__main__":
    unittest.main()
