"""Remove what a killed run left behind, and nothing that a live one is using."""

import time
from contextlib import suppress
from pathlib import Path

from reviewproof.util.files import PARTIAL, remove_abandoned, remove_abandoned_temporaries, try_lock

_STAGING_PLACES = ("checkouts/*/*", "clones")
_WRITING_SECONDS = 60  # no file takes longer to write


def tidy_cache(cache: Path) -> None:
    remove_abandoned_temporaries()
    remove_abandoned(cache / "work")
    for pattern in _STAGING_PLACES:
        for folder in cache.glob(pattern):
            remove_abandoned(folder, PARTIAL)


def tidy_benchmark(folder: Path) -> None:
    for lock in folder.glob(".locks/*"):
        with try_lock(lock):
            pass
    for part in ("cases", "entrants", "results"):
        for unfinished in (folder / part).rglob(".*.tmp"):
            with suppress(FileNotFoundError):
                if time.time() - unfinished.stat().st_mtime > _WRITING_SECONDS:
                    unfinished.unlink()
