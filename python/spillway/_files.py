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


def sort_file(inputs: Paths, output: Path, *, by: str | Sequence[Key] = (), keys: Texts = (),
              ordering: str = "", field_separator: str | None = None, stable: bool = False,
              unique: bool = False, locale: str = "C", zero_terminated: bool = False,
              record_size: int = 0, key_size: int = 0, csv: bool = False, jsonl: bool = False,
              record_start: str | None = None, preset: str | None = None, comments: Texts = (),
              header: int | None = None, ragged: bool = False, per: Texts = (),
              decimal_mark: str | None = None,
              date_format: str | None = None, limit: int | None = None, count: bool = False,
              sums: Texts = (), by_count: bool = False, keep_order: bool = False,
              shuffle: bool = False, seed: int | None = None, join: str | None = None,
              merge: bool = False, input_codec: str | None = None, output_codec: str | None = None,
              shards: int | None = None, shard_size: int | str | None = None,
              overwrite: bool = False, fsync: bool = False,
              resume: Path | None = None, memory: int | str | None = None,
              threads: int | None = None, temp_directories: Paths = (),
              settings: Tuning | None = None) -> dict[str, int]:
    """Sorts one file or several as `spillway sort` does, and returns the counters.

    `output` is replaced atomically, and may be an input. `keys` are as -k takes them, and
    `ordering` has letters such as "nr". Most other arguments are the command's options of the same
    names. Text is ordered by its bytes unless `locale` names one. Parquet files need pyarrow.
    """
    defaults = sort_file.__kwdefaults__
    given = {name: value for name, value in locals().items()
             if name in defaults and value != defaults[name]}
    paths = encoded(inputs)
    is_parquet = paths and input_codec is None and not record_size and _native.is_parquet(paths[0])

    options = _native.FileSortOptions()
    options.settings = make_settings(memory, threads, temp_directories, settings)
    for name in ("memory", "threads", "temp_directories", "settings", "resume"):
        given.pop(name, None)
    for name in given.keys() & {"by", "keys", "comments", "per", "sums"}:
        given[name] = [given[name]] if isinstance(given[name], str) else list(given[name])
    parquet_keys = [parse_key(key, "last") for key in given.pop("by", ())] if is_parquet else []
    given["by"] = [column_text(key) for key in given.get("by", ())]
    if shard_size is not None:
        given["shard_size"] = size_bytes("shard_size", shard_size)
    checked_limit(limit)
    for name, value in given.items():
        try:
            setattr(options, name, value)
        except TypeError:
            raise ArgumentError(f"invalid {name} {value!r}") from None
    stats, texts = _native.sort_paths(options, paths, encoded(output)[0],
                                      None if resume is None else encoded(resume)[0],
                                      load_parquet() if is_parquet else None, parquet_keys)
    for text in texts:
        warnings.warn(text.decode(errors="backslashreplace"), stacklevel=2)
    return stats
