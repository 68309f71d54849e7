"""Parquet files, which pyarrow reads and writes."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

from ._batches import Key, parse_key, sort
from ._errors import ArgumentError, Error, FileError

BATCH_ROWS = 16384
ROW_GROUP_BYTES = 32 << 20  # Before encoding. A row group waits in memory until it is whole.
SORT_ARGUMENTS = {"limit", "memory", "threads", "temp_directories", "settings"}


def is_parquet(path: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK) or os.path.getsize(path) < 12:
        return False
    with open(path, "rb") as file:
        head = file.read(5)
        file.seek(-4, os.SEEK_END)
        # A file that was cut short still starts with the header of a page.
        return head == b"PAR1\x15" or head[:4] == file.read(4) == b"PAR1"


def parquet_key(key: Key) -> Key:
    """Takes the command's spelling of a direction too."""
    if isinstance(key, str) and key.endswith((":asc", ":desc")):
        column, _, direction = key.rpartition(":")
        return column, "descending" if direction == "desc" else "ascending"
    return key


def sort_files(paths: Sequence[bytes], output: bytes, given: dict[str, Any]) -> dict[str, int]:
    if refused := given.keys() - SORT_ARGUMENTS - {"by", "unique", "output_codec", "fsync"}:
        raise ArgumentError(f"{min(refused)} does not apply to Parquet")
    if "by" not in given:
        raise ArgumentError("a Parquet file needs its keys to be named in by")
    if os.path.exists(output) and not os.path.isfile(output):
        raise ArgumentError(f"{os.fsdecode(output)!r} is not a regular file, which Parquet needs")
    try:
        import pyarrow
    except ImportError:
        raise Error("sorting Parquet needs pyarrow; run pip install pyarrow") from None
    try:
        return sort_with_pyarrow(paths, output, given)
    except Error:
        raise
    except (OSError, pyarrow.ArrowException) as cause:
        message = f"cannot sort {os.fsdecode(paths[0])!r} into {os.fsdecode(output)!r}: {cause}"
        if not isinstance(cause, OSError) or cause.errno is None:
            raise Error(message) from cause
        failure = FileError(message)
        failure.errno, failure.filename = cause.errno, cause.filename
        raise failure from cause


def sort_with_pyarrow(paths: Sequence[bytes], output: bytes,
                      given: dict[str, Any]) -> dict[str, int]:
    import pyarrow
    from pyarrow import parquet

    def opened(path: bytes) -> Any:
        return parquet.ParquetFile(os.fsdecode(path), buffer_size=1 << 16, pre_buffer=False,
                                   page_checksum_verification=True)

    first = opened(paths[0])
    schema = first.schema_arrow
    codec, _, level = (given.get("output_codec") or codec_of(first.metadata)).partition(":")
    if not level.isdigit() and level:
        raise ArgumentError(f"invalid output_codec {given['output_codec']!r}; it looks like zstd:9")
    compression = {"compression": codec, "compression_level": int(level) if level else None}
    rehearsal = pyarrow.BufferOutputStream()
    parquet.write_table(schema.empty_table(), rehearsal, **compression)
    check_types_are_kept(first.schema, parquet.ParquetFile(rehearsal.getvalue()).schema)

    def batches() -> Iterator[Any]:
        for path in paths:
            with opened(path) as file:
                for group in range(file.num_row_groups):
                    yield from file.iter_batches(BATCH_ROWS, [group])

    for path in paths[1:]:
        if opened(path).schema_arrow != schema:
            raise Error(f"{os.fsdecode(path)!r} has another schema than {os.fsdecode(paths[0])!r}")
    listed = [given["by"]] if isinstance(given["by"], str) else given["by"]
    by = [parquet_key(key) for key in listed]
    target = os.path.realpath(output)
    with (tempfile.TemporaryDirectory(prefix=b"spillway-", dir=os.path.dirname(target)) as folder,
          sort(pyarrow.RecordBatchReader.from_batches(schema, batches()), by,
               distinct=given.get("unique", False),
               **{name: given[name] for name in given.keys() & SORT_ARGUMENTS}) as result):
        draft = os.path.join(folder, b"draft")
        with open(draft, "wb") as file:
            with parquet.ParquetWriter(file, schema, **compression,
                                       sorting_columns=sorting_columns(schema, by)) as writer:
                for group in row_groups(pyarrow.RecordBatchReader.from_stream(result)):
                    writer.write_table(pyarrow.Table.from_batches(group))
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            shutil.copymode(target, draft)
        os.replace(draft, target)
        return result.stats()


def meaning_of(column: Any) -> str:
    """The column's Parquet type, without what writers may spell in several ways."""
    logical = re.sub(r", is_from_converted_type.*", ")", str(column.logical_type))
    is_plain = logical in ("None", "Int(bitWidth=32, isSigned=true)",
                           "Int(bitWidth=64, isSigned=true)")
    return str(column.physical_type) if is_plain else logical


def check_types_are_kept(source: Any, written: Any) -> None:
    changed = [f"{meaning_of(old)} column {old.path!r}" for old, new in zip(source, written)
               if meaning_of(old) != meaning_of(new)]
    if str(source).count("(Variant") != str(written).count("(Variant"):
        changed.append("Variant column")
    if changed:
        raise Error(f"pyarrow would change the type of the {changed[0]}; "
                    "sort this file with the spillway command")


def codec_of(metadata: Any) -> str:
    codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
    return {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec)


def sorting_columns(schema: Any, by: Sequence[Key]) -> list[Any]:
    from pyarrow.parquet import SortingColumn
    columns = []
    for column, descending, nulls_first in (parse_key(key, "last") for key in by):
        leaf = SortingColumn.from_ordering(schema, [schema.field(column).name])[0].column_index
        columns.append(SortingColumn(leaf, descending, nulls_first))
    return columns


def row_groups(batches: Iterator[Any]) -> Iterator[list[Any]]:
    group, size_bytes = [], 0
    for batch in batches:
        group.append(batch)
        size_bytes += batch.nbytes
        if size_bytes >= ROW_GROUP_BYTES:
            yield group
            group, size_bytes = [], 0
    if group:
        yield group
