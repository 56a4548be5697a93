"""One record in one JSON file."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from reviewproof.util import secrets
from reviewproof.util.files import read_json, validate, write_atomic

M = TypeVar("M", bound=BaseModel)


def load(path: Path, model: type[M]) -> M:
    return validate(model, read_json(path), path)


def load_if_there(path: Path, model: type[M]) -> M | None:
    return load(path, model) if path.exists() else None


def save(path: Path, record: BaseModel, exclude: set[str] | None = None) -> None:
    write_atomic(path, as_text(record, exclude))


def as_text(record: BaseModel, exclude: set[str] | None = None) -> str:
    text = record.model_dump_json(indent=1, exclude_none=True, exclude=exclude)
    return secrets.redact(text) + "\n"
