"""`run --dry-run`: the work still to do, and its cost where that can be known."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader, open_grader
from reviewproof.records import Profile, Record, Review, StepResult
from reviewproof.records.journal import Journal
from reviewproof.trials.lineup import LoadedEntrant, line_up
from reviewproof.trials.reviews import first_findings
from reviewproof.trials.trial import TrialRunner
from reviewproof.util.errors import StepError


class PlannedWork(Record):
    """`fixes` is an upper bound: an empty review needs none. A cost of None is unknown."""

    trials: int
    reviews: int
    fixes: int
    review_dollars: float | None
    fix_dollars: float | None


class Plan(Record):
    cases: int
    reviewers: dict[str, PlannedWork]


def plan(benchmark: Path | str, config: Config | None = None) -> Plan:
    """What `run` would do. No reviewer, fixer or test runs, and no result is written."""
    context = Context(benchmark, config)
    entrants = line_up(context)
    case_ids = context.with_clones(context.case_ids())
    work = {c.entrant.name: _plan_for(context, c, case_ids) for c in entrants}
    return Plan(cases=len(case_ids), reviewers=work)


def _plan_for(context: Context, loaded: LoadedEntrant, case_ids: list[str]) -> PlannedWork:
    entrant = loaded.entrant
    counts: Counter[str] = Counter()
    estimates: list[float | None] = []
    for case_id in case_ids:
        grader = open_grader(context, case_id, save=False)
        ready = loaded.ready and loaded.ready(grader.case.with_bugs(grader.oracles))
        if loaded.ready and ready is None:
            continue
        for repeat in range(entrant.repeats):
            trial = TrialRunner(grader, loaded, repeat)
            review = _stored_review(loaded, trial, ready)
            counts["trials"] += 1
            if review is None:
                estimates.append(_estimate(loaded, grader))
            if grader.oracles:
                findings = review and first_findings(review, entrant.max_findings).active
                counts["fixes"] += findings is None or bool(
                    findings and not trial.fix_step(findings).stored()
                )
    past = [
        t for case in context.bench.case_ids() for t in context.bench.results(case).trials(entrant)
    ]
    usual_review = _usual_cost(entrant.filter or entrant.reviewer, [t.review for t in past])
    usual_fix = _usual_cost(loaded.fixer.profile, [t.fix for t in past if t.fix and t.fix.seconds])
    return PlannedWork(
        trials=counts["trials"],
        reviews=len(estimates),
        fixes=counts["fixes"],
        review_dollars=_total([usual_review if cost is None else cost for cost in estimates]),
        fix_dollars=_total([usual_fix] * counts["fixes"]),
    )


def _stored_review(
    loaded: LoadedEntrant, trial: TrialRunner, review: Review | None
) -> Review | None:
    """The review that the trial would use without doing any work."""
    if review is None and (found := trial.review_step().stored()):
        review = None if loaded.history.is_due(found.value) else found.value
    if review is None or loaded.filter is None or review.state != "ok":
        return review
    found = trial.filter_step(review).stored()
    return found.value if found else None


def _estimate(loaded: LoadedEntrant, grader: Grader) -> float | None:
    estimate = getattr(loaded.reviewer and loaded.reviewer.loaded, "estimate", None)
    if estimate is None or loaded.filter is not None:
        return None
    future = loaded.entrant.reviewer.sees_future
    try:
        task = grader.context.task(grader.case, grader.checkout, Journal(), future=future)
        dollars: float | None = estimate(task)
    except StepError:
        return None
    return dollars


def _usual_cost(profile: Profile, results: Sequence[StepResult | None]) -> float | None:
    """The mean cost of this step in the entrant's stored trials."""
    if not profile.paid:
        return 0
    costs = [r.usage.dollars for r in results if r and r.usage and r.usage.dollars is not None]
    return sum(costs) / len(costs) if costs else None


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))
