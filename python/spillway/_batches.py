"""Sorts of Arrow streams."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, cast

from . import _native
from ._arguments import Paths, Tuning, checked_count, checked_limit, make_settings
from ._errors import ArgumentError
from ._sources import Source, parts_of

if TYPE_CHECKING:
    from pyarrow.lib import RecordBatch

Direction = Literal["ascending", "descending"]
Nulls = Literal["first", "last"]
Key = str | int | tuple[str | int, Direction] | tuple[str | int, Direction, Nulls]
Keys = str | int | Sequence[Key]


class SortedStream:
    """The result of sort(). It can be read again and again, by one reader at a time.

    It keeps its memory and its temporary files until it is closed, or nothing refers to it.
    """

    def __init__(self, batches: _native.SortedBatches) -> None:
        self._batches = batches

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The protocol lets a producer ignore the request, and leave casts to the consumer."""
        return self._batches.stream()

    def __arrow_c_schema__(self) -> object:
        return self._batches.schema()

    def __iter__(self) -> Iterator["RecordBatch"]:
        """The batches, as pyarrow's. Nothing else in sort() needs that library."""
        from pyarrow.lib import RecordBatchReader
        return iter(RecordBatchReader.from_stream(self))

    def stats(self) -> dict[str, int]:
        """The counters, such as "spills" and "peak_temp_bytes"."""
        return self._batches.stats()

    def close(self) -> None:
        """Frees the sort. Batches that have been read stay valid."""
        self._batches.close()

    def __enter__(self) -> "SortedStream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def parse_key(key: Key, nulls: Nulls) -> tuple[str | int, bool, bool]:
    """Returns the column, whether it descends, and whether its nulls come first."""
    given = tuple(key) if isinstance(key, (tuple, list)) else (key,)
    parts = given + (None, "ascending", nulls)[len(given):]
    column = parts[0]
    if (len(parts) != 3 or not isinstance(column, (str, int))
            or parts[1] not in ("ascending", "descending") or parts[2] not in ("first", "last")):
        raise ArgumentError(f"invalid key {key!r} with nulls {nulls!r}; a key looks like 'a', "
                            "('a', 'descending') or ('a', 'ascending', 'first')")
    if isinstance(column, int):
        checked_count("column", column)
    return column, parts[1] == "descending", parts[2] == "first"


def parse_keys(name: str, keys: Keys | None, nulls: Nulls) -> list[tuple[str | int, bool, bool]]:
    if keys is None:
        return []
    is_one = isinstance(keys, tuple) and keys[1:2] in (("ascending", ), ("descending", ))
    listed = [cast(Key, keys)] if is_one or isinstance(keys, (str, int)) else keys
    if not listed:
        raise ArgumentError(f"{name} is empty; name a column, or leave it out")
    return [parse_key(key, nulls) for key in listed]


def sort(data: Source, by: Keys | None = None, *, per: Keys | None = None, nulls: Nulls = "last",
         distinct: bool = False, limit: int | None = None, memory: int | str | None = None,
         threads: int | None = None, temp_directories: Paths = (), batch_rows: int = 65536,
         settings: Tuning | None = None) -> SortedStream:
    """Reads all of `data`, and returns its rows in order. Equal keys stay in input order.

    `data` is an Arrow table, stream or batch, an iterable of those with one schema, or a Dataset or
    Scanner of pyarrow. `by` lists the keys, each a column's name or its place from 0, alone or with
    a direction and a place for its nulls, or spelt as in "price:desc". NaN is greater than every
    number. `per` lists keys that come first and form groups, and `limit` then counts in each group.
    Without either, all columns are keys. `distinct` keeps only the first row of each key. What does
    not fit in `memory` goes to `temp_directories`. `settings` has the names that the command's -D
    takes.
    """
    groups = parse_keys("per", per, nulls)
    keys = groups + parse_keys("by", by, nulls)
    if not keys and nulls != "last":
        raise ArgumentError("nulls needs the keys to be named in by")
    resources = make_settings(memory, threads, temp_directories, settings)
    return SortedStream(_native.sort_batches(
        parts_of(data), keys, len(groups), bool(distinct), checked_limit(limit),
        checked_count("batch_rows", batch_rows, least=1), resources))
