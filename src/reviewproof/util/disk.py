"""Tell a full disk from a failure of the work.

A program that can't write crashes, or leaves no report, and that looks like its own fault. So
nothing is believed that ran while the disk was nearly full.
"""

import errno
import os
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewproof.util.errors import Stopped

MIN_FREE_BYTES = 64 * 2**20
MIN_FREE_FILES = 1000
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_seen_full: dict[Path, float] = {}


def is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _FULL


def no_room(problem: object) -> Stopped:
    return Stopped(
        f"out of disk space ({problem}); make room, for instance with `reviewproof cache prune`, "
        "and run the same command again to go on"
    )


def check_room(folder: Path) -> None:
    """Raises Stopped if `folder` has too little room."""
    if problem := _shortage(folder):
        _seen_full[folder] = time.monotonic()
        raise no_room(problem)


@contextmanager
def needing_room(folder: Path) -> Iterator[None]:
    """Raises Stopped, in place of the block's result or error, if room ran out meanwhile.

    The thread that filled the disk may have cleaned up by now, so its sighting counts too.
    """
    started = time.monotonic()
    check_room(folder)
    try:
        yield
    finally:
        check_room(folder)
        if _seen_full.get(folder, 0) > started:
            raise no_room(f"{folder} was full a moment ago")


def _shortage(folder: Path) -> str | None:
    disk = os.statvfs(folder)
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < MIN_FREE_BYTES:
        return f"{folder} has less than {MIN_FREE_BYTES // 2**20} MB free"
    if disk.f_files and disk.f_favail < MIN_FREE_FILES:
        return f"{folder} has room for fewer than {MIN_FREE_FILES} more files"
    if 0 <= (limit := resource.getrlimit(resource.RLIMIT_FSIZE)[0]) < MIN_FREE_BYTES:
        return f"`ulimit -f` caps files at {limit} bytes"
    try:  # a quota shows only when it is hit
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(4096))
    except OSError as error:
        if not is_full(error):
            raise
        return f"{folder}: {error.strerror}"
    return None
