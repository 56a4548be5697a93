"""ReviewBench's JSON findings. c-CRAB's collector writes the same things under other names."""

import json
from collections.abc import Sequence

from pydantic import AliasChoices, Field

from reviewproof.formats.places import Lines, line_range, normalise_path
from reviewproof.formats.shapes import Shape, Text, as_written
from reviewproof.formats.suggestions import replacement, suggested_edits
from reviewproof.records import Finding
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate

FILE_KEYS = ("file", "path", "file_path", "relevant_file")


class _Plain(Shape):
    message: Text = ""
    description: Text = ""
    comment: Text = ""
    body: Text = ""
    issue_header: Text = ""
    issue_content: Text = ""
    file: Text = Field(default="", validation_alias=AliasChoices(*FILE_KEYS))
    line: object = None
    start_line: object = None
    end_line: object = None
    # GitHub's: the place in the commit that the comment was written on, and the side of the diff.
    original_line: object = None
    original_start_line: object = None
    side: object = None
    suggestion: Text | None = None
    rule: Text | None = Field(default=None, validation_alias=AliasChoices("rule", "type"))
    severity: Text | None = None


def is_reply(item: object) -> bool:
    """Whether it is a later turn in a thread of GitHub's, and so no finding."""
    return isinstance(item, dict) and item.get("in_reply_to_id") is not None


def read_plain_finding(
    item: object, source: str, roots: Sequence[str] = (), *, blank: str = ""
) -> Finding:
    """`blank` is the message of a finding that has none, which is otherwise an error."""
    plain = validate(_Plain, item, source)
    titled = ": ".join(filter(None, [plain.issue_header.strip(), plain.issue_content.strip()]))
    message = (plain.message or plain.description or plain.comment or plain.body or titled).strip()
    message = message or blank
    if not message:
        raise InputError(f"{source}: has no `message`")
    file = normalise_path(plain.file, roots) or None
    start, end = _lines(plain)
    # A last line alone doesn't say which lines an edit replaces.
    first = start if plain.start_line or plain.line or plain.original_line else None
    # Tools that must fill every key write "" for no suggestion, so it doesn't mean "delete".
    if not plain.suggestion:
        edits = suggested_edits(message, file, first, end)
    elif not (edits := replacement(plain.suggestion, file, first, end)):
        message += f"\n\n{plain.suggestion}"  # it has no place, but a fixer can still read it
    return Finding(
        message=message,
        file=file,
        start_line=start,
        end_line=end,
        edits=edits,
        rule=plain.rule,
        severity=plain.severity,
        original=as_written(item),
    )


def _lines(plain: _Plain) -> Lines:
    if plain.side == "LEFT":  # removed lines, which the reviewed commit lacks
        return None, None
    if plain.original_line:
        return line_range(plain.original_start_line, plain.original_line)
    start = plain.start_line if plain.line is None else plain.start_line or plain.line
    return line_range(start, plain.end_line or plain.line)


def findings_json(findings: Sequence[Finding]) -> str:
    """What a fixer is given. Rules, severities and original text would reveal the tool."""
    return json.dumps({"findings": list(map(_for_fixer, findings))}, indent=1, ensure_ascii=False)


def _for_fixer(finding: Finding) -> dict[str, object]:
    place = (finding.file, finding.start_line, finding.end_line)
    row = finding.model_dump(include={"file", "start_line", "end_line"}, exclude_none=True)
    row["message"] = finding.message
    if not finding.edits or finding.edits == suggested_edits(finding.message, *place):
        return row
    text = finding.edits[0].text
    if text and finding.edits == replacement(text, *place):
        return row | {"suggestion": text}
    edits = [edit.model_dump(exclude={"unit"}, exclude_none=True) for edit in finding.edits]
    return row | {"edits": edits}
