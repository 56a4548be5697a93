"""Read JUnit XML, and decide from it and the exit code whether an oracle passed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from reviewproof.records import Outcome

Status = Outcome | Literal["skipped"]

# A test may carry several marks, such as a failure and then an error in its teardown.
_MARKS: dict[str, Status] = {"failure": "failed", "error": "errored", "skipped": "skipped"}
# GoogleTest and CTest, among others, may say it only in an attribute.
_STATUSES: dict[str, Status] = {
    **dict.fromkeys(["notrun", "disabled", "skipped", "pending"], "skipped"),
    **dict.fromkeys(["fail", "failed"], "failed"),
}
_MESSAGE_CHARACTERS = 300


@dataclass(frozen=True)
class Reported:
    """One test in a report."""

    id: str
    status: Status
    message: str = ""
    seconds: float = 0
    reached: frozenset[str] = frozenset()  # the probes that it ran into; see `pytest_runner.PROBE`


def read_junit(report: bytes) -> list[Reported]:
    """Read a JUnit XML report. Raises ValueError unless it is well formed."""
    try:
        root = fromstring(report)
    except (ParseError, LookupError) as error:
        raise ValueError(str(error)) from error
    # Some runners hang a failed set-up on the suite, and not on any test.
    suites = (_reported(suite) for suite in root.iter("testsuite"))
    broken = [suite for suite in suites if suite.status in ("failed", "errored")]
    return [*map(_reported, root.iter("testcase")), *broken]


def _reported(case: Element) -> Reported:
    name = "::".join(filter(None, [case.get("classname"), case.get("name")]))
    status, message = _STATUSES.get(case.get("status", "").lower(), "passed"), ""
    for tag in _MARKS:
        if (mark := case.find(tag)) is not None:
            status, message = _MARKS[tag], _message(mark)
            break
    time = re.fullmatch(r"[0-9]+(\.[0-9]+)?", case.get("time", ""))
    probes = case.iterfind("properties/property[@name='reached']")
    reached = frozenset(probe for found in probes for probe in found.get("value", "").split())
    return Reported(name, status, message, float(time[0]) if time else 0, reached)


def _message(mark: Element) -> str:
    message, text = (mark.get("message") or "").strip(), (mark.text or "").strip()
    if message == "collection failure" and text:  # pytest keeps the cause for the last line
        message = f"{message}: {text.splitlines()[-1].removeprefix('E ').strip()}"
    return (message or text).partition("\n")[0][:_MESSAGE_CHARACTERS]


def judge(tests: Sequence[Reported], exit_code: int) -> tuple[Outcome, str | None]:
    """A pass takes at least one test, every test passed, and exit code 0."""
    first = {test.status: test for test in reversed(tests)}
    if failed := first.get("failed"):
        return "failed", failed.message or f"{failed.id} failed"
    if errored := first.get("errored"):
        return "errored", errored.message or f"{errored.id} could not run"
    if skipped := first.get("skipped"):
        return "errored", f"a test was skipped: {skipped.message or skipped.id}"
    if not tests:
        return "errored", "no test ran"
    if exit_code != 0:
        return "errored", f"the run ended early or badly (exit code {exit_code})"
    return "passed", None
