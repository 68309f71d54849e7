"""Draws jobs, inputs and ways to cut them, and demands under --executor what one machine writes.

Each case follows from its seed alone, so `--first SEED --cases 1` repeats a failure.
"""

import argparse
import csv
import io
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

WORDS = ["a", "A", "ab", "Äb", "b c", "ch", "é", "z", "10", "9", "x,y", 'say "no"', "two\nlines",
         '"\n', "\n1,2,3\n", "long" * 90]
COLUMNS = ["id", "day", "shop", "price", "note"]


def table(draw, rows):
    ids = draw.choice([rows // 20 + 1, rows * 4 + 1])
    result = [{"id": draw.randrange(ids), "day": f"2024-0{draw.randint(1, 3)}-1{draw.randrange(4)}",
               "shop": draw.choice(WORDS[:10]),
               "price": None if draw.random() < 0.05 else draw.randrange(-50, 9000) / 4,
               "note": draw.choice(WORDS) + str(row % 7)}
              for row in range(rows)]
    return sorted(result, key=lambda row: row["id"]) if draw.random() < 0.3 else result


def as_csv(rows, end="\n"):
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator=end)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_parquet(rows):
    import pyarrow as pa
    import pyarrow.parquet as pq
    schema = pa.schema(zip(COLUMNS, [pa.int32(), pa.date32(), pa.string(), pa.float64(),
                                     pa.string()]))
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows).cast(schema), data,
                   row_group_size=len(rows) // 9 + 1)
    return data.getvalue()


def lines(draw, rows):
    return "".join(f"{draw.choice(WORDS[:12])} {draw.randrange(rows // 3 + 1)} {row % 5}K\n"
                   for row in range(rows))


def integers(draw, rows):
    odd = draw.choice([0, 0.001, 0.3])
    return "".join(f"{'0' * (draw.random() < odd)}{draw.randrange(rows // 2 + 1)}\n"
                   for _ in range(rows))


def log(draw, rows):
    return "banner\n" + "".join(f"2024-01-{draw.randint(10, 28)} entry {row}\n"
                                + "  at frame\n" * draw.randrange(4) for row in range(rows))


def vcf(draw, rows):
    return ("##fileformat=VCFv4.2\n##contig=<ID=2>\n##contig=<ID=1>\n"
            "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
            + "".join(f"{draw.randint(1, 2)}\t{draw.randint(1, rows)}\tv{row}\tA\tC\t.\t.\t.\n"
                      for row in range(rows)))


# A format's name, its extension, and how to make so many records of it.
FORMATS = {
    "lines": ("txt", lines),
    "integers": ("txt", integers),
    "zeros": ("txt", lambda draw, rows: lines(draw, rows).replace("\n", "\0").replace(" ", "\n")),
    "fixed": ("bin", lambda draw, rows: bytes(draw.choices(b"\0\nab\xff", k=12 * rows))),
    "commented": ("txt", lambda draw, rows: "# one\n\n# two\nname\n" + lines(draw, rows)),
    "log": ("log", log),
    "vcf": ("vcf", vcf),
    "csv": ("csv", lambda draw, rows: as_csv(table(draw, rows))),
    "excel": ("csv", lambda draw, rows: "\ufeff" + as_csv(table(draw, rows), "\r\n")),
    "totals": ("csv", lambda draw, rows: as_csv(table(draw, rows)) + f"Total,,,{rows},\n"),
    "jsonl": ("jsonl", lambda draw, rows: as_jsonl(table(draw, rows))),
    "parquet": ("parquet", lambda draw, rows: as_parquet(table(draw, rows))),
}

TABLE_JOBS = [
    "--by id:number", "--by day:date:desc --by shop", "--by price:number --limit 70",
    "--by note:nocase -u", "--by id:number -u --keep-order", "--per shop --count --sum price",
    "--per day:date --by price:number:desc --limit 3", "--per id --count --by-count",
    "--per shop --max price --mean price --by max_price:desc", "--sum price --min id",
    "--per id:number --count --by count:desc --limit 40", "--shuffle --seed 3",
    "--per shop --shuffle --seed 5 --limit 4", "--by shop -u --shuffle --seed 7",
    "--partition-by day", "--partition-by day --by id:number",
    "--per day --per shop --count --partition-by day", "--cluster-by id:number --cluster-by day",
]
PAIR_JOBS = ["join --on id", "join --on id:number --type full", "join --on id --type anti",
             "join --on id --type left --limit 90", "join --on id --partition-by day"]
DIFF = "diff --on id --on note --on price"
LINE_JOBS = ["", "-r", "-u", "-k2,2n", "-s -k1,1f", "-k3,3h -k1,1", "-u -k2,2nr", "--count",
             "--count --by-count", "--count --by-count --limit 9", "-u --keep-order", "--limit 33",
             "--shuffle --seed 1", "-V", "-R --random-source=salt", "join", "join --type anti"]

# Formats, their options, their jobs, and the lines above the result.
FAMILIES = [
    ("lines", "", LINE_JOBS, 0),
    ("lines", "", LINE_JOBS, 0),
    ("integers", "-n", ["", "-r", "-s", "-u", "--count", "-u --keep-order", "-s --limit 500"], 0),
    ("zeros", "-z", ["", "-k2,2n", "-u"], 0),
    ("fixed", "--record-size 12", ["", "--key-size 2", "--key-size 3 -ur", "--shuffle --seed 2",
                                   "--key-size 1 --limit 400"], 0),
    ("commented", "--comment '#' --header", ["", "-k2,2n -s", "-u"], 4),
    ("log", "--record-start '^2024'", ["", "-s -k1,1", "--by 1:date:desc"], None),
    ("vcf", "--preset vcf", [""], 4),
    ("csv", "--csv", TABLE_JOBS + ["", "--count", "-k1,1n"], 1),
    ("csv", "--csv", PAIR_JOBS + [DIFF], 1),
    ("excel", "--csv", TABLE_JOBS, 1),
    ("totals", "--csv --footer", ["--by id:number", "--per shop --sum price"], 1),
    ("jsonl", "--jsonl", TABLE_JOBS + PAIR_JOBS, 0),
]
PARQUET_FAMILIES = [
    ("parquet", "", [job.replace(":nocase", "") for job in TABLE_JOBS] + PAIR_JOBS + [DIFF], 1),
    ("csv", "--csv --column price:number --column day:date", TABLE_JOBS + PAIR_JOBS, 1),
    ("jsonl", "--jsonl", TABLE_JOBS + PAIR_JOBS, 0),
]
WRITERS = [("", None)] * 5 + [(".bz2", "bzip2 -1"), (".bgz", "bgzip"), (".gz", "gzip")]


def write_inputs(draw, name, directory, count):
    extension, make = FORMATS[name]
    suffix, writer = ("", None) if name == "parquet" else draw.choice(WRITERS)
    is_partitioned = name in ("csv", "jsonl", "parquet") and draw.random() < 0.2
    for number in range(count):
        data = make(draw, draw.choice([1, 30, 2000, 9000, 9000]))
        data = data.encode() if isinstance(data, str) else data
        if writer:
            data = subprocess.run(writer.split(), input=data, capture_output=True,
                                  check=True).stdout
        path = directory / (f"part={number % 2}" * is_partitioned) / f"{number}.{extension}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def read_output(directory, top_lines):
    """For each partition: what lies above the rows of every file, and the rows of all in order."""
    tops, rows = defaultdict(set), defaultdict(list)
    for path in sorted(path for path in directory.rglob("*") if path.is_file()):
        partition = str(path.parent.relative_to(directory))
        if path.suffix == ".parquet":
            import pyarrow.parquet as pq
            stored = pq.ParquetFile(path).read()
            tops[partition].add(str(stored.schema))
            rows[partition] += stored.to_pylist()
            continue
        pieces = path.read_bytes().splitlines(keepends=True)
        count = pieces.count(b"banner\n") if top_lines is None else top_lines
        tops[partition].add(b"".join(pieces[:count]))
        rows[partition] += b"".join(pieces[count:])
    return tops, rows


def run_case(seed, arguments, directory):
    """Returns what went wrong, or else whether the job could be done at all."""
    draw = random.Random(seed)
    name, options, jobs, top_lines = draw.choice(PARQUET_FAMILIES if arguments.parquet
                                                 else FAMILIES)
    words = shlex.split(draw.choice(jobs))
    command = words.pop(0) if words[:1] in (["join"], ["diff"]) else "sort"
    operands = ["in"] if command == "sort" else ["in", "other"]
    for operand in operands:
        write_inputs(draw, name, directory / operand, draw.choice([1, 1, 3]))
    (directory / "salt").write_text("sixteen bytes or more")
    extension = FORMATS[name][0]
    if arguments.parquet:
        extension = draw.choice(["parquet", "parquet", "csv", "jsonl"])
        options += f" --output-format {extension}"
        top_lines = int(extension == "csv")
    elif command == "diff":
        top_lines = 1
    words = [arguments.spillway, command, *shlex.split(options), *words, *operands]

    spreading = [*shlex.split(arguments.executor), "-D", f"mapred.map.tasks={draw.randint(1, 9)}",
                 "-D", f"spillway.spill.block.kb={draw.choice([4, 16, 'auto'])}",
                 *draw.choice([[], [], ["-D", "io.sort.mb=1"], ["--spill-codec", "lz4"],
                               ["--batch-size", "2"], ["--parallel", "1"], ["--parallel", "5"]])]
    shards = draw.choice([[], ["--shards", "2"], ["--shards", "5"], ["--shards", "5"],
                          ["--shard-size", "40K"]])
    is_partitioned = "--partition-by" in words
    if is_partitioned and extension != "parquet":
        words += ["--output-codec", "none"]
    if is_partitioned and shards[:1] == ["--shards"]:
        shards = []
    spreading += ["-D", f"mapred.reduce.tasks={draw.choice([1, 3, 4])}"]
    outputs = ["one/", "many/"] if is_partitioned else [f"one/all.{extension}",
                                                        f"many/%03d.{extension}"]
    (directory / "one").mkdir()
    environment = {**os.environ, "LC_ALL": draw.choice(["C", "C", "en_US.UTF-8", "cs_CZ.UTF-8"])}
    commands = [[*words, "-o", outputs[0]],
                [*shlex.split(arguments.wrapper), *words, *spreading, *shards, "-o", outputs[1]]]
    one, many = (subprocess.run(line, cwd=directory, env=environment, capture_output=True,
                                text=True) for line in commands)
    shown = f"LC_ALL={environment['LC_ALL']} {shlex.join(commands[1])}"
    if one.returncode != many.returncode:
        return f"{shown}\nstatus {many.returncode}, not {one.returncode}\n{many.stderr}{one.stderr}"
    if " failed on " in many.stderr:
        return f"{shown}\nan attempt has failed: {many.stderr}"
    if list(directory.rglob(".*")):
        return f"{shown}\nit has left hidden files"
    if one.returncode == 2:
        return False
    if read_output(directory / "one", top_lines) != read_output(directory / "many", top_lines):
        return f"{shown}\nthe rows or their headers differ"
    if shards[:1] == ["--shards"] and len(list((directory / "many").iterdir())) != int(shards[1]):
        return f"{shown}\nthe number of shards differs"
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spillway")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--parquet", action="store_true", help="read or write it; needs pyarrow")
    parser.add_argument("--executor", default="--executor local")
    parser.add_argument("--wrapper", default="", help="a command that runs the driver")
    arguments = parser.parse_args()
    done = failed = 0
    for seed in range(arguments.first, arguments.first + arguments.cases):
        with tempfile.TemporaryDirectory() as directory:
            result = run_case(seed, arguments, Path(directory))
        if isinstance(result, str):
            failed += 1
            print(f"seed {seed}: {result}", flush=True)
        done += result is True
    print(f"{done} agree, {failed} differ, and both refuse {arguments.cases - done - failed}")
    return 1 if failed > 0 or done < arguments.cases * 0.7 else 0


if __name__ == "__main__":
    sys.exit(main())
