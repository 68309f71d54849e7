"""Sorts Arrow streams, files and bytes within a memory limit.

    result = spillway.sort(table, by=["day", ("price", "descending")], memory="256M")
"""

from ._batches import ArrowStream, Key, SortedStream, sort
from ._errors import ArgumentError, Error, FileError
from ._files import sort_file
from ._native import version as __version__
from ._pairs import Sorter

__all__ = ["ArgumentError", "ArrowStream", "Error", "FileError", "Key", "SortedStream", "Sorter",
           "__version__", "sort", "sort_file"]
