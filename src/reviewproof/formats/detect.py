"""Find the answer in what a reviewer wrote, and hand it to the reader of its format."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from reviewproof.formats import defects
from reviewproof.formats.plain import FILE_KEYS, read_plain_finding
from reviewproof.formats.rdjson import read_diagnostic, read_rdjson
from reviewproof.formats.sarif import read_sarif
from reviewproof.formats.shapes import ToolFailed
from reviewproof.records import Finding
from reviewproof.util.errors import InputError

MAX_CHARACTERS = 64 * 2**20

_DOCUMENT_KEYS = {"findings", "runs", "diagnostics"}
_FAILED = {"error", "failed", "failure"}
_DEFECTS_FIRST = re.compile(r"^[ \t]*<(defect|review)>", re.I | re.M)
# JSON that opens a line (unlike "[warn] ..."), our own object anywhere, or a fence of other code.
_START = re.compile(
    r"""^[ \t]*(?=\{\s*(?:"|\Z)|\[\s*(?:[{\]]|\Z))
    | (?=\{\s*"findings"\s*:)
    | ^[ \t]*(?P<fence>`{3,9})(?:python|py|js|javascript|ts|typescript|diff|suggestion)[ \t]*$""",
    re.M | re.X,
)
_AFTER = re.compile(r"[ \t]*(?:$|```|(?=\{))", re.M)
_DECODER = json.JSONDecoder(strict=False)  # models leave raw line ends in strings


def read_findings(text: str, *, source: str, roots: Sequence[str] = ()) -> list[Finding]:
    """The findings in any format that a reviewer may write.

    Only an answer that says so is empty: prose, silence and cut-off text raise InputError.
    `source` names the text in errors. `roots` are the checkout's paths, to strip from places.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: larger than the limit of {MAX_CHARACTERS // 2**20} MB")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise InputError(f'{source}: empty; a review with no findings is {{"findings": []}}')
    # JSON can quote a block and a block can quote JSON, but only a real block opens a line.
    if not _DEFECTS_FIRST.search(text):
        found = _from_json(list(_values(text, source)), roots)
        if found is not None:
            return found
    if defects.OPENING.search(text) or defects.says_no_defects(text):
        return defects.read_defects(text, source, roots)
    raise InputError(
        f'{source}: holds no findings in a known format ({{"findings": [...]}}, SARIF, rdjson or '
        f"<defect> blocks); it starts {text.strip()[:60]!r}"
    )


def _values(text: str, source: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value that stands by itself in the text, with its place."""
    position, counted, line = 0, 0, 1
    while start := _START.search(text, position):
        line += text.count("\n", counted, start.end())
        counted = start.end()
        if start["fence"]:
            closing = re.compile(rf"^[ \t]*{start['fence']}", re.M).search(text, start.end())
            position = closing.end() if closing else start.end()
            continue
        try:
            value, position = _DECODER.raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            problem = "it is cut off" if error.pos >= len(text.rstrip()) else error.msg
            raise InputError(f"{source}:{error.lineno}: not valid JSON: {problem}") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{source}:{line}: JSON nested too deeply or too long") from error
        if (value and _is_document(value)) or _AFTER.match(text, position):
            yield f"{source}:{line}", value
        elif value:  # such as one item of a list whose beginning is lost
            raise InputError(f"{source}:{line}: not valid JSON: text follows the value")


def _is_document(value: Any) -> bool:
    if isinstance(value, list) or not _DOCUMENT_KEYS.isdisjoint(value):
        return True
    # protobuf's JSON leaves out an empty list, so this is rdjson with no diagnostics.
    return isinstance(value.get("source"), dict) and value.keys() <= {"source", "severity"}


def _from_json(values: list[tuple[str, Any]], roots: Sequence[str]) -> list[Finding] | None:
    documents = [(where, value) for where, value in values if _is_document(value)]
    # Without a single place, lines with a `message` are a log or a server's error, not a review.
    placed = any(key in value for _, value in values for key in ("location", *FILE_KEYS))
    if placed and not any(value for _, value in documents):
        return [_item(value, where, roots) for where, value in values if value]
    # A tool may print its answer twice, as a draft and as the result.
    distinct = {json.dumps(value): (where, value) for where, value in documents}
    found = [each for where, value in distinct.values() for each in _document(value, where, roots)]
    return found if documents else None


def _document(value: Any, source: str, roots: Sequence[str]) -> list[Finding]:
    if isinstance(value, dict) and "findings" not in value:
        return (read_sarif if "runs" in value else read_rdjson)(value, source, roots)
    items = value if isinstance(value, list) else value["findings"]
    if not isinstance(items, list):
        raise InputError(f"{source}: `findings` must be a list")
    if not items and (reason := admitted_failure(value)):
        raise ToolFailed(f"{source}: the tool says that its run failed: {reason}")
    return [_item(item, f"{source}: finding {n}", roots) for n, item in enumerate(items, 1)]


def admitted_failure(answer: object) -> str | None:
    """The reason, if an answer says that the run behind it failed."""
    if not isinstance(answer, dict):
        return None
    if said := answer.get("error") or answer.get("errors"):
        return str(said)[:200]
    if answer.get("success") is False or str(answer.get("status")).lower() in _FAILED:
        return "no reason given"
    return None


def _item(item: object, source: str, roots: Sequence[str]) -> Finding:
    location = item.get("location") if isinstance(item, dict) else None
    if isinstance(location, dict) and not {"path", "range"}.isdisjoint(location):
        return read_diagnostic(item, source, roots)
    return read_plain_finding(item, source, roots)
