"""c-CRAB's collector: one `result.json` for each case, with several tools' findings."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import FiniteFloat

from reviewproof.formats import read_plain_finding
from reviewproof.formats.shapes import Shape, Text, as_written
from reviewproof.records import Failure, Review
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate


class _Tool(Shape):
    success: bool
    findings: Any = None
    elapsed_seconds: FiniteFloat | None = None
    error: Text = ""


class _Result(Shape):
    tools: dict[str, _Tool]


def reviews_from_result(
    data: Mapping[str, Any], source: str, roots: Sequence[str] = ()
) -> dict[str, Review]:
    """Each tool's review, by the tool's name."""
    tools = validate(_Result, data, source).tools
    return {name: _review(tool, roots) for name, tool in tools.items()}


def _review(tool: _Tool, roots: Sequence[str]) -> Review:
    seconds = tool.elapsed_seconds
    if not tool.success:
        message = tool.error or "the collector recorded a failure"
        failure = Failure(kind="crash", fault="reviewer", message=message)
        return Review(state="failed", failure=failure, seconds=seconds)
    try:
        if not isinstance(tool.findings, list):
            raise InputError("`findings` is not a list")
        items = enumerate(tool.findings, 1)
        # The collector keeps a finding that has no text, and c-CRAB counts it.
        findings = tuple(
            read_plain_finding(item, f"finding {n}", roots, blank="(no text)") for n, item in items
        )
    except InputError as error:
        failure = Failure(kind="unparsed", fault="reviewer", message=str(error))
        text = None if tool.findings is None else as_written(tool.findings)
        return Review(state="unparsed", failure=failure, seconds=seconds, text=text)
    return Review(state="ok" if findings else "empty", findings=findings, seconds=seconds)
