"""Sorts words through the C API. Usage: sort_words.py LIBSPILLWAY_SORT.SO WORD..."""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_void_p

END = 1


class Record(ctypes.Structure):
    _fields_ = [("key", c_void_p), ("key_size", c_size_t), ("value", c_void_p),
                ("value_size", c_size_t), ("partition", c_uint32)]


library = ctypes.CDLL(sys.argv[1])
library.spillway_error_message.restype = c_char_p


def call(name: str, *arguments: object) -> int:
    error = c_void_p()
    status: int = getattr(library, "spillway_" + name)(*arguments, byref(error))
    if status < 0:
        message = library.spillway_error_message(error).decode(errors="replace")
        library.spillway_error_free(error)
        raise RuntimeError(message)
    return status


sorter = c_void_p()
call("sorter_new", None, byref(sorter))
words = [os.fsencode(word) for word in sys.argv[2:]]
batch = (Record * len(words))(*(Record(ctypes.cast(c_char_p(word), c_void_p), len(word))
                                for word in words))
call("sorter_add", sorter, batch, c_size_t(len(batch)))
call("sorter_finish", sorter)
record = Record()
while call("sorter_next", sorter, byref(record)) != END:
    print(os.fsdecode(ctypes.string_at(record.key, record.key_size)))
library.spillway_sorter_free(sorter)
