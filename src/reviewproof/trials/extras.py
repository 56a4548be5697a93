"""Attribution, and keeping what `--harm` and `--attribute` found in an earlier run."""

import logging
from collections.abc import Callable, Sequence

from reviewproof.engine.grader import Grader
from reviewproof.records import Finding, Fix
from reviewproof.store import Stored, TrialLinks
from reviewproof.util.errors import StepError

log = logging.getLogger(__name__)

MAX_ATTRIBUTED_FINDINGS = 50


def attribute(
    grader: Grader,
    fix: Callable[[Sequence[Finding]], Stored[Fix]],
    findings: Sequence[Finding],
    passed: set[str],
    repeat: int,
) -> dict[str, tuple[int, ...]] | None:
    """Fix each finding by itself. None if that could not be done; the score stands without it."""
    if not passed:
        return {}
    if len(findings) > MAX_ATTRIBUTED_FINDINGS:
        log.warning("%s: too many findings to attribute (%d)", grader.case.id, len(findings))
        return None
    fixes = [fix([finding]).value for finding in findings]
    try:
        for one in fixes:
            one.raise_if_unsettled()
        return {
            oracle.id: tuple(
                index
                for index, one in enumerate(fixes)
                if one.patch and grader.grade(oracle, one.patch, repeat).value.outcome == "passed"
            )
            for oracle in grader.verified
            if oracle.id in passed
        }
    except StepError as error:
        log.warning("%s: no attribution: %s", grader.case.id, error)
        return None


def keeping_extras(links: TrialLinks, earlier: TrialLinks) -> TrialLinks:
    """A run without `--harm` or `--attribute` keeps what an earlier one found for the same fix."""
    if links.fix != earlier.fix:
        return links
    update: dict[str, object] = {"harm": links.harm or earlier.harm}
    if links.earned_by is None and links.verdicts == earlier.verdicts:
        update["earned_by"] = earlier.earned_by
    return links.model_copy(update=update)
