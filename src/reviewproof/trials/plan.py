"""`run --dry-run`: the work still to do, and its cost where that can be known."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.records import Profile, Record, StepResult
from reviewproof.records.journal import Journal
from reviewproof.trials.lineup import Contestant, line_up
from reviewproof.trials.steps import Steps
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
    contestants = line_up(context)
    case_ids = context.with_clones(context.case_ids())
    work = {c.entrant.name: _plan_for(context, c, case_ids) for c in contestants}
    return Plan(cases=len(case_ids), reviewers=work)


def _plan_for(context: Context, contestant: Contestant, case_ids: list[str]) -> PlannedWork:
    entrant = contestant.entrant
    counts: Counter[str] = Counter()
    estimates: list[float | None] = []
    for case_id in case_ids:
        case, checkout = context.open_case(case_id, save=False)
        if contestant.ready and contestant.ready(case) is None:
            continue
        for repeat in range(entrant.repeats):
            steps = Steps(context, case, checkout, contestant, repeat)
            review = steps.stored_review()
            counts["trials"] += 1
            if review is None:
                estimates.append(_estimate(contestant, steps))
            if context.bench.oracles(case_id):
                counts["fixes"] += review is None or not steps.has_fix(review.active)
    past = [
        t for case in context.bench.case_ids() for t in context.bench.results(case).trials(entrant)
    ]
    usual_review = _usual_cost(entrant.filter or entrant.reviewer, [t.review for t in past])
    usual_fix = _usual_cost(
        contestant.fixer.profile, [t.fix for t in past if t.fix and t.fix.seconds]
    )
    return PlannedWork(
        trials=counts["trials"],
        reviews=len(estimates),
        fixes=counts["fixes"],
        review_dollars=_total([usual_review if cost is None else cost for cost in estimates]),
        fix_dollars=_total([usual_fix] * counts["fixes"]),
    )


def _estimate(contestant: Contestant, steps: Steps) -> float | None:
    estimate = getattr(contestant.reviewer, "estimate", None)
    if estimate is None or contestant.filter is not None:
        return None
    try:
        dollars: float | None = estimate(steps.reviewers_task(Journal()))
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
