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
    column, descending, _ = parse_key(key, "last")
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
    """Sorts files or directories as `spillway sort` does, and returns the counters.

    `output` is replaced atomically, and may be an input. `keys` are as -k takes them, and
    `ordering` has letters such as "nr". The other arguments are the command's options of the same
    names. Those that can be repeated are lists: `sums`, `mins`, `maxes`, `means`, `columns`, `per`,
    `partition_by` and `cluster_by`. With `join="inner"` and the like, or with `diff=True`, there
    are two inputs, and `by` is their key. Text is ordered by its bytes unless `locale` names one.
    Parquet needs pyarrow.
    """
    keys: Sequence[Key] = [by] if isinstance(by, str) else by
    parquet_keys = [parse_key(key, "last") for key in keys]
    checked_limit(limit)
    given.update(by=[column_text(key) for key in keys], limit=limit,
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
    arguments = (options, encoded(inputs), encoded(output)[0],
                 None if resume is None else encoded(resume)[0])
    # Only a sort that finds it needs Parquet pays for loading pyarrow.
    has_nulls_first = any(nulls_first for _, _, nulls_first in parquet_keys)
    result = None if has_nulls_first else _native.sort_paths(*arguments, None, [])
    result = result or _native.sort_paths(*arguments, load_parquet(), parquet_keys)
    assert result is not None
    stats, texts = result
    for text in texts:
        warnings.warn(text.decode(errors="backslashreplace"), stacklevel=2)
    return stats
