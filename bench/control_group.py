"""Limits a command's memory or its disk, with a control group below our own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import RaceError


@contextmanager
def _group(controller: str, version_1: dict[str, str],
           version_2: dict[str, str]) -> Iterator[list[str]]:
    """Writes the files of whichever version has the controller, and yields the words to put before
    a command."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    if controller in groups:
        root = Path("/sys/fs/cgroup") / controller
        own = root / groups[controller].lstrip("/")
        parent, limits = own if own.exists() else root, version_1
    else:  # A group that has processes cannot share anything out, so ours is a sibling.
        parent, limits = (Path("/sys/fs/cgroup") / groups[""].lstrip("/")).parent, version_2
    group = parent / f"spillway-bench-{os.getpid()}"
    try:
        group.mkdir()
    except OSError as error:
        raise RaceError(f"this race needs a control group, so run it as root: {error}") from error
    try:
        for name, limit in limits.items():
            (group / name).write_text(limit)
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        group.rmdir()


@contextmanager
def memory_limit(mebibytes: int | None) -> Iterator[list[str]]:
    """The page cache counts towards it."""
    if mebibytes is None:
        yield []
        return
    size = str(mebibytes << 20)
    with _group("memory", {"memory.limit_in_bytes": size}, {"memory.max": size}) as words:
        yield words


@contextmanager
def throttled_disk(directory: Path, bytes_per_second: int, iops: int) -> Iterator[list[str]]:
    """The directory must lie on a whole device, and not on a partition."""
    number = directory.stat().st_dev
    device = f"{os.major(number)}:{os.minor(number)}"
    version_1 = {f"blkio.throttle.{way}_{unit}_device": f"{device} {limit}"
                 for way in ("read", "write")
                 for unit, limit in (("bps", bytes_per_second), ("iops", iops))}
    version_2 = {"io.max": f"{device} rbps={bytes_per_second} wbps={bytes_per_second} "
                           f"riops={iops} wiops={iops}"}
    with _group("blkio", version_1, version_2) as words:
        yield words
