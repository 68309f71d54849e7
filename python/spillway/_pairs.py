"""Sorts of keys and values that are bytes."""

from collections.abc import Iterator

from . import _native
from ._arguments import Paths, Tuning, checked_limit, make_settings

Bytes = bytes | bytearray | memoryview


class Sorter:
    """Orders pairs by the bytes of their keys, and then in the order that they were added.

    Add the pairs, and then loop over the sorter, as often as you like. Use it from one thread at a
    time. The arguments are those of sort().
    """

    def __init__(self, *, limit: int | None = None, memory: int | str | None = None,
                 threads: int | None = None, temp_directories: Paths = (),
                 settings: Tuning | None = None) -> None:
        self._pairs = _native.PairSorter(make_settings(memory, threads, temp_directories, settings),
                                         checked_limit(limit))

    def add(self, key: Bytes, value: Bytes = b"") -> None:
        self._pairs.add(key, value)

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        reading = self._pairs.begin_reading()
        while batch := self._pairs.next_batch(reading):
            yield from batch

    def stats(self) -> dict[str, int]:
        return self._pairs.stats()

    def close(self) -> None:
        """Frees its memory and its temporary files."""
        self._pairs.close()

    def __enter__(self) -> "Sorter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
