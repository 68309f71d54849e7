"""Groups, JSON Lines, joins, genomics and shuffles in 64 MiB, against the tools made for each."""

import csv
import filecmp
import os
import shlex
import subprocess
from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from pathlib import Path

from contenders import pipeline, sql_string
from duels import Arena, Duel, timed
from workloads import MB

MEMORY_MIB = 64
TARGET = 2
IDS = 1_000_000
# Each is printed from an id, a time that no other row has, a country, an amount and a text.
EVENT = """id = int(rand() * ids); s = (n * 7919) % 28000003
  time = sprintf("2024-%02d-%02d %02d:%02d:%02d", s / 2419200 + 1, s / 86400 % 28 + 1,
                 s / 3600 % 24, s / 60 % 60, s % 60)
  country = "C" int(200 * rand() ^ 2); amount = sprintf("%.2f", rand() * 5000)
  text = sprintf("note-%x-%x", rand() * 2 ^ 30, rand() * 2 ^ 30)"""
FILES = {  # The first line, the rows, and the statement of awk that prints one.
    "events.csv": ("id,updated,country,amount,note", 4_500_000,
                   'print id "," time "," country "," amount "," text'),
    "events.jsonl": ("", 2_500_000,
                     r'printf "{\"id\":%d,\"meta\":{\"ts\":\"%s\",\"country\":\"%s\"},'
                     r'\"amount\":%s,\"tags\":[\"%s\"]}\n", id, time, country, amount, text'),
    "users.csv": ("id,name", IDS, 'print (n * 7919) % ids "," text'),
    "calls.vcf": ("##fileformat=VCFv4.2\n"
                  + "".join(f"##contig=<ID=chr{number}>\n" for number in range(1, 23))
                  + '##INFO=<ID=N,Number=1,Type=String,Description="Note">\n'
                  + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO", 3_500_000,
                  r'printf "chr%d\t%d\trs%d\tA\tG\t50\t.\tN=%s\n", id % 22 + 1, s + 1, n, text'),
}
# With its default buffers, DuckDB cannot read CSV in so little memory.
READING = "header = true, buffer_size = 4194304"
EVENTS = (f"read_csv({{events}}, {READING}, columns = {{{{id: 'BIGINT', updated: 'TIMESTAMP', "
          "country: 'VARCHAR', amount: 'DECIMAL(18, 2)', note: 'VARCHAR'}})")
USERS = f"read_csv({{users}}, {READING})"


def data(arena: Arena, name: str) -> Path:
    top, rows, statement = FILES[name]
    rows, ids = (round(count * arena.inputs.scale) for count in (rows, IDS))
    script = f"""BEGIN {{ srand(1); if (ARGV[1] != "") print ARGV[1]
      for (n = 0; n < {rows}; n++) {{ ids = {ids}; {EVENT}; {statement} }} }}"""
    return arena.inputs.make(f"{rows}-{name}", ["mawk", script, top])


def same_bytes(ours: Path, theirs: Path) -> bool:
    return filecmp.cmp(ours, theirs, shallow=False)


def same_cells(ours: Path, theirs: Path) -> bool:
    with ours.open(newline="") as one, theirs.open(newline="") as other:
        return all(a == b for a, b in zip_longest(csv.reader(one), csv.reader(other)))


def same_after(command: str, ours: Path, theirs: Path) -> bool:
    one, other = (f"<(LC_ALL=C {command} {shlex.quote(str(path))})" for path in (ours, theirs))
    return subprocess.call(pipeline(f"cmp {one} {other}")) == 0


def duel(arena: Arena, work: str, words: str, files: list[Path], rival: str,
         script: str, agree: Callable[[Path, Path], bool] = same_bytes) -> Duel:
    """The rival's `script` writes to its standard output."""
    ours, theirs = arena.scratch / "ours", arena.scratch / "theirs"

    def run(output: Path, command: str) -> float:
        output.unlink(missing_ok=True)
        return timed(pipeline(f"export LC_ALL=C; {command}"))

    command = shlex.join([arena.spillway, *words.split(), "-S", f"{MEMORY_MIB}M",
                          f"--parallel={arena.threads}", "-T", str(arena.scratch),
                          "-o", str(ours), *map(str, files)])
    size = sum(path.stat().st_size for path in files) / MB
    return Duel(f"{work}, {size:.0f} MB", rival, partial(run, ours, command),
                partial(run, theirs, f"{script} >{shlex.quote(str(theirs))}"),
                partial(agree, ours, theirs), TARGET)


def duckdb(arena: Arena, work: str, words: str, names: list[str], query: str,
           dialect: str = "HEADER", agree: Callable[[Path, Path], bool] = same_cells) -> Duel:
    """DuckDB gets twice the memory, as often as it takes for it not to run out."""
    files = [data(arena, name) for name in names]
    query = query.format(**{path.stem.partition("-")[2]: sql_string(path) for path in files})
    memory_mib = MEMORY_MIB
    while True:
        script = shlex.join([os.environ.get("SPILLWAY_DUCKDB", "duckdb"), "-c", f"""
            SET memory_limit = '{memory_mib}MiB'; SET threads = {arena.threads};
            SET temp_directory = {sql_string(arena.scratch / "duckdb")};
            COPY ({query}) TO '/dev/stdout' (FORMAT csv, {dialect})"""])
        tried = subprocess.run(pipeline(script), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        if b"Out of Memory" not in tried.stderr:
            return duel(arena, work, words, files, f"DuckDB in {memory_mib} MiB", script, agree)
        memory_mib *= 2


def top_rows(arena: Arena, group: str, limit: int) -> Duel:
    column = group.partition(":")[0]
    return duckdb(arena, f"The latest {limit} of each {column}",
                  f"sort --csv --per {group} --by updated:date:desc --limit {limit}",
                  ["events.csv"], f"""FROM {EVENTS}
                  QUALIFY row_number() OVER (PARTITION BY {column} ORDER BY updated DESC) <= {limit}
                  ORDER BY {column}, updated DESC""")


def totals(arena: Arena, group: str) -> Duel:
    column = group.partition(":")[0]
    return duckdb(arena, f"A count and a sum for each {column}",
                  f"sort --csv --per {group} --count --sum amount", ["events.csv"],
                  f"""SELECT {column}, count(*) AS count, sum(amount) AS sum_amount
                  FROM {EVENTS} GROUP BY {column} ORDER BY {column}""")


def json_lines(arena: Arena) -> Duel:
    return duckdb(arena, "JSON Lines by a date", "sort --jsonl --by meta.ts:date", ["events.jsonl"],
                  "FROM read_ndjson_objects({events}) ORDER BY (json ->> '$.meta.ts')::TIMESTAMP",
                  "HEADER false, QUOTE '', ESCAPE '', DELIMITER e'\\x01'", same_bytes)


def join(arena: Arena) -> Duel:
    """DuckDB is not asked for any order."""
    return duckdb(arena, "A join", "join --csv --on id:number", ["events.csv", "users.csv"],
                  f"FROM {EVENTS} AS events JOIN {USERS} AS users USING (id)",
                  agree=partial(same_after, "sort"))


def vcf(arena: Arena) -> Duel:
    calls = data(arena, "calls.vcf")
    script = shlex.join(["bcftools", "sort", "-m", f"{MEMORY_MIB}M", "-T",
                         str(arena.scratch / "bcftools"), str(calls)])
    return duel(arena, "VCF", "sort --preset vcf", [calls], "bcftools sort",
                f"{script} 2>/dev/null", partial(same_after, "grep -v '^#'"))


def first_of_each(arena: Arena, kind: str, awk: str) -> Duel:
    lines = arena.inputs.generated(kind, 250 * MB)
    return duel(arena, f"The first of each of {kind}", "sort -u --keep-order", [lines], awk,
                shlex.join([awk, "!seen[$0]++", str(lines)]))


def shuffle(arena: Arena) -> Duel:
    lines = arena.inputs.generated("urls", 250 * MB)
    return duel(arena, "A shuffle", "sort --shuffle", [lines], "shuf",
                shlex.join(["shuf", str(lines)]), partial(same_after, "sort"))


DUELS: dict[str, Callable[[Arena], Duel]] = {
    "latest": partial(top_rows, group="id:number", limit=1),
    "top": partial(top_rows, group="country", limit=10),
    "sums": partial(totals, group="country"),
    "many-sums": partial(totals, group="id:number"),
    "jsonl": json_lines,
    "join": join,
    "vcf": vcf,
    **{f"first-{kind}-{awk}": partial(first_of_each, kind=kind, awk=awk)
       for kind in ("words", "urls") for awk in ("mawk", "gawk")},
    "shuffle": shuffle,
}
