"""A review in Markdown or plain text: one finding for each section or item of a list."""

import re
from collections.abc import Iterator, Sequence

from reviewproof.formats.places import line_range, normalise_path
from reviewproof.formats.shapes import storable
from reviewproof.formats.suggestions import suggested_edits
from reviewproof.records import Finding
from reviewproof.util.json_in_text import without_thoughts

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(r"([-*+]|\d{1,4}[.)]) ")
_FIELD = re.compile(r"\W*(file|path|location|lines?)\W*:", re.I)  # as in "- **File:** a.py"
_NOTHING = re.compile(
    r"(\W*(lgtm|(it |this )?looks (good|fine)( to me)?|approved|none|n/a|nothing to report|"
    r"(i )?(found )?no (\w+ )?(issues|problems|findings|comments|bugs)( (were )?found)?))+\W*",
    re.I,
)
_SPAN = r"\d{1,9}(?: ?[-\u2013] ?L?\d{1,9})?"
_PATH = re.compile(
    r"(?<![\w./\\:@+-])(?P<path>(?:[A-Za-z]:)?[\w./\\@+-]{1,500}\.[A-Za-z]\w{0,9})"
    rf"(?![\w(])`?(?:(?::L?|#L)(?P<lines>{_SPAN}))?"
)
_LINES = re.compile(rf"\blines?\W{{1,5}}({_SPAN})", re.I)
_SUFFIX = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|rb|java|kt|php|cs|[ch](pp)?|cc|sh|sql|md|rst|txt|toml|ya?ml|json|"
    r"cfg|ini|html|css|swift|scala|vue)$"
)


def read_prose(text: str, roots: Sequence[str] = ()) -> list[Finding]:
    """Return the findings of a review in words. One that only approves has none."""
    findings = []
    for section in _split(without_thoughts(storable(text)).split("\n"), _HEADING):
        heading = section.pop(0).lstrip("# ").rstrip() if _HEADING.match(section[0]) else ""
        parts = ["\n".join(part).strip() for part in _split(section, _ITEM)]
        items = [part for part in parts if _ITEM.match(part)]
        # A list under a heading with a line, or one of labelled fields, describes one finding.
        if _place(heading, roots)[1] or any(map(_FIELD.match, items)):
            parts = ["\n".join(section).strip()]
        for part in parts:
            leads_in = bool(items) and part.endswith(":") and "\n" not in part
            if part and not leads_in and not (len(part) < 100 and _NOTHING.fullmatch(part)):
                findings.append(_finding(heading, part, roots))
        if not any(parts) and _place(heading, roots)[1]:
            findings.append(_finding("", heading, roots))
    return findings


def _split(lines: Sequence[str], opening: re.Pattern[str]) -> Iterator[list[str]]:
    """Split before each line that matches, outside code fences."""
    part: list[str] = []
    fence = ""
    for line in lines:
        if part and not fence and opening.match(line):
            yield part
            part = []
        if mark := _FENCE.match(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        part.append(line)
    if part:
        yield part


def _finding(heading: str, text: str, roots: Sequence[str]) -> Finding:
    message = f"{heading}\n\n{text}".strip()
    file, start, end = _place(message, roots)
    edits = suggested_edits(message, file, start, end)
    return Finding(message=message, file=file, start_line=start, end_line=end, edits=edits)


def _place(text: str, roots: Sequence[str]) -> tuple[str | None, int | None, int | None]:
    """The first path with a line; else the first path, and the first "line N"."""
    words = re.split(r"```|~~~", text, maxsplit=1)[0]
    paths = [found for found in _PATH.finditer(words) if _is_path(found)]
    if not paths:
        return None, None, None
    chosen = next((found for found in paths if found["lines"]), paths[0])
    lines = chosen["lines"] or (named[1] if (named := _LINES.search(words)) else None)
    return normalise_path(chosen["path"], roots) or None, *line_range(lines)


def _is_path(found: re.Match[str]) -> bool:
    """`os.path` is code, while `a.py`, `src/a.zig` and `a.zig:4` are files."""
    return bool(found["lines"] or "/" in found["path"] or _SUFFIX.search(found["path"]))
