"""Sorts of files."""

import importlib
import warnings
from collections.abc import Sequence

from . import _native
from ._arguments import Path, Paths, Tuning, checked_limit, encoded, make_settings, size_bytes
from ._batches import Key, parse_key
from ._errors import ArgumentError, Error

Texts = str | Sequence[str]


def column_text(key: Key) -> str:
    """As the command's --by takes it."""
    column, descending, nulls_first = parse_key(key, "last")
    if nulls_first:
        raise ArgumentError("in a file of text, missing values always go last")
    return (str(column + 1) if isinstance(column, int) else column) + ":desc" * descending


def load_parquet() -> object:
    """The command's own Parquet code, which uses the Arrow library that pyarrow loads."""
    try:
        importlib.import_module("pyarrow.parquet")
        return importlib.import_module("._parquet", __package__).sort
    except ImportError as cause:
        raise Error("sorting Parquet needs pyarrow 25; run pip install 'pyarrow==25.*'") from cause


def sort_file(inputs: Paths, output: Path, *, by: str | Sequence[Key] = (),
              limit: int | None = None, shard_size: int | str | None = None,
              resume: Path | None = None, memory: int | str | None = None,
              threads: int | None = None, temp_directories: Paths = (),
              settings: Tuning | None = None, **given: Texts | int | None) -> dict[str, int]:
    """Sorts one file or several as `spillway sort` does, and returns the counters.

    `output` is replaced atomically, and may be an input. `keys` are as -k takes them, and
    `ordering` has letters such as "nr". The other arguments are the command's options of the same
    names. Text is ordered by its bytes unless `locale` names one. Parquet files need pyarrow.
    """
    paths = encoded(inputs)
    is_text = given.get("input_codec") is not None or given.get("record_size")
    is_parquet = paths and not is_text and _native.is_parquet(paths[0])
    keys: Sequence[Key] = [by] if isinstance(by, str) else by
    parquet_keys = [parse_key(key, "last") for key in keys] if is_parquet else []
    checked_limit(limit)
    given.update(by=[] if is_parquet else [column_text(key) for key in keys], limit=limit,
                 shard_size=None if shard_size is None else size_bytes("shard_size", shard_size))
    options = _native.FileSortOptions()
    options.settings = make_settings(memory, threads, temp_directories, settings)
    for name, value in given.items():
        if not hasattr(options, name):
            raise TypeError(f"sort_file() got an unexpected keyword argument {name!r}")
        is_one_of_list = name in _native.list_options and isinstance(value, str)
        try:
            if value is not None:
                setattr(options, name, [value] if is_one_of_list else value)
        except TypeError:
            raise ArgumentError(f"invalid {name} {value!r}") from None
    stats, texts = _native.sort_paths(options, paths, encoded(output)[0],
                                      None if resume is None else encoded(resume)[0],
                                      load_parquet() if is_parquet else None, parquet_keys)
    for text in texts:
        warnings.warn(text.decode(errors="backslashreplace"), stacklevel=2)
    return stats
