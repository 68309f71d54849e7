"""What sort() takes its rows from."""

import copy
import sys
from collections.abc import Iterable
from typing import Any, Protocol


class ArrowStream(Protocol):
    """A table or a stream of pyarrow, Polars, DuckDB, pandas or any other library with Arrow."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class ArrowArray(Protocol):
    """One record batch, or one array."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...


class Scannable(Protocol):
    """A Dataset or a Scanner of pyarrow."""

    def to_batches(self) -> Iterable[ArrowArray]: ...


Source = ArrowStream | ArrowArray | Scannable | Iterable[ArrowStream | ArrowArray]
# Capsules, and whether the dictionaries in them are enums.
Part = tuple[object, bool]


def export(item: object) -> Part:
    # DuckDB exports its enums, and nothing else, as dictionaries, but does not call them ordered.
    has_enums = type(item).__module__.split(".")[0] in ("duckdb", "_duckdb")
    if hasattr(item, "__arrow_c_stream__"):
        return item.__arrow_c_stream__(), has_enums
    if hasattr(item, "__arrow_c_array__"):
        return item.__arrow_c_array__(), has_enums
    raise TypeError(f"cannot sort an iterable of {type(item).__name__}, which has neither "
                    "__arrow_c_array__ nor __arrow_c_stream__; it must yield batches or tables")


def has_keys(parquet_options: Any) -> bool:
    """Whether they decrypt the files."""
    try:
        return any(getattr(parquet_options, name, None)
                   for name in ("parquet_decryption_config", "decryption_properties"))
    except NotImplementedError:  # This pyarrow was built without encryption.
        return False


def frugal_scanner(dataset: Any) -> Any:
    """With threads, pyarrow reads on however far the consumer lags, whatever its readahead is. With
    pre_buffer, it holds all of a Parquet file."""
    options = None
    if getattr(getattr(dataset, "format", None), "default_extname", None) == "parquet":
        own = dataset.format.default_fragment_scan_options
        if not has_keys(own):  # A copy would lose them.
            options = copy.copy(own)
            options.pre_buffer = False
    return dataset.scanner(use_threads=False, batch_readahead=1, fragment_readahead=1,
                           fragment_scan_options=options)


def parts_of(data: object) -> Iterable[Part]:
    """An iterable's items are asked for one at a time, and none is kept."""
    # If nobody has imported it, then `data` is none of its objects.
    if datasets := sys.modules.get("pyarrow.dataset"):
        if isinstance(data, datasets.Dataset):
            return [export(frugal_scanner(data).to_reader())]
        if isinstance(data, datasets.Scanner):
            return [export(data.to_reader())]
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return [export(data)]
    if isinstance(data, Iterable) and not isinstance(data, (str, bytes)):
        return map(export, data)
    raise TypeError(f"cannot sort a {type(data).__name__}; pass a table, a data frame, a dataset "
                    "or an iterable of batches, or give paths to sort_file()")
