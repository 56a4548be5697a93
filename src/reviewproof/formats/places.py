"""Paths and line numbers, however a tool spells them."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from reviewproof.records import Comment, Finding

_WORKSPACE = "/workspace"
_DRIVE = re.compile(r"/?([A-Za-z]):(?=/)")
_LINES = re.compile(
    r"(?:lines?\s*|L)?(\d{1,9})(?!\d)(?:\s*(?:[-\u2013]|\.\.|to)\s*L?(\d{1,9})(?!\d))?", re.I
)

Lines = tuple[int | None, int | None]


def normalise_path(path: str, roots: Sequence[str] = ()) -> str:
    """A path as git spells it: relative to the checkout, with forward slashes.

    The checkout is at one of `roots`, or at /workspace. A path outside it stays absolute or
    keeps its `..`. The checkout itself is "".
    """
    path = _clean(path)
    for root in sorted({*map(_clean, roots), _WORKSPACE}, key=len, reverse=True):
        if root and f"{path}/".startswith(prefix := f"{root.rstrip('/')}/"):
            return path[len(prefix) :]
    return path


def _clean(path: str) -> str:
    path = path.strip().replace("\\", "/")
    if uri := re.match(r"file:(//(localhost)?(?=/|[a-z]:))?(?=/|[a-z]:)", path, re.I):
        path = unquote(path[uri.end() :])
    elif "://" in path:
        return path
    if drive := _DRIVE.match(path):
        path = f"{drive[1].upper()}:{path[drive.end() :]}"
    path = posixpath.normpath(path)
    return "" if path == "." else path


def in_checkout(path: str) -> bool:
    """Whether a normalised path can name one of the checkout's own files."""
    parts = path.lower().split("/")
    outside = "" in parts or ".." in parts or parts[0].endswith(":")
    return not outside and ".git" not in parts and "\0" not in path


def line_range(start: object, end: object = None) -> Lines:
    """First and last line from 4, "4", "L4" or "4-6". Anything else, 0 too, is no line.

    A start that is given but is no line leaves the range unknown, whatever the end.
    """
    if start is not None and not _numbers(start):
        return None, None
    lines = [*_numbers(start), *_numbers(end)]
    return (min(lines), max(lines)) if lines else (None, None)


def _numbers(value: object) -> list[int]:
    found = _LINES.match(str(value).strip()) if isinstance(value, str | int | float) else None
    return [int(number) for number in found.groups() if number and int(number)] if found else []


def place(item: Finding | Comment) -> str:
    """Such as `a.py:4-6`. Empty with no file."""
    lines = "-".join(dict.fromkeys(str(n) for n in (item.start_line, item.end_line) if n))
    return ":".join(filter(None, [item.file, lines])) if item.file else ""
