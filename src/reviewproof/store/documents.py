"""One record in one JSON file."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from reviewproof.store.damage import damage_report
from reviewproof.store.screening import screened
from reviewproof.util.errors import InputError
from reviewproof.util.files import parse_json, read_text, validate, write_atomic

M = TypeVar("M", bound=BaseModel)


def parse(text: str, path: Path) -> Any:
    """Parse a stored file. If it is damaged, the error names every other damaged file too."""
    try:
        return parse_json(text, path)
    except InputError as error:
        raise InputError(damage_report(path) or str(error)) from error


def load(path: Path, model: type[M]) -> M:
    return validate(model, parse(read_text(path), path), path)


def load_if_there(path: Path, model: type[M]) -> M | None:
    return load(path, model) if path.exists() else None


def save(path: Path, record: BaseModel) -> None:
    """Write the record with its keys blanked."""
    write_atomic(path, dumps(screened(record.model_dump(mode="json", exclude_none=True))))


def dumps(data: object) -> str:
    return to_json(data, indent=1).decode() + "\n"
