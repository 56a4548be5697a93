"""Choose versions of Python for a commit, and find or download them."""

import logging
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from uv import find_uv_bin

from reviewproof.environments.cache import touch
from reviewproof.sandbox import Mount
from reviewproof.sandbox.programs import find_program
from reviewproof.util.files import locked

log = logging.getLogger(__name__)

OLDEST = 6  # the last pytest for 3.5 is too old to drive
MODERN = 11  # has what today's oracles use, and still has distutils and imp
_OLDEST_DOWNLOAD = 8  # uv offers none before it
_DOWNLOAD_SECONDS = 300
_DOWNLOADING = threading.Lock()


@dataclass(frozen=True)
class Interpreter:
    minor: int
    path: Path
    mounts: tuple[Mount, ...]
    note: str | None = None  # why it is not the version that was wanted


def minor_of(version: str) -> int | None:
    found = re.fullmatch(r"3\.(\d+)(\.\d+)?", version.strip())
    return int(found[1]) if found and int(found[1]) >= OLDEST else None


def usual_on(day: date) -> int:
    """The newest version that had been out for about nine months, so that packages had wheels."""
    if day < date(2020, 1, 1):
        return 7 if day >= date(2019, 4, 1) else 6
    # One comes out each October. 3.8 is taken early, because it is the first to cache bytecode
    # outside the checkout, and fixers use its additions freely.
    return max(8, day.year - 2012 - (day.month < 7))


def versions_for(day: date, allowed: SpecifierSet) -> list[int]:
    """Minor versions to try: the commit's own era, a modern one, and one in between."""
    era = usual_on(day)
    fitting = _fitting(allowed, max(era, MODERN) + 3)
    wishes = [era, max(MODERN, era - 1), 9 if era < 9 else era - 1]
    return list(dict.fromkeys(_nearest(wish, fitting) for wish in wishes))


def find_interpreter(minor: int, allowed: SpecifierSet | None, store: Path) -> Interpreter | None:
    """An installed one, else a download, else (unless `allowed` is None) the nearest installed."""
    found = _installed(store)
    if minor not in found:
        with _DOWNLOADING:  # so that a failure is met only once
            _download(minor, store)
        found = _installed(store)
    if (choice := stand_in(minor, allowed, list(found))) is None:
        return None
    minor, note = choice
    if found[minor].is_relative_to(store):
        touch(store)
    program = find_program(str(found[minor]))
    return Interpreter(minor, program.path, program.mounts, note) if program else None


def stand_in(
    wanted: int, allowed: SpecifierSet | None, found: list[int]
) -> tuple[int, str | None] | None:
    """The version to use, with a note if it is not the one that was wanted."""
    if wanted in found:
        return wanted, None
    if allowed is None or not found:
        return None
    fitting = [other for other in _fitting(allowed, max(found)) if other in found]
    minor = _nearest(wanted, fitting or found)
    return minor, f"Python 3.{minor} stands in for 3.{wanted}, which uv could not download"


def _fitting(allowed: SpecifierSet, newest: int) -> list[int]:
    every = list(range(OLDEST, newest + 1))
    return [m for m in every if f"3.{m}.0" in allowed or f"3.{m}.99" in allowed] or every


def _nearest(wish: int, minors: list[int]) -> int:
    return min(minors, key=lambda minor: (abs(minor - wish), minor))


def newest_first(folders: Iterable[Path]) -> list[Path]:
    """Interpreters' bin folders, by the version in their parents' names. Variants come last."""
    return sorted(folders, key=lambda f: ("+" not in f.parent.name, _version(f)), reverse=True)


def _version(folder: Path) -> Version:
    found = re.search(r"3\.\d+(\.\d+)?((a|b|rc)\d+)?", folder.parent.name)
    return Version(found[0] if found else "0")


def can_download(minor: int) -> bool:
    return minor >= _OLDEST_DOWNLOAD and os.environ.get("UV_PYTHON_DOWNLOADS") != "never"


def _installed(store: Path) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for folder in sorted(_folders(store), key=lambda folder: _version(folder).is_prerelease):
        for path in sorted(folder.glob("python3.*")):
            if (minor := minor_of(path.name.removeprefix("python"))) and os.access(path, os.X_OK):
                found.setdefault(minor, path.resolve())
    return found


def _folders(store: Path) -> Iterator[Path]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for managed in (store, Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python")):
        yield from newest_first(managed.glob("cpython-3.*/bin"))
    yield from newest_first(pyenv.glob("versions/3.*[0-9]/bin"))
    yield Path(sys.base_prefix, "bin")
    # A shim works only with its manager's files in the home folder.
    yield from (Path(p) for p in os.get_exec_path() if p and Path(p).name != "shims")


@cache
def _download(minor: int, store: Path) -> None:
    """Download a Python with uv, which checks its hash and runs no repository's code."""
    if not can_download(minor):
        return
    argv = [find_uv_bin(), "python", "install", "--no-bin", "--no-config", f"3.{minor}"]
    try:
        with locked(store.with_name(f"{store.name}.lock")):
            log.info("downloading Python 3.%d", minor)
            argv += ["--install-dir", str(store)]
            subprocess.run(argv, capture_output=True, check=True, timeout=_DOWNLOAD_SECONDS)
    except subprocess.SubprocessError:
        log.warning("uv could not download Python 3.%d; an installed one may stand in", minor)
