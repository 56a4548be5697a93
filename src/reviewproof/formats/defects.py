"""SWE-CARE's `<defect>` blocks."""

import re
from collections.abc import Sequence

from reviewproof.formats.places import line_range, normalise_path
from reviewproof.formats.shapes import storable
from reviewproof.formats.suggestions import suggested_edits
from reviewproof.records import Finding
from reviewproof.util.errors import InputError

# Not between backticks, where a review only mentions the tag.
OPENING = re.compile(r"(?<!`)<defect>|<defect>(?!`)", re.I)
_CLOSING = re.compile(r"</defect>", re.I)
_KEY = re.compile(r"^[ \t*-]{0,40}(file_path|line|suggestion)\**:(?:\*\*)?", re.I | re.M)
_FIRST_HEADING = re.compile(r"^#{1,6} *function *$", re.I | re.M)
_ITEM = re.compile(r"\n[ \t]*([-*]|\d+[.)]) ")
_NONE = re.compile(r"\W*(n/a|none|no\b.{0,40}\b(defect|issue|problem|bug)s?)\b", re.I)


def read_defects(text: str, source: str, roots: Sequence[str]) -> list[Finding]:
    findings = []
    before, *blocks = OPENING.split(storable(text))
    line = 1 + before.count("\n")
    for block in blocks:
        closing = _CLOSING.search(block)
        if closing is None:
            raise InputError(f"{source}:{line}: a <defect> block is not closed; was it cut off?")
        if finding := _finding(block[: closing.start()], f"{source}:{line}", roots):
            findings.append(finding)
        line += block.count("\n")
    return findings


def says_no_defects(text: str) -> bool:
    """Whether this is a finished `<review>` whose section on defects is absent, empty or "none"."""
    review, closed, _ = text.partition("</review>")
    if not closed:
        return False
    _, *sections = re.split(r"(?im)^[#* ]{0,9}defects[:* ]{0,9}$", review)
    if not sections:
        return _FIRST_HEADING.search(review) is not None and "defect" not in review.lower()
    section = sections[-1].strip()
    return not section or (_NONE.match(section) is not None and not _ITEM.search(section))


def _finding(body: str, source: str, roots: Sequence[str]) -> Finding | None:
    fields: dict[str, str] = {}
    for key in _KEY.finditer(body):
        if key[1].lower() == "suggestion":  # runs to the end of the block
            fields["suggestion"] = body[key.end() :].strip()
            break
        end = body.find("\n", key.end())
        fields[key[1].lower()] = body[key.end() : end if end >= 0 else None].strip(" \t`'\"")
    if not fields and (not body.strip() or _NONE.match(body)):
        return None
    message = fields.get("suggestion") if fields else body.strip()
    if not message:
        raise InputError(f"{source}: a <defect> block has no `suggestion:`")
    file = normalise_path(fields.get("file_path", ""), roots) or None
    start, last = line_range(fields.get("line"))
    return Finding(
        message=message,
        file=file,
        start_line=start,
        end_line=last,
        edits=suggested_edits(message, file, start, last),
        original=f"<defect>{body}</defect>",
    )
