"""A reviewer's misses, each with its case and code, and their counts by what is known of them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from reviewproof.formats.places import place
from reviewproof.records import Record
from reviewproof.report.breakdowns import UNLABELLED, labels_of
from reviewproof.report.excerpts import pull_request_url
from reviewproof.report.results import Problem, Results, Row
from reviewproof.util.diff import parse_diff


class Miss(Record):
    case: str
    id: str  # of the oracle, or of the comment where nothing was executed
    url: str | None
    place: str
    comment: str
    code: str | None  # the commented lines
    known_fix: str | None  # where those are not stored: the reference fix's change to that file
    labels: dict[str, str]


class MissCount(Record):
    value: str
    missed: int
    total: int


def describe_misses(results: Results, missed: Sequence[Problem]) -> tuple[Miss, ...]:
    code = {entry.case.id: entry.code for entry in results.cases}
    return tuple(
        Miss(
            case=problem.case.id,
            id=problem.id,
            url=pull_request_url(problem.case),
            place=place(problem.comment),
            comment=problem.comment.request,
            code=lines or None,
            known_fix=None if lines else _known_fix(problem, problem.comment.file),
            labels=_labels(problem),
        )
        for problem in missed
        if problem.comment
        for lines in [code[problem.case.id].get(problem.comment.id)]
    )


def _known_fix(problem: Problem, path: str | None) -> str | None:
    """Return the first hunk of the problem's reference fix."""
    patch = problem.oracle.reference_patch if isinstance(problem, Row) else None
    files = sorted(parse_diff(patch or ""), key=lambda file: file.path != path)
    return next(("\n".join(hunk.lines) for file in files for hunk in file.hunks), None)


def _labels(problem: Problem) -> dict[str, str]:
    file = problem.comment and problem.comment.file
    return labels_of(problem) | {
        "file": f"{problem.case.change.repo}: {file}" if file else UNLABELLED
    }


def count_misses(
    problems: Sequence[Problem], missed: Sequence[Problem]
) -> Mapping[str, tuple[MissCount, ...]]:
    """Count the misses by each dimension that has labels, with the most missed value first."""
    every, lost = [*map(_labels, problems)], [*map(_labels, missed)]
    found = {}
    for dimension in every[0]:
        totals = Counter(labels[dimension] for labels in every)
        if totals.keys() != {UNLABELLED} and (dimension != "source" or len(totals) > 1):
            counts = Counter(labels[dimension] for labels in lost).most_common()
            found[dimension] = tuple(
                MissCount(value=v, missed=n, total=totals[v]) for v, n in counts
            )
    return found
