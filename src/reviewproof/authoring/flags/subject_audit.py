"""Find weak oracles by running them. No model is involved."""

from collections.abc import Callable

from reviewproof.authoring.flags.crashes import crash_only
from reviewproof.authoring.flags.guessing import unguessable
from reviewproof.authoring.flags.kind import measure_kind
from reviewproof.engine.shams import passes_as_comment, passes_when_emptied
from reviewproof.engine.subject import CannotCheck, Subject
from reviewproof.git import GitError
from reviewproof.records import Flag, OracleAudit, Verdict

_SHAM_CHECKS: dict[Flag, Callable[[Subject], str | None]] = {
    "passes-when-emptied": passes_when_emptied,
    "passes-as-comment": passes_as_comment,
    "unguessable": unguessable,
}


def audit_subject(subject: Subject, repeats: int) -> OracleAudit:
    oracle, reference = subject.oracle, subject.reference
    on_head = [subject.run(oracle, "", n) for n in range(repeats)]
    on_reference = [subject.run(oracle, reference, n) for n in range(repeats) if reference]
    found = _from_repeats(on_head, on_reference)
    unchecked = {} if repeats > 1 else {"flaky": "it takes at least two repeats"}
    if not reference:
        unchecked["fails-on-reference"] = "there is no reference fix"
    # A sham's verdict means something only if the oracle reliably tells head from reference.
    doubt = "it does not reliably fail on the head and pass on a reference"
    is_reliable = bool(reference) and not found
    if not _passes(on_head) and (evidence := crash_only(subject, on_head[0])):
        found["crash-only"] = evidence
    for flag, check in _SHAM_CHECKS.items():
        try:
            if not is_reliable:
                raise CannotCheck(doubt)
            if evidence := check(subject):
                found[flag] = evidence
        except (CannotCheck, GitError) as error:
            unchecked[flag] = str(error)
    try:
        kind = measure_kind(subject, reference if reference and _passes(on_reference) else "")
    except CannotCheck as error:
        kind, unchecked["kind"] = None, str(error)
    return OracleAudit(
        oracle=oracle.id,
        oracle_digest=oracle.digest,
        kind=kind,
        repeats=repeats,
        flags=tuple(found),
        evidence={str(flag): evidence for flag, evidence in found.items()},
        unchecked=unchecked,
    )


def _passes(verdicts: list[Verdict]) -> int:
    return sum(verdict.outcome == "passed" for verdict in verdicts)


def _from_repeats(on_head: list[Verdict], on_reference: list[Verdict]) -> dict[Flag, str]:
    found: dict[Flag, str] = {}
    for side, verdicts in (("head", on_head), ("reference", on_reference)):
        if 0 < _passes(verdicts) < len(verdicts):
            found["flaky"] = f"passes {_passes(verdicts)} of {len(verdicts)} runs on the {side}"
    if _passes(on_head) == len(on_head):
        found["passes-untouched"] = "passes on the head with no fix"
    if on_reference and not _passes(on_reference):
        last = on_reference[-1]
        found["fails-on-reference"] = (
            f"does not pass on the reference: {last.reason or last.outcome}"
        )
    return found
