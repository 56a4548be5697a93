"""Folders that are built once, under a key of their inputs."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from reviewproof.records import Record
from reviewproof.util.files import locked, read_json, remove_tree, validate, write_atomic

R = TypeVar("R", bound=Record)

_RECORD = "built.json"
_RETRY_FAILURE_SECONDS = 24 * 3600


class Built(Record):
    """How an install ended. A failure is remembered for a day."""

    finished_at: float
    packages: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    failure: str | None = None
    log: str = ""

    def is_worth_retrying(self) -> bool:
        return bool(self.failure) and time.time() - self.finished_at > _RETRY_FAILURE_SECONDS


def build_once(
    folder: Path,
    model: type[R],
    build: Callable[[Path], R],
    redo: Callable[[R], bool] = lambda _: False,
) -> R:
    """What `build(folder)` returned, now or in any earlier process.

    The build happens in place, because environments can't be moved. Its record is written last, so
    a folder without one is started again. Keep sandboxes' writable mounts to folders inside it.
    """
    record = folder / _RECORD

    def stored() -> R | None:
        value = validate(model, read_json(record), record) if record.exists() else None
        return None if value is None or redo(value) else value

    if (value := stored()) is None:
        with locked(folder.with_name(f"{folder.name}.lock")):
            if (value := stored()) is None:
                remove_tree(folder)
                folder.mkdir(parents=True)
                try:
                    value = build(folder)
                    write_atomic(record, value.model_dump_json(indent=1))
                except BaseException:
                    remove_tree(folder)
                    raise
    touch(folder)
    return value


def touch(folder: Path) -> Path:
    """Make the folder if need be, and mark it as used: the cache is pruned by last use."""
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    return folder
