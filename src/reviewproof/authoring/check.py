"""Run a test that is not stored yet: on the head, on the reference, and through the audit."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviewproof.authoring.audit import audit_oracle
from reviewproof.engine.grader import Grader
from reviewproof.environments import BuildFailure, Environment
from reviewproof.records import Oracle
from reviewproof.store.authoring import OracleCheck

_LACKS_A_PACKAGE = re.compile(r"No module named|Cannot find (module|package)|PackageNotFoundError")


def check_oracle(grader: Grader, oracle: Oracle) -> tuple[OracleCheck, Grader]:
    """Run and audit one test. Return the result, and the grader that ran it.

    Further environments are built only while the test fails for want of a package.
    """
    first: tuple[OracleCheck, Grader] | None = None
    reason = None
    for candidate in _environments(grader, oracle):
        if isinstance(candidate, BuildFailure):
            reason = reason or candidate.reason
            continue
        chosen = replace(grader, environments={oracle.language: candidate}, references={})
        check = _run(chosen, oracle)
        if check.problem is None:
            return check.model_copy(update={"audit": audit_oracle(chosen, oracle)}), chosen
        if not (check.after and _LACKS_A_PACKAGE.search(check.after.output)):
            return check, chosen
        first = first or (check, chosen)
    return first or (
        OracleCheck(oracle=oracle, problem=f"There is no environment: {reason}"),
        grader,
    )


def _environments(grader: Grader, oracle: Oracle) -> Iterator[Environment | BuildFailure]:
    if known := grader.environments.get(oracle.language):
        yield known
    yield from grader.candidates(oracle.language, [oracle])


def _run(grader: Grader, oracle: Oracle) -> OracleCheck:
    verification = grader.verify(oracle)
    before, after = verification.on_head, verification.on_reference
    problem = None
    if before.outcome == "passed":
        problem = "It passes on the reviewed code, where it must fail."
    elif after is None:
        problem = "There is no later commit on which it could pass."
    elif after.outcome != "passed":
        problem = f"It does not pass on the author's final code ({after.reason or after.outcome})."
    else:
        grader.references[oracle.id] = verification.reference or ""
    return OracleCheck(oracle=oracle, before=before, after=after, problem=problem)
