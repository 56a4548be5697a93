"""`run --dry-run`: the work still to do, what it will cost, and what it can show."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from reviewproof.contracts import Spec
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader, open_grader
from reviewproof.engine.plugins import parse_spec
from reviewproof.records import Profile, Record, Review
from reviewproof.records.journal import Journal
from reviewproof.stats.rates import smallest_gap
from reviewproof.trials.estimates import NOTHING, Estimate, one_step, rates_for, usual
from reviewproof.trials.lineup import LoadedEntrant, line_up
from reviewproof.trials.reviews import first_findings
from reviewproof.trials.trial import TrialSteps
from reviewproof.util.errors import StepError

_DISAGREEMENT = 0.2  # the share of cases on which two reviewers differ, about as on c-CRAB


class PlannedWork(Record):
    """`fixes` is an upper bound: an empty review needs none. A cost of None is unknown."""

    trials: int
    reviews: int
    fixes: int
    reviewing: Estimate
    fixing: Estimate
    review_dollars: float | None  # the middle of the range
    fix_dollars: float | None
    writes: tuple[str, ...]  # what a hosted reviewer would change on its forge


class Plan(Record):
    cases: int
    reviewers: dict[str, PlannedWork]
    stages: dict[str, Estimate]  # the work that is no reviewer's own, such as running tests
    smallest_gap: float | None  # between two pass rates, that these cases show four times in five

    @property
    def total(self) -> Estimate:
        steps = (work.reviewing + work.fixing for work in self.reviewers.values())
        return sum([*steps, *self.stages.values()], NOTHING)


def plan(benchmark: Path | str, config: Config | None = None, *, more_cases: int = 0) -> Plan:
    """Say what `run` would do. It needs no key, runs no tool or test, and writes no result.

    Args:
        benchmark: The benchmark's folder.
        config: As for `run`.
        more_cases: Also count this many cases that are still to be made.

    Example:
        >>> plan("bench", Config.load()).total.dollars
    """
    context = Context(benchmark, config)
    context.services = replace(context.services, dry_run=True)
    entrants = line_up(context)
    graders = [open_grader(context, c, save=False) for c in context.with_clones(context.case_ids())]
    work = {e.entrant.name: _plan_for(context, e, graders, more_cases) for e in entrants}
    clusters = len({grader.case.cluster for grader in graders if grader.oracles}) + more_cases
    pairs = math.comb(sum(loaded.entrant.control is None for loaded in entrants), 2)
    tests = usual("test").times(sum(own.fixes for own in work.values()), context.config.jobs)
    return Plan(
        cases=len(graders) + more_cases,
        reviewers=work,
        stages={"tests": tests},
        smallest_gap=smallest_gap(clusters, _DISAGREEMENT, pairs or 1) if clusters else None,
    )


def _plan_for(
    context: Context, loaded: LoadedEntrant, graders: Sequence[Grader], more_cases: int
) -> PlannedWork:
    entrant, config = loaded.entrant, context.config
    counts, due = _work_left(loaded, graders)
    if loaded.reviewer or entrant.control:
        more = more_cases * entrant.repeats
        counts += Counter(trials=more, reviews=more * bool(loaded.reviewer))
        counts["fixes"] += more * (entrant.control != "none")
    bench = context.bench
    past = [trial for case in bench.case_ids() for trial in bench.results(case).trials(entrant)]
    reviews = [trial.settled_review for trial in past if trial.settled_review]
    fixes = [t.fix for t in past if t.fix and t.fix.seconds and not t.fix.unsettled]
    tool = loaded.reviewer.loaded if loaded.reviewer and not loaded.filter else None
    profile, spec = _reviewing(loaded, config)
    priced = [] if reviews else _ask(tool, "estimate", loaded, due)
    review = one_step(profile, rates_for(spec, config.models), reviews, priced)
    fixer_rates = rates_for(parse_spec("fixer", config.fixer or ""), config.models)
    fix = one_step(loaded.fixer.profile, fixer_rates, fixes)
    at_once = config.calls if profile.paid else config.jobs
    reviewing = review.times(counts["reviews"], 1 if profile.kind == "hosted" else at_once)
    fixing = fix.times(counts["fixes"], config.calls if loaded.fixer.profile.paid else config.jobs)
    return PlannedWork(
        trials=counts["trials"],
        reviews=counts["reviews"],
        fixes=counts["fixes"],
        reviewing=reviewing,
        fixing=fixing,
        review_dollars=fmean(reviewing.dollars) if reviewing.dollars else None,
        fix_dollars=fmean(fixing.dollars) if fixing.dollars else None,
        writes=tuple(line for own in _ask(tool, "planned_writes", loaded, due) for line in own),
    )


def _work_left(
    loaded: LoadedEntrant, graders: Sequence[Grader]
) -> tuple[Counter[str], list[tuple[Grader, int]]]:
    """The number of trials, reviews and fixes, and each due review's case and repeat."""
    counts: Counter[str] = Counter()
    due = []
    for grader in graders:
        ready = loaded.ready and loaded.ready(grader.case.with_bugs(grader.oracles))
        for repeat in range(0 if loaded.ready and ready is None else loaded.entrant.repeats):
            trial = TrialSteps(grader, loaded, repeat)
            review = _stored_review(loaded, trial, ready)
            due += [(grader, repeat)] * (review is None)
            findings = review and first_findings(review, loaded.entrant.max_findings).active
            needs_fix = findings is None or (findings and not trial.fix_step(findings).stored())
            counts.update(
                trials=1, reviews=review is None, fixes=bool(grader.oracles and needs_fix)
            )
    return counts, due


def _stored_review(
    loaded: LoadedEntrant, trial: TrialSteps, review: Review | None
) -> Review | None:
    """The review that the trial would use without doing any work."""
    if review is None and (found := trial.review_step().stored()):
        review = None if loaded.history.is_due(found.value) else found.value
    if review is None or loaded.filter is None or review.state != "ok":
        return review
    found = trial.filter_step(review).stored()
    return found.value if found else None


def _reviewing(loaded: LoadedEntrant, config: Config) -> tuple[Profile, Spec]:
    """What makes the entrant's review. A judge makes one call, on a review that is paid for."""
    name = loaded.entrant.name
    if loaded.filter is None:
        return loaded.entrant.reviewer, parse_spec(name, config.reviewers.get(name, name))
    judge = parse_spec(name, config.reviewers[name.removesuffix("+judge")]).options["judge"]
    options = judge if isinstance(judge, Mapping) else {"model": judge}
    return Profile(kind="llm", paid=True), Spec(name, "llm", options=options)


def _ask(
    reviewer: object, method: str, loaded: LoadedEntrant, due: Sequence[tuple[Grader, int]]
) -> list[Any]:
    """What the reviewer says of each case, if it has that optional method and can tell."""
    answers = []
    for grader, repeat in due if hasattr(reviewer, method) else ():
        future = loaded.entrant.reviewer.sees_future
        with suppress(StepError):
            task = grader.context.task(
                grader.case, grader.checkout, Journal(), repeat, future=future
            )
            answers.append(getattr(reviewer, method)(task))
    return [answer for answer in answers if answer is not None]
