"""One entrant's line of the report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import get_args

from reviewproof.records import Entrant, ReviewState, StepResult, Trial
from reviewproof.records.scores import ScoreTables
from reviewproof.report.counting import Group
from reviewproof.report.rates import Estimator, count, share_of
from reviewproof.report.results import Results, Row
from reviewproof.report.schema import Figures, HarmCount, Pair


def figures(
    entrant: Entrant,
    results: Results,
    group: Group | None,
    estimator: Estimator,
    lift: Pair | None,
    scores: ScoreTables,
) -> Figures:
    name = entrant.name
    rows = group.scored[name] if group else ()
    rate = estimator.rate(rows, share_of(name))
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
        lift=lift,
        partial=_partial(results, group, len(rows), not_run),
        ranked=bool(group and name in group.ranked),
        not_run=not_run,
        findings=count(sum(findings.values())),
        findings_per_case=fmean(findings.values()) if findings else None,
        findings_per_catch=behind_catches / rate.passed if rate.passed else None,
        reviews={state: states[state] for state in get_args(ReviewState)},
        useful_share=scores.useful_share.get(name),
        harm=_harm(trials),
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


def _partial(results: Results, group: Group | None, scored: int, not_run: int) -> bool:
    if group is None or not results.counted:
        return not_run > 0
    return scored < len(results.counted) - len(group.withheld)


def _findings(trials: Iterable[Trial]) -> float | None:
    counts = [review.count for review in (t.settled_review for t in trials) if review]
    return fmean(counts) if counts else None


def _per_case(name: str, rows: Sequence[Row]) -> float | None:
    passes, sizes = Estimator("case").clusters(rows, share_of(name))
    return fmean(p / size for p, size in zip(passes, sizes, strict=True)) if rows else None


def _by_repeat(entrant: Entrant, rows: Sequence[Row]) -> tuple[float, ...]:
    """On the oracles that have every repeat, so that the spread is the reviewer's alone."""
    cells = (row.cells[entrant.name].verdicts for row in rows)
    whole = [verdicts for verdicts in cells if len(verdicts) == entrant.repeats]
    repeats = range(entrant.repeats if whole else 0)
    return tuple(fmean(own[repeat].outcome == "passed" for own in whole) for repeat in repeats)


def _harm(trials: Iterable[Trial]) -> HarmCount | None:
    found = [(t.case, t.harm) for t in trials if t.harm and not t.harm.reason and not t.failure]
    harmed = {case for case, harm in found if harm.broken}
    return HarmCount(cases=len(harmed), measured=len({c for c, _ in found})) if found else None


def _dollars(steps: Iterable[StepResult]) -> float | None:
    return _total(step.usage.dollars if step.usage else None for step in steps)


def _total(values: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    given = list(values)
    known = [value for value in given if value is not None]
    return sum(known) if known and len(known) == len(given) else None
