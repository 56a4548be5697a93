"""Run a test that is not stored yet: on the head, on the reference, and through the audit."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviewproof.authoring.audit import audit_oracle
from reviewproof.engine.grader import PreparedCase
from reviewproof.environments import BuildFailure, Environment
from reviewproof.records import Oracle
from reviewproof.store.authoring import OracleCheck

_LACKS_A_PACKAGE = re.compile(r"No module named|Cannot find (module|package)|PackageNotFoundError")


def check_oracle(prepared: PreparedCase, oracle: Oracle) -> tuple[OracleCheck, PreparedCase]:
    """The check, and the case with the environment in which it was made.

    Further environments are built only while the test fails for want of a package.
    """
    first: tuple[OracleCheck, PreparedCase] | None = None
    reason = None
    for candidate in _environments(prepared, oracle):
        if isinstance(candidate, BuildFailure):
            reason = reason or candidate.reason
            continue
        chosen = replace(prepared, environments={oracle.language: candidate})
        check = _run(chosen, oracle)
        if check.problem is None:
            return check.model_copy(update={"audit": audit_oracle(chosen, oracle)}), chosen
        if not (check.after and _LACKS_A_PACKAGE.search(check.after.output)):
            return check, chosen
        first = first or (check, chosen)
    return first or (
        OracleCheck(oracle=oracle, problem=f"There is no environment: {reason}"),
        prepared,
    )


def _environments(prepared: PreparedCase, oracle: Oracle) -> Iterator[Environment | BuildFailure]:
    if known := prepared.environments.get(oracle.language):
        yield known
    yield from prepared.candidates(oracle.language, [oracle])


def _run(prepared: PreparedCase, oracle: Oracle) -> OracleCheck:
    before = prepared.grade(oracle, "").value
    after = None
    for patch in filter(None, prepared.reference_patches(oracle)):
        after = prepared.grade(oracle, patch).value
        if after.outcome == "passed":
            break
    problem = None
    if before.outcome == "passed":
        problem = "It passes on the reviewed code, where it must fail."
    elif after is None:
        problem = "There is no later commit on which it could pass."
    elif after.outcome != "passed":
        problem = f"It does not pass on the author's final code ({after.reason or after.outcome})."
    return OracleCheck(oracle=oracle, before=before, after=after, problem=problem)
