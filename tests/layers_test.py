"""Includes point only down the table of layers, and the engine names no format or feature."""

import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# From the bottom up. libsort's public headers lie under all its folders, so any may implement them.
LAYERS = [
    "codecs/", "libsort/include/", "libsort/base/", "libsort/io/", "libsort/keys/",
    "libsort/records/", "libsort/engine/spill/", "libsort/engine/buffer/", "libsort/engine/merge/",
    "libsort/engine/", "libsort/formats/", "libsort/parsers/", "libsort/stored/", "libsort/query/",
    "libsort/api/", "libsort/parquet/", "libsort/mapreduce/",
    "libsort/tune/", "tools/", "python/",
]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


# Formats, codecs, operators and options. --compress-program is a codec that the engine runs itself.
FOREIGN_WORD = re.compile(
    r"(?<![a-z])(csv|tsv|json|jsonl|gff|vcf|fasta|genomic|parquet|arrow|gzip|bzip2|zstd|lz4|xz"
    r"|snappy|quota|summary|shard|shuffle|uniq|cell)s?(?![a-z])|(?<=[ \"])--(?!compress-program)"
    r"[a-z][a-z-]+(?=[ ,\"]|\.\s)(?! [<>=!])", re.IGNORECASE)


def format_of(path: Path) -> str | None:
    is_in_one = path.is_relative_to("libsort/formats") and len(path.parts) > 3
    return path.parts[2] if is_in_one else None


def layer_of(path: Path) -> int | None:
    return next((rank for rank, layer in enumerate(LAYERS) if path.is_relative_to(layer)), None)


def resolve(root: Path, source: Path, included: str) -> Path | None:
    """Returns the project's file that is meant, relative to `root`, or None for a system header."""
    for directory in (source.parent, root, root / "codecs/include", root / "libsort/include"):
        if (directory / included).is_file():
            return (directory / included).resolve().relative_to(root)
    return None


def violations(root: Path) -> list[str]:
    found = []
    folders = ("codecs", "libsort", "tools", "python")
    sources = (path for top in folders for path in (root / top).rglob("*"))
    for source in sorted(path for path in sources if path.suffix in (".h", ".cc")):
        name = source.relative_to(root)
        rank = layer_of(name)
        if rank is None:
            found.append(f"{name} is in no layer")
            continue
        text = source.read_text(encoding="utf-8")
        if name.is_relative_to("libsort/engine"):
            found += [f"{name} says {word[0]}" for word in FOREIGN_WORD.finditer(text)]
        for included in INCLUDE.findall(text):
            target = resolve(root, source, included)
            if target is None:
                continue
            is_sideways = len({format_of(name), format_of(target)} - {None}) > 1
            if is_sideways or layer_of(target) not in range(rank + 1):
                found.append(f"{name} includes {target}")
    return found


def violations_with(source: str, include: str) -> list[str]:
    """Plants one #include in a small tree."""
    headers = ["codecs/include/spillway/error.h", "libsort/include/spillway/sorter.h",
               "libsort/base/budget.h", "libsort/engine/merge/plan.h", "tests/support/shell.h",
               "libsort/formats/csv/table.h"]
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        for name in [*headers, source]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"#include {include}\n" if name == source else "")
        return violations(root)


class Layers(unittest.TestCase):
    def test_the_project_keeps_to_them(self) -> None:
        self.assertEqual(violations(ROOT), [])

    def test_includes_that_point_down_pass(self) -> None:
        self.assertEqual(violations_with("libsort/query/a.cc", '"libsort/engine/merge/plan.h"'), [])
        self.assertEqual(violations_with("libsort/base/a.cc", "<spillway/sorter.h>"), [])
        self.assertEqual(violations_with("codecs/a.cc", "<spillway/error.h>"), [])

    def test_planted_violations_are_found(self) -> None:
        for source, include in [
            ("libsort/io/a.cc", '"libsort/engine/merge/plan.h"'),
            ("libsort/io/a.cc", '"../engine/merge/plan.h"'),
            ("libsort/include/spillway/a.h", '"libsort/base/budget.h"'),
            ("codecs/a.cc", "<spillway/sorter.h>"),
            ("tools/a.cc", '"tests/support/shell.h"'),
            ("libsort/misc/a.cc", "<vector>"),
            ("libsort/formats/jsonl/a.cc", '"libsort/formats/csv/table.h"'),
            ("libsort/engine/a.cc", '<vector>\nbool is_gzip;'),
            ("libsort/engine/a.cc", '<vector>\n// Under --count, it adds.'),
        ]:
            with self.subTest(source=source, include=include):
                self.assertEqual(len(violations_with(source, include)), 1)


if __name__ == "__main__":
    unittest.main()
