"""The wanted files under a path, whether it is a folder, a zip, or a zip of zips."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path, PurePosixPath

from reviewproof.util.errors import InputError
from reviewproof.util.files import MAX_FILE_BYTES, parse_text, read_bytes

MAX_ZIP_DEPTH = 2
MAX_UNPACKED_BYTES = 4 * 2**30

Wanted = Callable[[PurePosixPath], bool]
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def walk(root: Path, wanted: Wanted) -> Iterator[tuple[PurePosixPath, str]]:
    """Yield each wanted file's name and text."""
    return ((name, parse_text(data, name)) for name, data in walk_bytes(root, wanted))


def walk_bytes(root: Path, wanted: Wanted) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield each wanted file. A zip counts as a folder. Nothing is unpacked to disk.

    Hidden files and folders are passed over.
    """
    if not root.exists():
        raise InputError(f"{root}: no such file or folder")
    if root.is_file():
        yield from _walk_zip(root, PurePosixPath(root), wanted, depth=1)
        return
    for path in sorted(root.rglob("*")):
        name = PurePosixPath(path)
        if _hidden(path.relative_to(root).parts) or not path.is_file() or not wanted(name):
            continue
        if path.suffix.lower() == ".zip":
            yield from _walk_zip(path, name, wanted, depth=1)
        else:
            yield name, read_bytes(path)


def _hidden(parts: Sequence[str]) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


def _files(
    archive: zipfile.ZipFile, name: PurePosixPath
) -> Iterator[tuple[PurePosixPath, zipfile.ZipInfo]]:
    for member in archive.filelist:
        inner = member.filename.replace("\\", "/").lstrip("/")
        if not inner.endswith("/") and not _hidden(PurePosixPath(inner).parts):
            yield name / inner, member


def _walk_zip(
    source: Path | BytesIO, name: PurePosixPath, wanted: Wanted, depth: int
) -> Iterator[tuple[PurePosixPath, bytes]]:
    if depth > MAX_ZIP_DEPTH:
        raise InputError(f"{name}: zips are nested more than {MAX_ZIP_DEPTH} deep")
    place = name
    try:
        with zipfile.ZipFile(source) as archive:
            members = {path: member for path, member in _files(archive, name) if wanted(path)}
            sizes = [member.file_size for member in members.values()]
            if sum(sizes) > MAX_UNPACKED_BYTES or max(sizes, default=0) > MAX_FILE_BYTES:
                raise InputError(f"{name}: unpacks past the limit of 512 MB a file, 4 GB in all")
            for place, member in members.items():
                content = archive.read(member)
                if place.suffix.lower() == ".zip":
                    yield from _walk_zip(BytesIO(content), place, wanted, depth + 1)
                else:
                    yield place, content
    except _BROKEN as error:
        raise InputError(f"{place}: broken archive: {error}") from error
