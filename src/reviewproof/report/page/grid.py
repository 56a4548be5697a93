"""The data of the page's grid: a line for each known problem, and a mark for each entrant."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewproof.records import Trial
from reviewproof.records.scores import delivered
from reviewproof.report import words
from reviewproof.report.breakdowns import labels_of
from reviewproof.report.counting import groups, scored_rows
from reviewproof.report.excerpts import pull_request_url
from reviewproof.report.results import CaseEntry, Cell, Problem, Results, Row
from reviewproof.report.schema import Report

_SEARCHED = 20_000  # characters of a thread

Problems = Mapping[str, Sequence[Problem]]  # by case


class Mark(NamedTuple):
    style: str
    symbol: str
    meaning: str


_CAUGHT, _MISSED = Mark("pass", "\u2713", "caught"), Mark("miss", "\u2715", "missed")
_NO_REVIEW = Mark("fault", "\u2013", "no review")
_UNUSABLE = Mark("fault", "\u2715", "the review failed or could not be read")
_UNSCORED = {
    "fault": Mark("fault", "!", "not scored: a fault that is not the reviewer's"),
    "outdated": Mark("none", "?", "not scored: the test is newer than the result"),
    "not run": Mark("none", "\u00b7", "not run"),
}


def grid(report: Report, results: Results, problems: Problems) -> dict[str, object]:
    """A line's `marks` are indexes into the list of marks. Its `shares` are null unless counted."""
    names, marks = [*report.entrants], dict[Mark, int]()
    counted = {name: set[Problem]() for name in names}
    for group in (group for own in groups(results) for group in own):
        for name, rows in group.scored.items():
            counted[name].update(rows)
    for name in report.reviewers if report.judged else ():
        counted[name].update(p for own in problems.values() for p in scored_rows(name, own))
    withheld = {(entry.case, entry.oracle) for entry in report.withheld}
    lines = []
    for index, entry in enumerate(results.cases):
        own: Sequence[Problem | None] = problems[entry.case.id]
        for p in own or [None]:
            shown = (_mark(p.cells[name] if p else None, entry.trials[name]) for name in names)
            is_withheld = p is not None and (entry.case.id, p.id) in withheld
            line = {
                "index": index,
                "marks": [marks.setdefault(mark, len(marks)) for mark in shown],
                "shares": [p.cells[n].share if p and p in counted[n] else None for n in names],
                "tags": [*_tags(entry, p), *["left out for now"] * is_withheld],
                "harm": any(_harmful(entry.trials[name]) for name in report.reviewers),
            }
            lines.append(line | _description(entry, p, report))
    return {
        "names": names,
        "reviewers": len(report.reviewers),  # the controls follow them
        "rivals": [[names.index(name) for name in own.caught] for own in report.overlaps],
        "harmMeasured": any(line.harm for line in report.reviewers.values()),
        "marks": [mark._asdict() for mark in marks],
        "lines": lines,
    }


def _description(entry: CaseEntry, problem: Problem | None, report: Report) -> dict[str, object]:
    case, change = entry.case, entry.case.change
    comments = [*filter(None, [problem.comment])] if problem else case.comments
    labels = labels_of(problem) if problem else {"repository": change.repo}
    searched = [case.id, f"{change.repo}#{change.pr_number}", pull_request_url(case), change.title]
    searched += [text for c in comments for text in (c.file, c.text[:_SEARCHED])]
    return {
        "case": case.id,
        "id": problem.id if problem else "",
        "gist": words.gist(comments[0].request if problem and comments else change.title, 200),
        "text": " ".join(filter(None, searched)).lower(),
        "labels": {name: value for name, value in labels.items() if name in report.breakdowns},
    }


def _tags(entry: CaseEntry, problem: Problem | None) -> Iterator[str]:
    if problem is None:
        yield "clean change" if entry.case.twin else "no test"
    elif isinstance(problem, Row):
        yield from ["weak test"] * bool(problem.audit and problem.audit.flags)
        yield from ["set aside"] * (problem.set_aside is not None)


def _harmful(trials: Sequence[Trial]) -> bool:
    return any(trial.harm and trial.harm.broken and not trial.failure for trial in trials)


def _mark(cell: Cell | None, trials: Sequence[Trial]) -> Mark:
    """For a case with no known problem: the number of findings."""
    reviews = [review for trial in trials if (review := trial.settled_review)]
    if cell and cell.state != "scored":
        return _UNSCORED[cell.state]
    if not reviews:
        return _UNSCORED["fault" if trials else "not run"]
    if not any(map(delivered, reviews)) and not (cell and cell.share):
        return _NO_REVIEW if all(review.state == "missing" for review in reviews) else _UNUSABLE
    if cell is None:
        return Mark("none count", str(reviews[0].count), words.some(reviews[0].count, "finding"))
    mark = _scored(cell)
    if _harmful(trials):
        return Mark(f"{mark.style} harm", mark.symbol, f"{mark.meaning}, and broke other tests")
    return mark


def _scored(cell: Cell) -> Mark:
    tries = len(cell.rulings or cell.verdicts)
    matched = sum(finding is not None for finding in cell.rulings.values())
    hits = matched if cell.rulings else round(cell.share * tries)
    if hits in (0, tries):
        return _CAUGHT if hits else _MISSED
    if not cell.rulings:
        return Mark("some", f"{hits}/{tries}", f"caught in {hits} of {tries} repeats")
    most = _CAUGHT if cell.share else _MISSED
    meaning = f"{most.meaning}: {hits} of {tries} judges found a match"
    return Mark(f"{most.style} small", f"{hits}/{tries}", meaning)
