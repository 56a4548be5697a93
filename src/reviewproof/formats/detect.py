"""Find the answer in what a reviewer wrote, and hand it to the reader of its format."""

import json
import re
from collections.abc import Sequence
from typing import Any

from reviewproof.formats import defects
from reviewproof.formats.plain import FILE_KEYS, is_reply, read_plain_finding
from reviewproof.formats.rdjson import read_diagnostic, read_rdjson
from reviewproof.formats.sarif import read_sarif
from reviewproof.formats.shapes import ToolFailed
from reviewproof.records import Finding
from reviewproof.util.errors import InputError
from reviewproof.util.json_in_text import BrokenJson, json_in, without_thoughts
from reviewproof.util.text import error_line, with_newlines

MAX_CHARACTERS = 64 * 2**20

_DOCUMENT_KEYS = {"findings", "runs", "diagnostics"}
_FAILED = {"error", "failed", "failure"}
_DEFECTS_FIRST = re.compile(r"^[ \t]*<(defect|review)>", re.I | re.M)
# JSON that opens a line (unlike "[warn] ..."), our own object anywhere, the next page of a list,
# or a fence of other code.
_START = re.compile(
    r"""^[ \t]*(?=\{\s*(?:"|\Z)|\[\s*(?:[{\]]|\[\s*\{|\Z))
    | (?=\{\s*"findings"\s*:)
    | (?<=\])(?=\[\{")
    | ^[ \t]*(?P<fence>`{3,9})(?:python|py|js|javascript|ts|typescript|diff|suggestion)[ \t]*$""",
    re.M | re.X,
)
_ENDS_ANSWER = re.compile(r"$|```|[{\[]|</\w+>$|\([^()]*\)$")


def read_findings(text: str, *, source: str, roots: Sequence[str] = ()) -> list[Finding]:
    """Return the findings in any format that a reviewer may write.

    Only an answer that says so is empty: prose, silence and cut-off text raise InputError.

    Args:
        text: What the reviewer wrote.
        source: The text's name in errors.
        roots: The checkout's paths, to strip from places.

    Example:
        >>> read_findings('[{"file": "a.py", "message": "Leak."}]', source="out")[0].file
        'a.py'
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: larger than the limit of {MAX_CHARACTERS // 2**20} MB")
    text = without_thoughts(with_newlines(text.removeprefix("\ufeff")))
    if not text.strip():
        raise InputError(f'{source}: empty; a review with no findings is {{"findings": []}}')
    # JSON can quote a block and a block can quote JSON, but only a real block opens a line.
    if not _DEFECTS_FIRST.search(text):
        found = _from_json(_answers(text, source), roots)
        if found is not None:
            return found
    if defects.OPENING.search(text) or defects.says_no_defects(text):
        return defects.read_defects(text, source, roots)
    raise InputError(
        f'{source}: holds no findings in a known format ({{"findings": [...]}}, SARIF, rdjson or '
        f"<defect> blocks); it starts {error_line(text, 60)!r}"
    )


def _answers(text: str, source: str) -> list[tuple[str, Any]]:
    """The JSON values that are no mere quotation, each with its place.

    Those that open a line come first. Failing them, one counts that ends a line of prose.
    """
    try:
        values = list(json_in(text, _START))
    except BrokenJson as error:
        raise InputError(f"{source}:{error.line}: {error}") from error
    own: list[tuple[str, Any]] = []
    inline = []
    for found in values:
        where, value, ends = f"{source}:{found.line}", found.value, _ENDS_ANSWER.match(found.after)
        if not found.before or (own and found.before.endswith(("]", "}"))):
            # Like `{"findings": []} is what I'd print if...`, or an item of a list that is cut.
            if ends or (_is_document(value) and not _is_empty(value)):
                own.append((where, value))
            elif value and not _is_document(value):
                raise InputError(f"{where}: not valid JSON: text follows the value")
        elif ends and not found.before.startswith(">") and (found.is_last or not _is_empty(value)):
            inline.append((where, value))
    return own if any(_is_document(value) for _, value in own) or not inline else inline


def _is_empty(document: Any) -> bool:
    return not (document.get("findings", True) if isinstance(document, dict) else document)


def _is_document(value: Any) -> bool:
    if isinstance(value, list) or not _DOCUMENT_KEYS.isdisjoint(value):
        return True
    if isinstance(value.get("comments"), list):  # a review as it is posted to GitHub
        return True
    # protobuf's JSON leaves out an empty list, so this is rdjson with no diagnostics.
    return isinstance(value.get("source"), dict) and value.keys() <= {"source", "severity"}


def _from_json(values: list[tuple[str, Any]], roots: Sequence[str]) -> list[Finding] | None:
    documents = [(where, value) for where, value in values if _is_document(value)]
    # Without a single place, lines with a `message` are a log or a server's error, not a review.
    placed = any(key in value for _, value in values for key in ("location", *FILE_KEYS))
    if placed and not any(value for _, value in documents):
        return [_item(v, where, roots) for where, v in values if v and not is_reply(v)]
    # A tool may print its answer twice, as a draft and as the result.
    distinct = {json.dumps(value): (where, value) for where, value in documents}
    found = [each for where, value in distinct.values() for each in _document(value, where, roots)]
    return found if documents else None


def _document(value: Any, source: str, roots: Sequence[str]) -> list[Finding]:
    if isinstance(value, dict) and _DOCUMENT_KEYS.isdisjoint(value) and "comments" in value:
        body = [{"body": value["body"]}] if value.get("body") else []
        value = value["comments"] or ([] if value.get("event") == "APPROVE" else body)
    if isinstance(value, dict) and "findings" not in value:
        return (read_sarif if "runs" in value else read_rdjson)(value, source, roots)
    items = value if isinstance(value, list) else value["findings"]
    if not isinstance(items, list):
        raise InputError(f"{source}: `findings` must be a list")
    if not items and (reason := admitted_failure(value)):
        raise ToolFailed(f"{source}: the tool says that its run failed: {reason}")
    if all(isinstance(item, list) for item in items):  # pages, from `gh api --slurp`
        items = [item for page in items for item in page]
    kept = ((n, item) for n, item in enumerate(items, 1) if not is_reply(item))
    return [_item(item, f"{source}: finding {n}", roots) for n, item in kept]


def admitted_failure(answer: object) -> str | None:
    """The reason, if an answer says that the run behind it failed."""
    if not isinstance(answer, dict):
        return None
    if said := answer.get("error") or answer.get("errors"):
        return error_line(str(said), 200)
    if answer.get("success") is False or str(answer.get("status")).lower() in _FAILED:
        return "no reason given"
    return None


def _item(item: object, source: str, roots: Sequence[str]) -> Finding:
    location = item.get("location") if isinstance(item, dict) else None
    if isinstance(location, dict) and not {"path", "range"}.isdisjoint(location):
        return read_diagnostic(item, source, roots)
    return read_plain_finding(item, source, roots)
