"""What may be stored: no key, nothing of unlimited size, and what is graded never altered."""

import re
from collections.abc import Callable
from typing import Any

from reviewproof.records import Failure, Fix
from reviewproof.util import secrets
from reviewproof.util.text import start_and_end

MAX_LOG_CHARACTERS = 1_000_000
MAX_PATCH_CHARACTERS = 32 * 2**20
_MAX_OUTPUT_CHARACTERS = 100_000
# Code, and the names by which records refer to each other.
_UNALTERED = {"patch", "reference_patch", "code", "id", "oracle", "comment", "name", "file"}
_UNALTERED |= {"kind", "fault", "state", "outcome"}  # our own words
_DIAGNOSTIC = {"failure", "fault", "notes", "output"}

InCode = Callable[[str], bool]  # whether a text stands in the reviewed code


def screened_log(text: str) -> str:
    return start_and_end(secrets.redact(text), MAX_LOG_CHARACTERS)


def screened(data: Any, in_code: InCode | None = None, *, diagnostic: bool = False) -> Any:
    """Return JSON data with keys blanked, except those that are text of the reviewed code."""
    if isinstance(data, dict):
        return {
            key: value
            if key in _UNALTERED and isinstance(value, str)
            else screened(value, in_code, diagnostic=diagnostic or key in _DIAGNOSTIC)
            for key, value in data.items()
        }
    if isinstance(data, list):
        return [screened(item, in_code, diagnostic=diagnostic) for item in data]
    if not isinstance(data, str):
        return data
    if diagnostic:
        return start_and_end(secrets.redact(data), _MAX_OUTPUT_CHARACTERS)
    return secrets.blank(data, _leaked(data, in_code))


def screened_fix(fix: Fix, in_code: InCode | None) -> Fix:
    """Return the fix whole, or a fault of the fixer in its place if it can't be stored."""
    if len(fix.patch) > MAX_PATCH_CHARACTERS:
        kind, largest = "too-large", max(_files(fix.patch), key=len)
        limit = MAX_PATCH_CHARACTERS // 2**20
        problem = f"is over the limit of {limit} MB; stop the fixer from writing {_name(largest)}"
    elif keys := _leaked(fix.patch, in_code):
        kind, file = "adds-key", next((f for f in _files(fix.patch) if keys[0] in f), "")
        problem = f"writes a key into {_name(file)}, so it is not stored"
    else:
        return fix
    failure = Failure(kind=kind, fault="fixer", message=f"the fix {problem}")
    return fix.model_copy(update={"patch": "", "failure": failure})


def _leaked(text: str, in_code: InCode | None) -> list[str]:
    return [key for key in secrets.keys_in(text) if not (in_code and in_code(key))]


def _files(patch: str) -> list[str]:
    return re.split(r"(?m)^(?=diff --git )", patch)


def _name(part: str) -> str:
    named = re.match(r'diff --git .* "?b/(.*?)"?$', part, re.M)
    return named[1] if named else "a file"
