"""Sorts Arrow streams, files and bytes within a memory limit.

    result = spillway.sort(table, by=["day", "price:desc"], memory="256M")
"""

from ._batches import Key, SortedStream, sort
from ._errors import ArgumentError, Error, FileError
from ._files import sort_file
from ._native import version as __version__
from ._pairs import Sorter
from ._sources import ArrowStream

__all__ = ["ArgumentError", "ArrowStream", "Error", "FileError", "Key", "SortedStream", "Sorter",
           "__version__", "sort", "sort_file"]
