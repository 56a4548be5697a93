"""Read unified diffs. Applying them is git's job."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_HEADER = re.compile(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@", re.MULTILINE)
_PREFIXES = ("+", "-", " ")


@dataclass(frozen=True)
class Hunk:
    """`lines` keep their `+`, `-` or space, and have no line ends.

    The counts are the header's, so a hunk that was cut off has fewer lines than they say.
    """

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    lines: tuple[str, ...] = ()

    @property
    def header(self) -> str:
        return f"@@ -{self.old_start},{self.old_count} +{self.new_start},{self.new_count} @@"


@dataclass(frozen=True)
class FileDiff:
    """`old_path` is None for an added file, and `new_path` for a deleted one."""

    old_path: str | None
    new_path: str | None
    hunks: tuple[Hunk, ...] = ()

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


def parse_diff(text: str) -> list[FileDiff]:
    """The files of a diff. One that is cut off or damaged yields what is readable."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return [file for section in _FILE_START.split(text) for file in _section(section)]


def hunk_range(header_text: str) -> Hunk | None:
    """The first hunk in a text such as a review comment's excerpt, or None if it has no header."""
    header = _HEADER.search(header_text)
    if header is None:
        return None
    old_start, old_count, new_start, new_count = (int(n or 1) for n in header.groups())
    rest = header_text[header.end() :].replace("\r\n", "\n").rstrip("\n").split("\n")[1:]
    rows = (row or " " for row in rest if not row.startswith("\\"))
    lines = tuple(takewhile(lambda row: row.startswith(_PREFIXES), rows))
    return Hunk(old_start, old_count, new_start, new_count, lines)


def _section(text: str) -> list[FileDiff]:
    if (files := _whole(text)) is not None:
        return files
    # unidiff is all or nothing, so it gets the headers alone and each hunk is read by itself.
    starts = [header.start() for header in _HEADER.finditer(text)]
    pieces = [text[a:b] for a, b in zip([0, *starts], [*starts, len(text)], strict=True)]
    found: list[tuple[FileDiff, list[Hunk]]] = []
    for piece in pieces:
        body, next_file, names = piece.partition("\n--- ")
        if not piece.startswith("@@"):
            found += [(file, []) for file in _named(piece)]
            continue
        following = _whole(f"--- {names}") if next_file and "\n+++ " in names else None
        if found and (hunk := hunk_range(body if following else piece)):
            found[-1][1].append(hunk)
        found += [(file, []) for file in following or ()]
    return [replace(file, hunks=tuple(hunks)) for file, hunks in found]


def _named(header: str) -> list[FileDiff]:
    """unidiff misreads the `diff --git` line of a name with " b/" in it; the rest then serves."""
    complete = header[: header.rfind("\n") + 1]
    return _whole(complete) or _whole(complete[complete.find("\n--- ") + 1 :]) or []


def _whole(text: str) -> list[FileDiff] | None:
    try:
        return [_file(patched) for patched in PatchSet(text)]
    except (UnidiffParseError, ValueError):
        return None


def _file(patched: PatchedFile) -> FileDiff:
    old, new = _unquote(patched.source_file), _unquote(patched.target_file)
    if (old is None or old.startswith("a/")) and (new is None or new.startswith("b/")):
        old, new = old and old[2:], new and new[2:]
    return FileDiff(old, new, tuple(_hunks(patched)))


def _hunks(patched: PatchedFile) -> Iterator[Hunk]:
    for hunk in patched:
        rows = (row for row in hunk if row.line_type in _PREFIXES)
        lines = tuple(row.line_type + row.value.removesuffix("\n") for row in rows)
        yield Hunk(
            hunk.source_start, hunk.source_length, hunk.target_start, hunk.target_length, lines
        )


def _unquote(name: str) -> str | None:
    """git quotes an unusual name as a C string, with its bytes in octal."""
    if name == "/dev/null":
        return None
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
