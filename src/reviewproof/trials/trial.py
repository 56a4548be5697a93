"""One trial: review, fix, verdicts, and the optional harm check and attribution."""

import logging
import tempfile
from pathlib import Path

from reviewproof.engine.grader import PreparedCase
from reviewproof.records import Entrant, Failure, Finding, Fix, StepResult, Verdict
from reviewproof.store import Stored, TrialLinks
from reviewproof.store.results import CaseResults
from reviewproof.trials.harm import measure_harm
from reviewproof.trials.lineup import Contestant
from reviewproof.trials.steps import Steps
from reviewproof.util.disk import check_room
from reviewproof.util.errors import StepError
from reviewproof.util.interruption import check_interrupted

log = logging.getLogger(__name__)

MAX_ATTRIBUTED_FINDINGS = 50


def run_trial(prepared: PreparedCase, contestant: Contestant, repeat: int) -> TrialLinks | None:
    """Do what is not stored yet, and link the trial. None if there is no review for this case."""
    check_interrupted()
    entrant, results = contestant.entrant, prepared.context.bench.results(prepared.case.id)
    with results.changing(entrant, repeat) as earlier:
        links = _trial(prepared, contestant, repeat)
        if links is None:
            return None
        links = _keeping_extras(links, earlier or TrialLinks())
        if links != earlier:
            results.save_links(entrant, repeat, links)
    if links.fault:
        check_room(Path(tempfile.gettempdir()))
        log.warning("%s, %s: %s", prepared.case.id, entrant.name, links.fault.message)
    return links


def record_fault(results: CaseResults, entrant: Entrant, repeat: int, fault: Failure) -> None:
    """Say why a trial could not start, unless an earlier run has a result for it."""
    with results.changing(entrant, repeat) as earlier:
        if earlier is None:
            results.save_links(entrant, repeat, TrialLinks(fault=fault))


def _trial(prepared: PreparedCase, contestant: Contestant, repeat: int) -> TrialLinks | None:
    steps = Steps(prepared.context, prepared.case, prepared.checkout, contestant, repeat)
    links = TrialLinks()
    try:
        review = steps.review()
        if review is None:
            return None
        links = TrialLinks(review=review.key)
        _raise_if_unsettled(review.value)
        if prepared.verified:
            fix = steps.fix(review.value.active)
            links = links.model_copy(update={"fix": fix.key})
            _raise_if_unsettled(fix.value)
            links = _graded(prepared, steps, review.value.active, fix, repeat, links)
    except StepError as error:
        links = links.model_copy(update={"fault": Failure.of(error)})
    return links


def regrade(prepared: PreparedCase, entrant: Entrant, repeat: int) -> None:
    """Run new and edited oracles on the stored fix of an entrant that is not in this run."""
    results = prepared.context.bench.results(prepared.case.id)
    with results.changing(entrant, repeat) as links:
        if links and links.fix and not links.fault:
            _regrade(prepared, entrant, repeat, links, links.fix)


def _regrade(
    prepared: PreparedCase, entrant: Entrant, repeat: int, links: TrialLinks, fix: str
) -> None:
    results = prepared.context.bench.results(prepared.case.id)
    stored = {key: results.get("verdict", key, Verdict) for key in links.verdicts}
    current = {(v.oracle, v.oracle_digest) for v in stored.values()}
    outdated = [o for o in prepared.verified if (o.id, o.digest) not in current]
    if outdated:
        patch = results.get("fix", fix, Fix).patch
        kept = [key for key, v in stored.items() if all(v.oracle != o.id for o in outdated)]
        fresh = [prepared.grade(oracle, patch, repeat).key for oracle in outdated]
        update = {"verdicts": (*kept, *fresh), "earned_by": None}
        results.save_links(entrant, repeat, links.model_copy(update=update))


def _raise_if_unsettled(result: StepResult) -> None:
    if result.failure and result.unsettled:
        raise StepError(result.failure.kind, result.failure.fault, result.failure.message)


def _graded(
    prepared: PreparedCase,
    steps: Steps,
    findings: tuple[Finding, ...],
    fix: Stored[Fix],
    repeat: int,
    links: TrialLinks,
) -> TrialLinks:
    config = prepared.context.config
    patch = fix.value.patch
    # With no patch there is nothing to grade but the head, which is known to fail.
    verdicts = [prepared.grade(o, patch, repeat if patch else 0) for o in prepared.verified]
    update: dict[str, object] = {"verdicts": tuple(verdict.key for verdict in verdicts)}
    if config.harm:
        update["harm"] = measure_harm(prepared, patch).key
    if config.attribute:
        passed = {v.value.oracle for v in verdicts if v.value.outcome == "passed"}
        update["earned_by"] = _attribute(prepared, steps, findings, passed, repeat)
    return links.model_copy(update=update)


def _attribute(
    prepared: PreparedCase,
    steps: Steps,
    findings: tuple[Finding, ...],
    passed: set[str],
    repeat: int,
) -> dict[str, tuple[int, ...]] | None:
    """Fix each finding by itself. None if that could not be done; the score stands without it."""
    if not passed:
        return {}
    if len(findings) > MAX_ATTRIBUTED_FINDINGS:
        log.warning("%s: too many findings to attribute (%d)", prepared.case.id, len(findings))
        return None
    fixes = [steps.fix([finding]).value for finding in findings]
    if failures := [fix.failure for fix in fixes if fix.failure]:
        log.warning("%s: no attribution: %s", prepared.case.id, failures[0].message)
        return None
    return {
        oracle.id: tuple(
            index
            for index, fix in enumerate(fixes)
            if fix.patch and prepared.grade(oracle, fix.patch, repeat).value.outcome == "passed"
        )
        for oracle in prepared.verified
        if oracle.id in passed
    }


def _keeping_extras(links: TrialLinks, earlier: TrialLinks) -> TrialLinks:
    """A run without `--harm` or `--attribute` keeps what an earlier one found for the same fix."""
    if links.fix != earlier.fix:
        return links
    update: dict[str, object] = {"harm": links.harm or earlier.harm}
    if links.earned_by is None and links.verdicts == earlier.verdicts:
        update["earned_by"] = earlier.earned_by
    return links.model_copy(update=update)
