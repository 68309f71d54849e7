"""The arguments that all sorts take."""

import os
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from . import _native
from ._errors import ArgumentError

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = Path | Sequence[Path]
Tuning = Mapping[str, str | int | float | bool]

SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([KMGTP])(I?B)?|B?)\s*", re.IGNORECASE)


def encoded(paths: Paths) -> list[bytes]:
    listed = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
    names = [os.fsencode(path) for path in listed]
    if any(b"\0" in name for name in names):
        raise ArgumentError("a path cannot have a NUL")
    return names


def size_bytes(name: str, size: int | str) -> int:
    if isinstance(size, int):
        return checked_count(name, size)
    match = SIZE.fullmatch(size) if isinstance(size, str) else None
    if not match:
        raise ArgumentError(f"invalid {name} {size!r}; it takes bytes, or a size such as '256M'")
    number, letter, suffix = (part.upper() for part in match.groups(""))
    power = "KMGTP".index(letter) + 1 if letter else 0
    return checked_count(name, int(Fraction(number) * (1000 if suffix == "B" else 1024) ** power))


def checked_count(name: str, count: int, least: int = 0, most: int = 2**63) -> int:
    if not isinstance(count, int) or not least <= count <= most:
        raise ArgumentError(f"invalid {name} {count!r}; it takes a whole number from {least}")
    return count


def checked_limit(limit: int | None) -> int | None:
    return None if limit is None else checked_count("limit", limit)


def make_settings(memory: int | str | None, threads: int | None, temp_directories: Paths,
                  tuning: Tuning | None) -> _native.Settings:
    settings = _native.Settings()
    if memory is not None:
        settings.memory_bytes = size_bytes("memory", memory)
    if threads is not None:
        settings.threads = checked_count("threads", threads, least=1, most=65535)
    for directory in encoded(temp_directories):
        settings.add_temp_directory(directory)
    for name, value in (tuning or {}).items():
        settings.set(name, str(value).lower() if isinstance(value, bool) else str(value))
    return settings
