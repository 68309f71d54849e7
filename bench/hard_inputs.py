"""Inputs that are ordinary to users and hard on sorts, each made from one of an ordinary kind."""

from collections.abc import Callable, Iterator
from pathlib import Path

FILES = 10_000
LONG_LINE_BYTES = 100_000_000
PREFIX_BYTES = 4096


def _equal(text: bytes) -> Iterator[bytes]:
    line = text[:text.index(b"\n") + 1]
    yield line * (len(text) // len(line))


def _reversed(text: bytes) -> Iterator[bytes]:
    yield b"".join(sorted(text.splitlines(keepends=True), reverse=True))


def _prefix(text: bytes) -> Iterator[bytes]:
    prefix = text[:2 * PREFIX_BYTES].replace(b"\n", b"")[:PREFIX_BYTES]
    lines = text.splitlines(keepends=True)
    yield b"".join(prefix + line for line in lines[:len(text) // (PREFIX_BYTES + len(lines[0]))])


def _empty(text: bytes) -> Iterator[bytes]:
    yield b"\n" * len(text)


def _long(text: bytes) -> Iterator[bytes]:
    yield b"".join(text[at:at + LONG_LINE_BYTES - 1].replace(b"\n", b" ") + b"\n"
                   for at in range(0, len(text), LONG_LINE_BYTES))


def _group(text: bytes) -> Iterator[bytes]:
    yield b"".join(b"chr1\t12345678\t" + line.split(b"\t", 2)[2]
                   for line in text.splitlines(keepends=True))


def _files(text: bytes) -> Iterator[bytes]:
    lines = text.splitlines(keepends=True)
    for number in range(FILES):
        yield b"".join(lines[number::FILES])


# Each gives the contents of its files.
SHAPES: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "equal": _equal, "reversed": _reversed, "prefix": _prefix, "empty": _empty, "long": _long,
    "group": _group, "files": _files}


def reshape(ordinary: Path, shape: str) -> list[Path]:
    directory = ordinary.with_name(f"{ordinary.name}.{shape}")
    if not directory.exists():
        partial = directory.with_name(f"{directory.name}.partial")
        partial.mkdir(exist_ok=True)
        for number, contents in enumerate(SHAPES[shape](ordinary.read_bytes())):
            (partial / str(number)).write_bytes(contents)
        partial.rename(directory)
    return sorted(directory.iterdir())
