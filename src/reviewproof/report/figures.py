"""One entrant's line of the report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import get_args

from reviewproof.records import Entrant, Finding, Place, ReviewState, Source, StepResult, Trial
from reviewproof.records.scores import ScoreTables, delivered
from reviewproof.report.counting import Group
from reviewproof.report.rates import Estimator, count, share_of
from reviewproof.report.results import Results, Row
from reviewproof.report.schema import FalseAlarms, Figures, HarmCount, Pair, SourceRate


def figures(
    entrant: Entrant,
    results: Results,
    groups: Sequence[Group],
    estimator: Estimator,
    lifts: Mapping[Source | None, Pair],
    scores: ScoreTables,
) -> Figures:
    """Work out one entrant's figures. `groups` and `lifts` have one entry for each source."""
    name = entrant.name
    rows = [row for group in groups for row in group.scored[name]]
    rate = estimator.rate(rows, share_of(name))
    by_source = {
        source: estimator.rate([r for r in rows if r.oracle.source == source], share_of(name))
        for source in results.sources
    }
    counted = sum(len(group.rows) for group in groups)
    by_case = {entry.case.id: entry.trials[name] for entry in results.cases}
    trials = [trial for own in by_case.values() for trial in own]
    reviews = [review for review in (t.settled_review for t in trials) if review]
    attempts = [review for review in reviews if review.state != "missing"]
    findings = {case: mean for case, own in by_case.items() if (mean := _findings(own)) is not None}
    behind_catches = sum(findings[case] for case in {row.case.id for row in rows})
    states = Counter(review.state for review in reviews)
    # `run` passes over a case whose oracles are all set aside.
    due = [e for e in results.cases if not e.rows or any(row.set_aside is None for row in e.rows)]
    not_run = sum(not entry.trials[name] for entry in due)
    dollars, seconds = _dollars(attempts), _total(review.seconds for review in attempts)
    unflagged = [row for row in rows if row.audit and not row.audit.flags]
    audited = any(row.audit for row in rows)
    return Figures(
        **dict(rate),
        pass_rate_per_case=_per_case(name, rows),
        pass_rate_by_repeat=_by_repeat(entrant, rows),
        unflagged=estimator.rate(unflagged, share_of(name)) if audited else None,
        by_source={s: SourceRate(**dict(own), lift=lifts.get(s)) for s, own in by_source.items()},
        lift=lifts.get(groups[0].source) if len(groups) == 1 else None,
        false_alarms=_false_alarms(results, name),
        could_look_up=entrant.could_look_up,
        published=entrant.is_published,
        max_findings=entrant.max_findings,
        partial=len(rows) < counted if counted else not_run > 0,
        ranked=any(name in group.ranked for group in groups),
        not_run=not_run,
        findings=count(sum(findings.values())),
        findings_per_case=fmean(findings.values()) if findings else None,
        findings_per_catch=behind_catches / rate.passed if rate.passed else None,
        reviews={state: states[state] for state in get_args(ReviewState)},
        useful_share=scores.useful_share.get(name),
        harm=_harm(t for entry in results.cases if entry.rows for t in entry.trials[name]),
        dollars_per_review=None if dollars is None else dollars / len(attempts),
        minutes_per_review=None if seconds is None else seconds / 60 / len(attempts),
        review_dollars=dollars,
        fix_dollars=_dollars(t.fix for t in trials if t.fix and not t.fix.unsettled),
        scores=scores.scores.get(name, {}),
        control=entrant.control,
        reviewer=entrant.reviewer,
        filter=entrant.filter,
        fixer=entrant.fixer,
    )


def _false_alarms(results: Results, name: str) -> FalseAlarms | None:
    """Count findings on clean twins. Failed reviews are left out."""
    twins = [
        (entry.case.twin.places, reviews)
        for entry in results.cases
        if entry.case.twin and (reviews := [*filter(delivered, entry.reviews(name))])
    ]
    if not twins:
        return None
    flagged = [
        fmean(any(_covers(finding, place) for finding in review.active) for review in reviews)
        for places, reviews in twins
        for place in places
    ]
    return FalseAlarms(
        changes=len(twins),
        findings_per_change=fmean(fmean(r.count for r in reviews) for _, reviews in twins),
        places=len(flagged),
        flagged=count(sum(flagged)),
    )


def _covers(finding: Finding, place: Place) -> bool:
    start = finding.start_line or 0
    is_at = start <= place.end_line and (finding.end_line or start) >= place.start_line
    return finding.file == place.file and is_at


def _findings(trials: Iterable[Trial]) -> float | None:
    counts = [review.count for review in (t.settled_review for t in trials) if review]
    return fmean(counts) if counts else None


def _per_case(name: str, rows: Sequence[Row]) -> float | None:
    by_case: dict[str, list[float]] = {}
    for row in rows:
        by_case.setdefault(row.case.id, []).append(row.cells[name].share)
    return fmean(map(fmean, by_case.values())) if rows else None


def _by_repeat(entrant: Entrant, rows: Sequence[Row]) -> tuple[float, ...]:
    """Each repeat's pass rate, on the oracles that have every repeat."""
    cells = (row.cells[entrant.name].verdicts for row in rows)
    whole = [verdicts for verdicts in cells if len(verdicts) == entrant.repeats]
    repeats = range(entrant.repeats if whole else 0)
    return tuple(fmean(own[repeat].outcome == "passed" for own in whole) for repeat in repeats)


def _harm(trials: Iterable[Trial]) -> HarmCount | None:
    settled = [trial for trial in trials if trial.review and not trial.failure]
    found = [(t.case, t.harm) for t in settled if t.harm and not t.harm.reason]
    measured, harmed = {case for case, _ in found}, {case for case, harm in found if harm.broken}
    known = measured | {t.case for t in settled if t.review and not t.review.count}
    return HarmCount(cases=len(harmed), measured=len(measured), known=len(known)) if found else None


def _dollars(steps: Iterable[StepResult]) -> float | None:
    return _total(step.usage.dollars if step.usage else None for step in steps)


def _total(values: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown."""
    given = list(values)
    known = [value for value in given if value is not None]
    return sum(known) if known and len(known) == len(given) else None
