"""`audit`: check every oracle, including those that `run` sets aside."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from reviewproof.authoring.flags.subject_audit import Subject, audit_subject
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import PreparedCase, prepare
from reviewproof.engine.parallel import in_parallel
from reviewproof.records import CaseAudit, Failure, Oracle, OracleAudit, Record
from reviewproof.util.errors import StepError

log = logging.getLogger(__name__)

DEFAULT_REPEATS = 3


class AuditedOracle(OracleAudit):
    case: str


class AuditResult(Record):
    """`faults` holds the cases that a fault of ours kept from being audited."""

    oracles: tuple[AuditedOracle, ...] = ()
    faults: dict[str, Failure]


def audit(benchmark: Path | str, config: Config | None = None) -> AuditResult:
    """Flag weak oracles and measure each one's kind. Reports use the stored result."""
    context = Context(benchmark, config)
    case_ids = [case for case in context.case_ids() if context.bench.oracles(case)]
    _ = context.sandbox
    case_ids = context.with_clones(case_ids)
    parts = in_parallel("auditing", partial(_audit_case, context), case_ids, context.config.jobs)
    return AuditResult(
        oracles=tuple(oracle for part in parts for oracle in part.oracles),
        faults={case: fault for part in parts for case, fault in part.faults.items()},
    )


def _audit_case(context: Context, case_id: str) -> AuditResult:
    repeats = context.config.repeats or DEFAULT_REPEATS
    try:
        prepared = prepare(context, case_id)
        audits = [audit_oracle(prepared, oracle, repeats) for oracle in prepared.oracles]
    except StepError as error:
        log.warning("%s: %s", case_id, error)
        return AuditResult(faults={case_id: Failure.of(error)})
    save_audit(prepared, audits)
    return AuditResult(
        oracles=tuple(AuditedOracle(case=case_id, **dict(a)) for a in audits), faults={}
    )


def audit_oracle(prepared: PreparedCase, oracle: Oracle, repeats: int = 2) -> OracleAudit:
    """Audit one oracle, stored or not, in the case's environment for its language."""
    if oracle.language not in prepared.environments:
        reason = prepared.set_aside.get(oracle.id, "no environment")
        return OracleAudit(oracle=oracle.id, oracle_digest=oracle.digest, unchecked={"all": reason})
    subject = Subject(
        oracle=oracle,
        comment=oracle.comment_in(prepared.case),
        checkout=prepared.checkout,
        reference=_reference(prepared, oracle),
        run=lambda test, patch, repeat: prepared.grade(test, patch, repeat).value,
    )
    return audit_subject(subject, repeats)


def _reference(prepared: PreparedCase, oracle: Oracle) -> str | None:
    """The first reference that passes, else the first there is."""
    first = None
    for patch in filter(None, prepared.reference_patches(oracle)):
        if prepared.grade(oracle, patch).value.outcome == "passed":
            return patch
        first = first or patch
    return first


def save_audit(prepared: PreparedCase, audits: Iterable[OracleAudit]) -> None:
    """Store these audits for reports, keeping those of the case's other oracles."""
    results = prepared.context.bench.results(prepared.case.id)
    stored = results.note("audit", CaseAudit) or CaseAudit()
    merged = {entry.oracle: entry for entry in (*stored.oracles, *audits)}
    results.save_note("audit", CaseAudit(oracles=tuple(merged.values())))
