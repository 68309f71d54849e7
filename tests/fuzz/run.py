"""Makes seeds with the program itself, and runs the fuzz targets on them.

What a target finds is saved beside its corpus, under the fuzzer's build directory.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GOLDEN = ROOT / "tests/libsort/golden"
BUILD = ROOT / "build-asan"
FUZZER = BUILD / "bin/fuzz"
SPILLWAY = ROOT / "build/bin/spillway"
CODECS = ("none", "deflate", "gzip", "bzip2", "snappy", "lz4", "zstd", "lzo", "lzop", "bgzf",
          "xz")
PAIRS = b"".join(b"key%d\t%s\n" % (n * 37 % 11, b"value" * (n % 4)) for n in range(30))
TABLE = (b'name,when,price,size\r\n"Doe, J",2024-02-29 10:00,"1,234.5",3K\r\n'
         b'"a ""b""\nc",1 Mar 2023,-$7e2,1.5 GiB\r\n,12/31/99T1:2:3.4Z,(3),\r\n')
LINES = b"b 10K 1.2.3~rc1\na -0x1p3 Feb\n\n  c:1,000.50:nan\n"
XML = (b"<?xml version='1.0'?><configuration><property><name>a</name><value>%s</value>"
       b"<final>true</final></property><property name='io.sort.mb' value='${b}'/>"
       b"<property name='b' value='0x10'/></configuration>")


def convert(*options: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        subprocess.run([SPILLWAY, "convert", *options, "-", output], input=PAIRS, check=True)
        return output.read_bytes()


def without_padding(frames: bytes) -> bytes:
    kept = b""
    while frames:
        size = 32 + int.from_bytes(frames[16:24], "little")
        kept, frames = kept + frames[:size], frames[-(-size // 4096) * 4096:]
    return kept


def seeds() -> Iterator[tuple[str, bytes]]:
    for codec_id, name in enumerate(CODECS):
        codec, choice = ("--to-codec", name), bytes([codec_id])
        stream = convert(*codec)
        yield "framings", choice + stream
        yield "ranges", choice + b"\2" + stream * 2
        if name in ("lz4", "snappy"):
            for framing in ("hadoop", "native"):
                yield "framings", choice + convert("--to-codec", f"{name}:{framing}")
        if name not in ("bgzf", "lzop", "xz"):
            yield "ifile", choice + convert("--to-format=ifile", *codec)[:-4]
            for kind in ["none"] if name == "none" else ["record", "block"]:
                yield "sequencefile", b"\0" + convert("--to-format=sequencefile", *codec,
                                                      f"--to-type={kind}")
    yield "inflate", convert("--to-codec=deflate")[2:-4]
    yield "bzip2", convert("--to-codec=bzip2")
    for name in ("run-v1.bin", "run-v2.bin", "run-file-v1.bin"):
        yield "runs", without_padding((GOLDEN / name).read_bytes())
    yield "manifest", (GOLDEN / "manifest-v1.bin").read_bytes()
    yield "ifile-index", b"\x10" + struct.pack(">6q", 0, 2, 6, 6, 6, 10)
    yield "shuffle", b"\1m\6\2\0"
    yield "shuffle", b"http://[::1]:80/mapOutput?job=j&reduce=1&map=a,b"
    for columns in (b"name", b"when:date:desc", b"price:number", b"size:size 1:version",
                    b"1:nocase 1-2:date", b"3:ip"):
        yield "csv", columns + b"\n" + TABLE
    yield "json", b'''{"a":{"b":[1,-2.5e3,"\\u00e9\\n"]},"c":null,"a.b":true}'''
    for preset, lines in enumerate((b"##contig=<ID=a>\na\t1\t.\tA\tC,G", b"@HD\tSO:x\nr\t16\ta\t5",
                                    b"track a\na 1 2", b"a\t.\t.\t1\t2\n###\n##FASTA\n>a",
                                    b"#chromosomes: b a\nr\ta\t1\tb\t2")):
        yield "presets", bytes([preset]) + lines
    for keys in (b"2,2h 3V", b"2.1b,3.2gr 1dfi", b"-t: 2n 3M", b"+1.1 -2.0R"):
        yield "keys", keys + b"\n" + LINES
    for value in (b"-k1,1 -k2.3nr", b"${io.sort.mb}", b"io.sort.spill.percent", b"${env.A:-1}"):
        yield "configuration", XML % value


def fuzz(target: str, limit: str) -> bool:
    done = subprocess.run(
        [FUZZER, limit, "-seed=1", "-max_len=8192", "-timeout=20", "-malloc_limit_mb=256",
         f"-artifact_prefix={BUILD}/{target}-", BUILD / "corpus" / target],
        env={**os.environ, "SPILLWAY_FUZZ_TARGET": target}, capture_output=True, text=True,
        errors="replace")
    lines = done.stderr.splitlines()
    print(f"{target}:", *lines[-1 if done.returncode == 0 else -60:], flush=True,
          sep=" " if done.returncode == 0 else "\n")
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
    parser.add_argument("--seconds", type=int, help="for each; default: a short seeded pass")
    arguments = parser.parse_args()
    for number, (target, seed) in enumerate(seeds()):
        (BUILD / "corpus" / target).mkdir(parents=True, exist_ok=True)
        (BUILD / "corpus" / target / f"seed-{number}").write_bytes(seed)
    targets = arguments.targets or subprocess.check_output([FUZZER], text=True,
                                                           stderr=subprocess.DEVNULL).split()
    limit = f"-max_total_time={arguments.seconds}" if arguments.seconds else "-runs=5000"
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if targets and all(list(pool.map(lambda name: fuzz(name, limit), targets))) else 1


if __name__ == "__main__":
    sys.exit(main())
