"""`cache size` and `cache prune`."""

import fcntl
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from reviewproof.engine.config import Config
from reviewproof.records import Record
from reviewproof.util.errors import SetupError
from reviewproof.util.files import remove_tree

# What can be made again, as patterns of folders that are removed whole.
_PARTS = {
    "environments": ("environments/*",),
    "checkouts": ("checkouts/*/[0-9a-f]*", "checkouts/*/packs*/*"),
    "work": ("work/*", "removed/*"),
}


class CacheSize(Record):
    """What the cache holds, in bytes on disk."""

    path: Path
    parts: dict[str, int]
    total: int
    removed: int = 0


@dataclass(frozen=True)
class _Entry:
    part: str
    path: Path
    size: int

    @property
    def order(self) -> tuple[int, float]:
        """Leftovers go first, and interpreters after every environment that could need them."""
        rank = -1 if self.part == "work" else int(self.path.name == "interpreters")
        return rank, self.path.stat().st_mtime


def hold_cache(cache: Path, *, alone: bool = False) -> BinaryIO:
    """Keep `prune` from removing anything for as long as the returned file is open."""
    cache.mkdir(parents=True, exist_ok=True)
    file = (cache / "in-use.lock").open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
    except BlockingIOError:
        file.close()
        raise SetupError(f"another reviewproof is using {cache}; prune once it ends") from None
    return file


def cache_size(config: Config | None = None) -> CacheSize:
    """Measure what the cache holds.

    Args:
        config: Names the cache.

    Example:
        >>> cache_size(Config.load())
    """
    cache = (config or Config()).cache
    return _summary(cache, _entries(cache))


def prune_cache(config: Config | None = None, *, clones: bool = False) -> CacheSize:
    """Remove what was used least recently, until the cache is within its size.

    Args:
        config: `cache` and `cache_gb`.
        clones: Remove clones too. One may hold a commit that its forge no longer serves.

    Example:
        >>> prune_cache(Config(cache_gb=10))
    """
    config = config or Config()
    with hold_cache(config.cache, alone=True):
        entries = sorted(_entries(config.cache), key=lambda entry: entry.order)
        excess = sum(entry.size for entry in entries) - config.cache_gb * 2**30
        kept, removed = [], 0
        for entry in entries:
            if entry.part == "work" or (removed < excess and (clones or entry.part != "clones")):
                _remove(entry.path, config.cache / "removed")
                removed += entry.size
            else:
                kept.append(entry)
    return _summary(config.cache, kept, removed)


def _entries(cache: Path) -> list[_Entry]:
    return [
        _Entry(part, path, _bytes_in(path))
        for part, patterns in {**_PARTS, "clones": ("clones/*",)}.items()
        for pattern in patterns
        for path in cache.glob(pattern)
        if path.is_dir() and not path.is_symlink()
    ]


def _bytes_in(folder: Path) -> int:
    """Measure a folder. A file's size is shared out among its hard links."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                status = os.lstat(f"{parent}/{name}")
            except FileNotFoundError:  # a run is going
                continue
            total += status.st_blocks * 512 // max(status.st_nlink, 1)
    return total


def _remove(path: Path, trash: Path) -> None:
    """Move, then delete, so that an interruption leaves nothing half-deleted in place."""
    trash.mkdir(exist_ok=True)
    holder = Path(tempfile.mkdtemp(dir=trash))
    path.rename(holder / "old")
    path.with_name(f"{path.name}.lock").unlink(missing_ok=True)
    remove_tree(holder)


def _summary(cache: Path, entries: list[_Entry], removed: int = 0) -> CacheSize:
    parts = {p: sum(e.size for e in entries if e.part == p) for p in (*_PARTS, "clones")}
    return CacheSize(path=cache, parts=parts, total=sum(parts.values()), removed=removed)
