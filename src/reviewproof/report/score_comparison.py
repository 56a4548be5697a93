"""Two reviewers on the scores that were made without execution."""

from collections.abc import Iterator, Sequence

from reviewproof.records import Record
from reviewproof.report import words
from reviewproof.report.judged import judged_problems
from reviewproof.report.rankings import rankings
from reviewproof.report.rates import Estimator
from reviewproof.report.results import Problem, Results
from reviewproof.report.schema import Ranking, ReportOptions, main_rankings
from reviewproof.report.score_summary import F1_MEANS, beats, under
from reviewproof.stats.rates import ALPHA
from reviewproof.util.errors import InputError


class ChangedComment(Record):
    case: str
    id: str
    comment: str


class ScoreComparison(Record):
    """Each ranking has the two reviewers and one pair, whose `difference` is b's score less a's."""

    notice: str | None = None
    summary: tuple[str, ...]
    a: str
    b: str
    rankings: tuple[Ranking, ...]
    gained: tuple[ChangedComment, ...]  # comments that most judges matched for b, and not for a
    lost: tuple[ChangedComment, ...]


def compare_scored(results: Results, a: str, b: str, options: ReportOptions) -> ScoreComparison:
    """Compare two reviewers' scores, allowing for every pair in `results`."""
    if a == b:
        raise InputError("name two different reviewers")
    found = [
        r.model_copy(update={"reviewers": {n: r.reviewers[n] for n in (a, b)}, "pairs": (gap,)})
        for r in rankings(results, Estimator(options.cluster_by))
        if (gap := r.gap(b, a))
    ]
    if not found:
        raise InputError(f"{a} and {b} have no score in common; `score` makes them")
    judged = [p for p in judged_problems(results) if p.cells[a].rulings and p.cells[b].rulings]
    return ScoreComparison(
        summary=tuple(_conclusions(found, a, b)),
        a=a,
        b=b,
        rankings=tuple(found),
        gained=tuple(_changed(p) for p in judged if p.cells[b].share > p.cells[a].share),
        lost=tuple(_changed(p) for p in judged if p.cells[b].share < p.cells[a].share),
    )


def _changed(problem: Problem) -> ChangedComment:
    comment = problem.comment.request if problem.comment else ""
    return ChangedComment(case=problem.case.id, id=problem.id, comment=comment)


def _conclusions(found: Sequence[Ranking], a: str, b: str) -> Iterator[str]:
    main = main_rankings(found)
    parts = [[r for r in found if r.measure == measure] for measure in ("precision", "recall")]
    for own in filter(None, [main, *parts]):
        gaps = words.listed(words.points(ranking.pairs[0].difference) for ranking in own)
        shown = sum(ranking.pairs[0].distinguishable for ranking in own)
        if beats(own, b, a) or beats(own, a, b):
            relation = "better" if beats(own, b, a) else "worse"
            yield f"{b} is {relation} than {a} {under(own)}: {gaps} points."
        elif shown:
            yield (
                f"{b} against {a} is unsettled {under(own)}: {gaps} points, which is beyond "
                f"chance in {shown} of the {len(own)}."
            )
        else:
            yield f"{b} can't be told apart from {a} {under(own)}: {gaps} points."
    if any(r.pairs[0].p < ALPHA <= r.pairs[0].p_adjusted for r in found):
        yield (
            "As in the report, p allows for all pairs of reviewers, and the interval does not. If "
            "this pair was chosen before the results were seen, `--planned` tests it alone."
        )
    yield "No fix was tested." + f" {F1_MEANS}" * (main[0].measure == "F1")
