"""The exceptions. Their codes are those of spillway::ErrorCode, in its order."""

CODES = ("invalid_argument", "bad_input", "corrupt", "limit", "no_space", "no_memory", "io",
         "user_code", "cancelled")


class Error(Exception):
    """A sort failed. `code` names the kind of failure, such as "bad_input" or "no_space"."""

    code = "bad_input"


class ArgumentError(Error, ValueError):
    """An argument or a call makes no sense."""

    code = "invalid_argument"


class FileError(Error, OSError):
    """A file could not be used. It has `errno` and `filename`, as far as they are known."""

    code = "io"

    def __str__(self) -> str:
        return str(self.args[0])


def from_native(code_number: int, message: str, errno: int, path: str) -> BaseException:
    code = CODES[code_number]
    # Ctrl-C in a generator that feeds a stream reaches the sort only as the text of a failure.
    if errno != 0 and code == "bad_input" and "KeyboardInterrupt" in message:
        return KeyboardInterrupt()
    if code in ("io", "no_space"):
        failure = FileError(message)
        failure.code, failure.errno, failure.filename = code, errno, path or None
        return failure
    error = ArgumentError(message) if code == "invalid_argument" else Error(message)
    error.code = code
    return error
