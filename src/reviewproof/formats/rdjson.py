"""reviewdog's diagnostic format: rdjson and rdjsonl."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from reviewproof.formats.places import in_checkout, line_range, normalise_path
from reviewproof.formats.shapes import Count, Shape, Text, as_written
from reviewproof.formats.suggestions import suggested_edits
from reviewproof.records import Edit, Finding
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate

_SEVERITIES = {"0": None, "unknown_severity": None, "1": "error", "2": "warning", "3": "info"}


class _Position(Shape):
    line: Count = 0
    column: Count = 0


class _Range(Shape):
    start: _Position = Field(default_factory=_Position)
    end: _Position = Field(default_factory=_Position)


class _Location(Shape):
    path: Text = ""
    range: _Range = Field(default_factory=_Range)


class _Suggestion(Shape):
    range: _Range = Field(default_factory=_Range)
    text: Text = ""


class _Source(Shape):
    name: Text = ""


class _Code(Shape):
    value: Text | None = None


class _Diagnostic(Shape):
    message: Text
    location: _Location = Field(default_factory=_Location)
    severity: Text = "0"
    source: _Source = Field(default_factory=_Source)
    code: _Code = Field(default_factory=_Code)
    suggestions: list[_Suggestion] = Field(default_factory=list)


def read_rdjson(document: dict[str, Any], source: str, roots: Sequence[str]) -> list[Finding]:
    items = [] if document.get("diagnostics") is None else document["diagnostics"]
    if not isinstance(items, list):
        raise InputError(f"{source}: `diagnostics` must be a list")
    defaults = {key: document.get(key) for key in ("severity", "source")}
    return [
        read_diagnostic(item, f"{source}: diagnostic {number}", roots, defaults)
        for number, item in enumerate(items, 1)
    ]


def read_diagnostic(
    item: object, source: str, roots: Sequence[str], defaults: dict[str, Any] | None = None
) -> Finding:
    data = (defaults or {}) | item if isinstance(item, dict) else item
    diagnostic = validate(_Diagnostic, data, source)
    if not diagnostic.message.strip():
        raise InputError(f"{source}: has no `message`")
    file = normalise_path(diagnostic.location.path, roots) or None
    span = diagnostic.location.range
    # A range that ends at the start of a line doesn't include that line.
    short = span.end.column == 1 and span.end.line > span.start.line
    start, end = line_range(span.start.line, span.end.line - short)
    severity = diagnostic.severity.lower()
    return Finding(
        message=diagnostic.message,
        file=file,
        start_line=start,
        end_line=end,
        edits=_edits(diagnostic, file) or suggested_edits(diagnostic.message, file, start, end),
        rule=diagnostic.code.value,
        severity=_SEVERITIES.get(severity, severity),
        original=as_written(item),
    )


def _edits(diagnostic: _Diagnostic, file: str | None) -> tuple[Edit, ...]:
    suggestions = diagnostic.suggestions
    if not file or not in_checkout(file) or not all(s.range.start.line for s in suggestions):
        return ()
    # The format counts UTF-8 bytes, but ruff writes characters.
    unit: Literal["char", "utf8"] = "char" if diagnostic.source.name == "ruff" else "utf8"
    # Suggestions for one range are alternatives; those for different ranges are parts of one fix.
    edits: dict[object, Edit] = {}
    for edit in (_edit(suggestion, file, unit) for suggestion in suggestions):
        edits.setdefault((edit.start_line, edit.start_column, edit.end_line, edit.end_column), edit)
    return tuple(edits.values())


def _edit(suggestion: _Suggestion, file: str, unit: Literal["char", "utf8"]) -> Edit:
    start = suggestion.range.start
    end = suggestion.range.end if suggestion.range.end.line else start
    edit = Edit(file=file, start_line=start.line, end_line=end.line, text=suggestion.text)
    if not (start.column or end.column):
        return edit
    columns = {"start_column": start.column or 1, "end_column": end.column or 1}
    return edit.model_copy(update=columns | {"unit": unit})
