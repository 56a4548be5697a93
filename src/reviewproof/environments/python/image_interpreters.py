"""The versions of Python that a container can run: the image's own, and uv's downloads."""

import logging
from pathlib import Path

from packaging.specifiers import SpecifierSet

from reviewproof.environments.base import BuildRequest
from reviewproof.environments.building import open_build
from reviewproof.environments.cache import build_once, touch
from reviewproof.environments.python.interpreters import (
    Interpreter,
    can_download,
    minor_of,
    newest_first,
    stand_in,
)
from reviewproof.records import Record, digest
from reviewproof.sandbox import Command, Mount
from reviewproof.util.files import locked

log = logging.getLogger(__name__)

_LIST = """
command -v uv >/dev/null && echo uv
IFS=:
for folder in $PATH; do
    for path in "$folder"/python3.*; do [ ! -x "$path" ] || readlink -f "$path"; done
done
"""
_tried: set[tuple[Path, int]] = set()  # downloads, which are tried once in each run


class _Programs(Record):
    has_uv: bool
    pythons: dict[int, Path]


def has_uv(request: BuildRequest) -> bool:
    return _programs(request).has_uv


def find_in_image(
    minor: int, allowed: SpecifierSet | None, request: BuildRequest
) -> Interpreter | None:
    """As `find_interpreter`. Downloads are kept for each image, since they depend on its libc."""
    store = request.cache / f"interpreters-{digest(request.sandbox.identity)}"
    own = _programs(request).pythons
    with locked(store.with_name(f"{store.name}.lock")):
        if minor not in own | _downloaded(store) and (store, minor) not in _tried:
            _download(minor, request, store)
            _tried.add((store, minor))
        found = _downloaded(store) | own
    if (choice := stand_in(minor, allowed, list(found))) is None:
        return None
    minor, note = choice
    return Interpreter(minor, found[minor], () if minor in own else (Mount(touch(store)),), note)


def _by_minor(paths: list[Path]) -> dict[int, Path]:
    minors = ((minor_of(path.name.removeprefix("python")), path) for path in reversed(paths))
    return {minor: path for minor, path in minors if minor}


def _downloaded(store: Path) -> dict[int, Path]:
    folders = newest_first(store.glob("cpython-3.*.*/bin"))
    return _by_minor([path for folder in folders for path in folder.glob("python3.*")])


def _programs(request: BuildRequest) -> _Programs:
    def look(empty: Path) -> _Programs:
        with request.sandbox.open([empty], "discard") as session:
            lines = session.run(Command(["sh", "-c", _LIST])).stdout.splitlines()
        return _Programs(has_uv="uv" in lines, pythons=_by_minor(list(map(Path, lines))))

    folder = request.cache / f"programs-{digest(request.sandbox.identity)}"
    return build_once(folder, _Programs, look)


def _download(minor: int, request: BuildRequest, store: Path) -> None:
    if not can_download(minor):
        return
    log.info("downloading Python 3.%d", minor)
    mounts = [Mount(touch(store), writable=True)]
    with open_build(request, [touch(store / "empty")], mounts, ["UV_PYTHON_INSTALL_MIRROR"]) as b:
        argv = ["uv", "python", "install", "--no-bin", "--no-config", f"--install-dir={store}"]
        if not b.run(*argv, f"3.{minor}").ok:
            log.warning("uv could not download Python 3.%d", minor)
