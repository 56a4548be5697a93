"""Whether a fix broke the repository's own tests."""

import logging

from reviewproof.engine.grader import GRADING_VERSION, Grader
from reviewproof.engine.related_tests import related_tests
from reviewproof.environments import Environment
from reviewproof.records import Harm, Record, digest
from reviewproof.store import Stored
from reviewproof.util.diff import parse_diff
from reviewproof.util.errors import StepError

log = logging.getLogger(__name__)

_OUTPUT_CHARACTERS = 20_000


class _Suite(Record):
    passed: tuple[str, ...]
    not_passed: tuple[str, ...]
    output: str
    problem: str | None = None


def measure_harm(grader: Grader, patch: str) -> str | None:
    """Measure harm, and return its key. After a fault it is None, and the verdicts stand."""
    try:
        return _measure(grader, patch).key
    except StepError as error:
        log.warning("%s: harm is unmeasured: %s", grader.case.id, error)
        return None


def _measure(grader: Grader, patch: str) -> Stored[Harm]:
    """A test is broken if it passes on the head and fails twice on the fix.

    Tests that the reference fix breaks too are left out: they pin what the humans asked to change.
    """
    oracle = grader.verified[0]
    environment = grader.environments[oracle.language]
    touched = [file.path for file in parse_diff(patch)]
    files = related_tests(grader.checkout, touched, oracle.language)
    references = sorted(set(grader.references.values()))
    results = grader.context.bench.results(grader.case.id)
    limits = grader.context.test_limits
    common = {
        "head": grader.checkout.head + grader.checkout.gaps,
        "environment": environment.info.key,
        "files": files,
        "limits": [limits.seconds, limits.memory_mb],
        "grading": GRADING_VERSION,
    }

    def suite(on: str, attempt: int = 0) -> _Suite:
        inputs = {**common, "patch": digest(on), "attempt": attempt}
        return results.step("suite", inputs, _Suite, lambda _: _run(environment, files, on)).value

    def compare() -> Harm:
        if not patch:
            return Harm()
        if not files:
            return Harm(reason="no test is related to the files that the fix changed")
        before = suite("")
        if not before.passed:
            return Harm(reason=before.problem or "no related test passes on the head")
        after = suite(patch)
        broken = set(before.passed) - set(after.passed)
        if broken:
            broken -= set(suite(patch, attempt=1).passed)
            broken &= set(suite("", attempt=1).passed)
        for reference in references if broken else ():
            broken -= set(suite(reference).not_passed)
        output = after.output if broken else ""
        return Harm(tests=len(before.passed), broken=tuple(sorted(broken)), output=output)

    inputs = {**common, "patch": digest(patch), "references": digest(references)}
    return results.step("harm", inputs, Harm, lambda _: compare())


def _run(environment: Environment, files: list[str], patch: str) -> _Suite:
    result = environment.run_suite(files, patch)
    return _Suite(
        passed=tuple(test for test, outcome in result.outcomes.items() if outcome == "passed"),
        not_passed=tuple(test for test, outcome in result.outcomes.items() if outcome != "passed"),
        output=result.output[-_OUTPUT_CHARACTERS:],
        problem=result.problem,
    )
