"""`score`: run scorers over the stored reviews."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from pydantic import ValidationError

from reviewproof.engine import plugins
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.parallel import in_parallel
from reviewproof.engine.steps import Step, run_step
from reviewproof.records import Case, Entrant, Failure, Record, Review, StepResult
from reviewproof.records.journal import Journal
from reviewproof.records.scores import (
    MODEL_BASED,
    NO_COMMIT,
    OVERALL,
    RULE_BASED,
    Score,
    ScoredReview,
    ScorerEntry,
    review_key,
)
from reviewproof.scoring.base import Answer, Scorer, ScoreTask
from reviewproof.store.scores import load_scores, save_scorer, save_scores
from reviewproof.util.errors import InputError, SetupError, StepError, Stopped
from reviewproof.util.interruption import check_interrupted

log = logging.getLogger(__name__)

Read = Callable[[str], bytes | None]
_NO_TEXT = Score(reason="only the number of findings was recorded, not their text")


class ScoreSummary(Record):
    """What `score` did. The reviews in `faults` have no score; the next run retries them."""

    scorers: tuple[str, ...]
    cases: int
    reviews: int
    faults: tuple[Failure, ...]
    dollars: float  # what this run is known to have spent


class _Answered(StepResult):
    answer: str = ""


@dataclass(frozen=True)
class _Loaded:
    entry: ScorerEntry
    scorer: Scorer

    @property
    def reads_code(self) -> bool:
        return bool(getattr(self.scorer, "reads_code", False))


def score(benchmark: Path | str, config: Config | None = None) -> ScoreSummary:
    """Score the stored reviews without execution. Stored scores are reused, so this resumes.

    Raises Stopped when the budget is spent or the user interrupts.

    Args:
        benchmark: The benchmark's folder.
        config: The cases and the scorers; by default `rules`.

    Example:
        >>> score("bench", Config(scorers={"text": "text"})).reviews
    """
    context = Context(benchmark, config)
    entrants = [entrant for entrant in context.bench.entrants() if entrant.control is None]
    if not entrants:
        raise InputError(f"{benchmark} has no reviews; `run` a reviewer or `import reviews` first")
    case_ids = context.case_ids()
    wanted = context.config.scorers or {"rules": "rules"}
    scorers = [_load(context, name, entry) for name, entry in wanted.items()]
    for loaded in scorers:
        save_scorer(context.bench, loaded.entry)
    work = partial(_score_case, context, scorers, entrants)
    done = in_parallel("scoring", work, case_ids, context.config.jobs)
    return ScoreSummary(
        scorers=tuple(wanted),
        cases=len(case_ids),
        reviews=sum(reviews for reviews, _ in done),
        faults=tuple(fault for _, faults in done for fault in faults),
        dollars=context.budget.spent,
    )


def _load(context: Context, name: str, entry: str | Mapping[str, object]) -> _Loaded:
    known = context.bench.note(f"scorers/{name}", ScorerEntry)
    if name in (MODEL_BASED, RULE_BASED, OVERALL) or (known and known.profile.kind == "recorded"):
        raise InputError(
            f"the name {name} is taken by other scores; name the scorer with NAME=SPEC"
        )
    scorer = plugins.load("scorer", plugins.parse_spec(name, entry), context.services)
    return _Loaded(ScorerEntry(name=name, profile=scorer.profile), scorer)


def _score_case(
    context: Context, scorers: Sequence[_Loaded], entrants: Sequence[Entrant], case_id: str
) -> tuple[int, list[Failure]]:
    """How many reviews the case has, and what kept any from being scored."""
    case, results = context.bench.case_with_bugs(case_id), context.bench.results(case_id)
    reviews = [
        (entrant, trial.repeat, trial.review, review_key(trial.review))
        for entrant in entrants
        for trial in results.trials(entrant)
        if trial.review is not None and not trial.review.unsettled
    ]
    if not reviews:
        return 0, []
    read: Read = _nothing
    if any(loaded.reads_code for loaded in scorers):
        case, read = _with_code(context, case)
    faults = []
    for loaded in scorers:
        before = load_scores(context.bench, case, loaded.entry)
        # Code may have come within reach since, so its readers rely on their stored answers.
        reusable = () if loaded.reads_code else before
        kept = {(s.reviewer, s.repeat, s.review): s.score for s in reusable if not s.score.failure}
        scored = []
        for entrant, repeat, review, key in reviews:
            result = kept.get((entrant.name, repeat, key))
            if result is None:
                reader = read if loaded.reads_code else _nothing
                task = _task(context, case, entrant, repeat, review, reader)
                result = _NO_TEXT if review.count > len(task.findings) else _try(loaded, task)
            scored.append(
                ScoredReview(reviewer=entrant.name, repeat=repeat, review=key, score=result)
            )
            faults += [result.failure] if result.failure else []
        if tuple(scored) != before:
            save_scores(context.bench, case, loaded.entry, scored)
    return len(reviews), faults


def _nothing(path: str) -> None:
    return None


def _with_code(context: Context, case: Case) -> tuple[Case, Read]:
    """Open the case's files. It clones only for a case that lacks even its diff."""
    if case.change.head == NO_COMMIT or (case.change.diff and context.clones.repos is None):
        return case, _nothing
    try:
        case, checkout = context.open_case(case.id)
    except SetupError as error:
        log.warning("%s; scoring %s without its files", error, case.id)
        return case, _nothing
    return case, cache(checkout.read)


def _task(
    context: Context, case: Case, entrant: Entrant, repeat: int, review: Review, read: Read
) -> ScoreTask:
    journal, findings = Journal(), review.active if review.state == "ok" else ()
    # Prose still holds the findings that a filter dropped.
    text = review.text if findings == review.findings and review.state != "failed" else None
    once = partial(_once, context, case.id, journal)
    return ScoreTask(case, findings, entrant, repeat, text, journal, read, once)


def _once(
    context: Context, case: str, outer: Journal, inputs: Mapping[str, object], ask: Answer
) -> str:
    step = Step(context.bench.results(case), "answer", inputs, _Answered)
    answered = run_step(context, step, lambda journal: _Answered(answer=ask(journal))).value
    outer.notes += answered.notes
    if answered.usage:
        outer.spend(answered.usage)
    answered.raise_if_unsettled()
    return answered.answer


def _try(loaded: _Loaded, task: ScoreTask) -> Score:
    check_interrupted()
    try:
        result = _checked(loaded.scorer.score(task))
    except StepError as error:
        fault = "provider" if error.fault == "reviewer" else error.fault
        failure = Failure(kind=error.kind, fault=fault, message=error.message)
        result = Score(failure=failure, reason=error.message)
    except (Stopped, InputError, SetupError, OSError):
        raise
    except Exception as error:  # a bug, ours or a plug-in's, must not end the run or score a 0
        failure = Failure(kind="exception", fault="harness", message=repr(error))
        result = Score(failure=failure, reason=f"the scorer failed with {error!r}")
    notes = tuple(dict.fromkeys([*result.notes, *task.journal.notes]))
    return result.model_copy(update={"usage": task.journal.usage or result.usage, "notes": notes})


def _checked(result: Score | float) -> Score:
    try:
        return result if isinstance(result, Score) else Score(value=float(result))
    except (ValidationError, TypeError):
        message = f"the scorer gave {result!r}, not a number from 0 to 1"
        raise StepError("malformed", "harness", message) from None
