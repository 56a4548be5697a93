"""The test stage: ask for a test, run it, and say what is wrong with it until it is sound."""

from dataclasses import dataclass
from functools import cached_property

from reviewproof.authoring.calls import Calls
from reviewproof.authoring.check import check_oracle
from reviewproof.authoring.evidence import Evidence
from reviewproof.authoring.languages import as_saved, blank_oracle
from reviewproof.authoring.writing import (
    BadEdit,
    Draft,
    Feedback,
    alternative_patch,
    alternative_question,
    writing_question,
)
from reviewproof.engine.grader import Grader
from reviewproof.store.authoring import OracleCheck

_ONLY_READS = (
    "You called it behavioural, but a trace shows that it never calls the project's code. "
    "Call that code; or, if no caller can observe the fix, say that the test is structural."
)
_TOO_NARROW = (
    "It passes on the author's fix, but fails on a second fix for the same comment. If that one "
    "does what the reviewer asked, your test is too narrow: make it accept both."
)


@dataclass(frozen=True)
class Written:
    """The outcome of writing a test. With a `reason` it was dropped, after the attempt `check`."""

    check: OracleCheck | None
    grader: Grader  # with the environment in which the test was checked
    reason: str | None = None
    detail: str = ""


class Writer:
    """Writes one comment's test. The case's environment for its language must be ready."""

    def __init__(self, calls: Calls, evidence: Evidence, limitation: str | None) -> None:
        self._calls = calls
        self._evidence = evidence
        self._limitation = limitation
        self._blank = blank_oracle(evidence.case, evidence.comment)
        self._shown_alternative = False

    def write(self, rounds: int) -> Written:
        """One attempt, and then up to `rounds` more with feedback."""
        grader = self._calls.grader
        info = grader.environments[self._blank.language].info
        earlier: list[Feedback] = []
        check = None
        while True:
            question = writing_question(
                self._evidence, self._blank, info, self._limitation, earlier
            )
            draft = self._calls.ask("test", question)
            if draft.declined:
                return Written(check, grader, draft.kind, draft.reasoning)
            oracle = self._blank.model_copy(update={"code": as_saved(draft.code)})
            check, chosen = check_oracle(grader, oracle)
            is_last = len(earlier) == rounds
            fault = _unsound(check) or (None if is_last else _mislabelled(check, draft))
            if fault is None:
                remark, fault = self._try_alternative(chosen, check, draft)
                check = check.model_copy(update={"remarks": (remark,)})
            if fault is None:
                return Written(check, chosen)
            reason, feedback = fault
            if is_last:
                return Written(check, chosen, reason, feedback.problem)
            earlier.append(feedback)

    def _try_alternative(
        self, grader: Grader, check: OracleCheck, draft: Draft
    ) -> tuple[str, tuple[str, Feedback] | None]:
        """A remark for the person who curates, and the fault if there is one."""
        patch = self._alternative
        verdict = grader.grade(check.oracle, patch).value
        if not patch or verdict.outcome == "errored":
            return "No differently written fix could be tried.", None
        if verdict.outcome == "passed":
            return "It also passes on a differently written fix.", None
        if self._shown_alternative and draft.objection.strip():
            return f"It fails a second fix, which its writer holds wrong: {draft.objection}", None
        self._shown_alternative = True
        exhibits = {"The second fix": patch, "Output on the second fix": verdict.output}
        feedback = Feedback(check.oracle.code, _TOO_NARROW, exhibits)
        return "It fails a differently written fix.", ("rejects another fair fix", feedback)

    @cached_property
    def _alternative(self) -> str:
        """A patch, or nothing if the model knows no other fix or twice gives one that is broken."""
        mistake = None
        for _ in range(2):
            answer = self._calls.ask("test", alternative_question(self._evidence, mistake))
            try:
                return alternative_patch(answer, self._calls.grader.checkout)
            except BadEdit as error:
                mistake = str(error)
        return ""


def _unsound(check: OracleCheck) -> tuple[str, Feedback] | None:
    sides = {"the reviewed code": check.before, "the author's final code": check.after}
    outputs = {f"Output on {side}": verdict.output for side, verdict in sides.items() if verdict}
    if check.problem:
        passes = check.before is not None and check.before.outcome == "passed"
        reason = "passes-untouched" if passes else "fails-on-reference"
        return reason, Feedback(check.oracle.code, check.problem, outputs)
    if check.audit and check.audit.flags:
        found = "; ".join(f"{flag}: {text}" for flag, text in check.audit.evidence.items())
        problem = f"An audit by execution found it weak ({found})."
        return check.audit.flags[0], Feedback(check.oracle.code, problem, outputs)
    return None


def _mislabelled(check: OracleCheck, draft: Draft) -> tuple[str, Feedback] | None:
    """Object if a test that is called behavioural is not. That never drops the test."""
    if draft.kind == "behavioural" and check.audit and check.audit.kind == "structural":
        return "only reads the source", Feedback(check.oracle.code, _ONLY_READS, {})
    return None
