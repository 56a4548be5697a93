"""Reading users' files with errors that name the place, and writing ours atomically."""

import errno
import fcntl
import json
import os
import re
import shutil
import tempfile
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reviewproof.util.errors import InputError
from reviewproof.util.interruption import pause
from reviewproof.util.text import decode, with_newlines

MAX_FILE_BYTES = 512 * 2**20
PARTIAL = ".partial-"
_TEMPORARY = "reviewproof-"
# For sockets, whose paths may have only 107 bytes. TMPDIR can be longer than that.
SHORT_TEMPORARY_PLACE = Path("/tmp")
_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 0.002, 0.03

V = TypeVar("V")
M = TypeVar("M", bound=BaseModel)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Return the file's text, with every line end turned into a newline."""
    return parse_text(read_bytes(path, limit), path)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit / 2**20:g} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def parse_text(data: bytes, source: object) -> str:
    try:
        return with_newlines(decode(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}:{line}: not UTF-8 text; save it as UTF-8") from error


def parse_json(text: str, source: object, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{source}:{line}: not valid JSON: {json_problem(error)}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source}:{first_line}: JSON nested too deeply or too long") from error


def json_problem(error: json.JSONDecodeError) -> str:
    """The parser's message, or the cause behind it where that is a common one."""
    before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos : error.pos + 3]
    is_named = "trailing comma" in error.msg  # from Python 3.13, which points at the comma
    if is_named or (before == "," and after.startswith(("]", "}"))):
        return "a comma stands before a closing bracket"
    if after.startswith(("//", "/*", "#", "```")):
        return "JSON can hold neither comments nor a code fence"
    return error.msg


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def json_rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each row, with its place, of JSONL or of the same rows saved as one JSON document."""
    text = read_text(path)
    first = text.lstrip()[:100].partition("\n")[0].strip()
    if first.startswith("[") or first == "{":
        data = parse_json(text, path)
        rows = enumerate(data if isinstance(data, list) else [data], 1)
        yield from ((f"{path}: row {number}", row) for number, row in rows)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", parse_json(line.removeprefix("\ufeff"), path, number)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, limit=2**20))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error


def underscored(table: Mapping[str, V]) -> dict[str, V]:
    """Return a config table with `max-findings` spelled as `max_findings`."""
    return {key.replace("-", "_"): value for key, value in table.items()}


def validate(model: type[M], data: object, source: object) -> M:
    """Build `model` from `data`, or say in one line which field of `source` is wrong."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"])
        problem = "unknown key" if first["type"] == "extra_forbidden" else first["msg"]
        problem = problem.removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [str(source), field, problem]))) from error


def write_atomic(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Readers see the old file or the whole new one, whenever the process dies.

    Unless it is `durable`, a power cut may still lose the file or leave it blank.
    """
    added = list(takewhile(lambda folder: not folder.exists(), path.parents))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
        if durable:
            _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    for entry in [path, *added] if durable else added:  # a new folder may get durable files later
        _sync(entry.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems can't
            raise
    finally:
        os.close(descriptor)


def remove_tree(path: Path) -> None:
    """Delete a folder, including the unreadable folders that overlays and tests leave in it."""
    shutil.rmtree(path, ignore_errors=True)
    if path.exists() and not path.is_symlink():
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                with suppress(PermissionError):  # a container engine's, which its sandbox removes
                    if not folder.is_symlink():
                        folder.chmod(0o700)
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Whether the lock was free, and so is ours for the block. Any thread may end the block."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not `filelock`: a trial takes ten locks, and with it they are a third of our own CPU time.
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    ours = False
    try:
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file since we opened it.
            ours = os.path.samestat(os.fstat(descriptor), path.lstat())
        yield ours
    finally:
        if ours:
            path.unlink(missing_ok=True)
        os.close(descriptor)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes. The lock dies with its holder."""
    delay = _FIRST_POLL_SECONDS
    while True:
        with try_lock(path) as ours:
            if ours:
                yield
                return
        pause(delay)
        delay = min(delay * 1.3, _LAST_POLL_SECONDS)


@contextmanager
def owned_folder(parent: Path, prefix: str = "") -> Iterator[Path]:
    """A temporary folder with a lock beside it, so that one left by a killed run can be told."""
    folder = parent / f"{prefix}{uuid.uuid4().hex}"
    with locked(_lock_of(folder)):
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            remove_tree(folder)


def temporary_folder(parent: Path | None = None) -> AbstractContextManager[Path]:
    """An empty private folder for the block. If we are killed, the next run removes it."""
    return owned_folder(parent or Path(tempfile.gettempdir()), _TEMPORARY)


def remove_abandoned_temporaries() -> None:
    for parent in {Path(tempfile.gettempdir()), SHORT_TEMPORARY_PLACE}:
        remove_abandoned(parent, _TEMPORARY)


def is_abandoned(folder: Path) -> bool:
    """Whether the owner of an `owned_folder` is gone."""
    if not folder.exists():
        return True
    with try_lock(_lock_of(folder)) as free:
        return free


def remove_abandoned(parent: Path, prefix: str = "") -> None:
    """`parent` may be shared, as /tmp is. What belongs to another user is left alone."""
    for name in {path.name.removesuffix(".lock") for path in parent.glob(f"{prefix}*")}:
        folder = parent / name
        if re.fullmatch("[0-9a-f]{32}", name.removeprefix(prefix)) and _is_ours(folder):
            with try_lock(_lock_of(folder)) as free:
                if free:
                    remove_tree(folder)


def _is_ours(folder: Path) -> bool:
    for path in (folder, _lock_of(folder)):
        with suppress(FileNotFoundError):
            if path.lstat().st_uid != os.getuid():
                return False
    return True


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `path` only if the block ends well."""
    remove_abandoned(path.parent, PARTIAL)
    with owned_folder(path.parent, PARTIAL) as holder:
        (staged := holder / "new").mkdir()
        yield staged
        staged.replace(path)
        _sync(path.parent)
