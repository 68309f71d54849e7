"""Sorts of Arrow streams."""

from collections.abc import Sequence
from typing import Literal, Protocol, cast

from . import _native
from ._arguments import Paths, Tuning, checked_count, checked_limit, make_settings
from ._errors import ArgumentError

Direction = Literal["ascending", "descending"]
Nulls = Literal["first", "last"]
Key = str | int | tuple[str | int, Direction] | tuple[str | int, Direction, Nulls]


class ArrowStream(Protocol):
    """A table or a stream of pyarrow, Polars, DuckDB, pandas or any other library with Arrow."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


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


def sort(data: ArrowStream, by: str | int | Sequence[Key] | None = None, *, nulls: Nulls = "last",
         distinct: bool = False, limit: int | None = None, memory: int | str | None = None,
         threads: int | None = None, temp_directories: Paths = (), batch_rows: int = 65536,
         settings: Tuning | None = None) -> SortedStream:
    """Reads all of `data`, and returns its rows in order. Equal keys stay in input order.

    `by` lists the keys, each a column's name or its place from 0, alone or with a direction and a
    place for its nulls. Without it, all columns are keys. NaN is greater than every number.
    `distinct` keeps only the first row of each key. What does not fit in `memory` goes to
    `temp_directories`. `settings` has the names that the command's -D takes.
    """
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"cannot sort a {type(data).__name__}, which has no __arrow_c_stream__; "
                        "pass a table, a data frame or a reader of batches")
    if by is None and nulls != "last":
        raise ArgumentError("nulls needs the keys to be named in by")
    listed: Sequence[Key] = () if by is None else [by] if isinstance(by, (str, int)) else by
    if by is not None and not listed:
        raise ArgumentError("by is empty; name a column, or leave it out to sort by all")
    if isinstance(by, tuple) and by[1:2] in (("ascending", ), ("descending", )):
        listed = [cast(Key, by)]
    keys = [parse_key(key, nulls) for key in listed]
    resources = make_settings(memory, threads, temp_directories, settings)
    # DuckDB exports its enums, and nothing else, as dictionaries, but does not call them ordered.
    has_enums = type(data).__module__.split(".")[0] in ("duckdb", "_duckdb")
    return SortedStream(_native.sort_batches(
        data.__arrow_c_stream__(), keys, bool(distinct), checked_limit(limit),
        checked_count("batch_rows", batch_rows, least=1), resources, has_enums))
