"""Limits the memory of a command, page cache included, with a control group below our own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import RaceError


def _own_group() -> tuple[Path, str]:
    """Its directory, and the file that holds a limit."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    if "memory" in groups:
        root = Path("/sys/fs/cgroup/memory")
        own = root / groups["memory"].lstrip("/")
        return own if own.exists() else root, "memory.limit_in_bytes"
    # In version 2 a group that has processes cannot share out memory, so ours is a sibling.
    return (Path("/sys/fs/cgroup") / groups[""].lstrip("/")).parent, "memory.max"


@contextmanager
def memory_limit(mebibytes: int | None) -> Iterator[list[str]]:
    """Yields the words to put before a command."""
    if mebibytes is None:
        yield []
        return
    parent, limit_file = _own_group()
    group = parent / f"spillway-bench-{os.getpid()}"
    try:
        group.mkdir()
    except OSError as error:
        raise RaceError(f"this race needs a control group, so run it as root: {error}") from error
    try:
        (group / limit_file).write_text(str(mebibytes << 20))
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        group.rmdir()
