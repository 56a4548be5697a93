"""`audit`: check every oracle, including those that `run` sets aside."""

import logging
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from reviewproof.authoring.flags.subject_audit import audit_subject
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader
from reviewproof.engine.parallel import in_parallel
from reviewproof.records import CaseAudit, Failure, Oracle, OracleAudit, Record
from reviewproof.util.errors import InputError, StepError

log = logging.getLogger(__name__)

DEFAULT_REPEATS = 3


class AuditedOracle(OracleAudit):
    case: str


class AuditResult(Record):
    """What `audit` found. `faults` holds the cases that could not be audited this time."""

    oracles: tuple[AuditedOracle, ...] = ()
    faults: dict[str, Failure]


def audit(
    benchmark: Path | str, config: Config | None = None, *, oracle: str | None = None
) -> AuditResult:
    """Flag weak oracles and measure each one's kind. Reports use the stored result.

    Args:
        benchmark: The benchmark's folder.
        config: The cases, the sandbox and `repeats`.
        oracle: Only the oracles whose id matches this glob.

    Example:
        >>> audit("bench", Config(case=("acme__shop-7@*",)), oracle="c1").oracles[0].flags
    """
    context = Context(benchmark, config)

    def chosen(case: str) -> list[Oracle]:
        return [o for o in context.bench.oracles(case) if fnmatchcase(o.id, oracle or "*")]

    case_ids = [*filter(chosen, context.case_ids())]
    if oracle and not case_ids:
        raise InputError(f"no oracle of these cases matches {oracle!r}")
    with context.executing():
        case_ids = context.with_clones(case_ids)
        parts = in_parallel(
            "auditing", lambda c: _audit_case(context, c, chosen(c)), case_ids, context.width
        )
    return AuditResult(
        oracles=tuple(oracle for part in parts for oracle in part.oracles),
        faults={case: fault for part in parts for case, fault in part.faults.items()},
    )


def _audit_case(context: Context, case_id: str, oracles: list[Oracle]) -> AuditResult:
    repeats = context.config.repeats or DEFAULT_REPEATS
    try:
        grader = Grader(context, *context.open_case(case_id), oracles)
        grader.choose_environments()
        audits = [audit_oracle(grader, oracle, repeats) for oracle in grader.oracles]
    except StepError as error:
        log.warning("%s: %s", case_id, error)
        return AuditResult(faults={case_id: Failure.of(error)})
    audits = save_audit(grader, audits)
    return AuditResult(
        oracles=tuple(AuditedOracle(case=case_id, **dict(a)) for a in audits), faults={}
    )


def audit_oracle(grader: Grader, oracle: Oracle, repeats: int = 2) -> OracleAudit:
    """Audit one oracle, stored or not, in the case's environment for its language."""
    if oracle.language not in grader.environments:
        reason = grader.set_aside.get(oracle.id, "no environment")
        return OracleAudit(oracle=oracle.id, oracle_digest=oracle.digest, unchecked={"all": reason})
    return audit_subject(grader.subject(oracle, grader.verify(oracle).reference), repeats)


def save_audit(grader: Grader, audits: Iterable[OracleAudit]) -> list[OracleAudit]:
    """Store these audits for reports, keeping those of the case's other oracles."""
    results = grader.context.bench.results(grader.case.id)
    stored = {audit.oracle: audit for audit in results.audits().values()}
    fresh = {audit.oracle: _keeping_flaky(audit, stored.get(audit.oracle)) for audit in audits}
    results.save_note("audit", CaseAudit(oracles=(*(stored | fresh).values(),)))
    return list(fresh.values())


def _keeping_flaky(audit: OracleAudit, earlier: OracleAudit | None) -> OracleAudit:
    """Keep an earlier `flaky` flag unless the new audit had at least as many repeats."""
    if (
        earlier is None
        or earlier.oracle_digest != audit.oracle_digest
        or "flaky" not in earlier.flags
    ):
        return audit
    strength = earlier.repeats or DEFAULT_REPEATS
    if "flaky" in audit.flags or (audit.repeats or 0) >= strength:
        return audit
    kept = {
        "flags": ("flaky", *audit.flags),
        "evidence": {"flaky": earlier.evidence.get("flaky", ""), **audit.evidence},
        "unchecked": {check: why for check, why in audit.unchecked.items() if check != "flaky"},
        "repeats": strength,
    }
    return audit.model_copy(update=kept)
