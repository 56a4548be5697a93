"""The page's grid: a line for each oracle, and a mark for each entrant."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewproof.records import Trial
from reviewproof.report import words
from reviewproof.report.results import CaseEntry, Cell, Results, Row
from reviewproof.report.schema import LeftOut


@dataclass(frozen=True)
class Mark:
    style: str
    symbol: str
    meaning: str


@dataclass(frozen=True)
class Line:
    case: str
    case_index: int
    oracle: str
    comment: str
    tags: Sequence[str]
    filters: Sequence[str]
    marks: Sequence[Mark]


_PASSED, _MISSED = Mark("pass", "\u2713", "passed"), Mark("miss", "\u2715", "missed")
_UNSCORED = {
    "fault": Mark("fault", "!", "not scored: a fault that is not the reviewer's"),
    "outdated": Mark("none", "?", "not scored: the oracle is newer than the verdict"),
    "not run": Mark("none", "\u00b7", "not run"),
}
LEGEND = [_PASSED, _MISSED, Mark("some", "1/2", "passed in some repeats"), *_UNSCORED.values()]


def lines(results: Results, names: Sequence[str], withheld: Sequence[LeftOut]) -> Iterator[Line]:
    held = {(entry.case, entry.oracle) for entry in withheld}
    reviewers = [entrant.name for entrant in results.reviewers]
    for index, entry in enumerate(results.cases):
        case = entry.case.id
        for row in entry.rows:
            tags = list[str](row.audit.flags if row.audit else ())
            tags += ["set aside"] * (row.set_aside is not None)
            tags += ["left out for now"] * ((case, row.oracle.id) in held)
            marks = [_mark(row.cells[name], entry.trials[name]) for name in names]
            comment = row.comment.request if row.comment else ""
            filters = _filters(row, reviewers, entry) + ["tagged"] * bool(tags)
            yield Line(case, index, row.oracle.id, _brief(comment), tags, filters, marks)
        if not entry.rows:
            marks = [_reviewed(entry.trials[name]) for name in names]
            yield Line(case, index, "", _brief(entry.case.change.title), ["no oracle"], (), marks)


def _brief(text: str) -> str:
    """The prose, or the code where there is nothing else."""
    prose = re.sub(r"(?s)```.*?(```|$)", " ", text[:1000]).strip()
    return words.clipped(words.printable(prose or re.sub(r"```\w*", " ", text[:1000])), 160)


def _filters(row: Row, reviewers: Sequence[str], entry: CaseEntry) -> list[str]:
    shares = {row.cells[name].share for name in reviewers if row.cells[name].state == "scored"}
    holds = {
        "split": len(shares) > 1,
        "nobody": shares == {0} and row.set_aside is None,
        "harm": any(_harmful(entry.trials[name]) for name in reviewers),
    }
    return [name for name, value in holds.items() if value]


def _harmful(trials: Sequence[Trial]) -> bool:
    return any(trial.harm and trial.harm.broken for trial in trials)


def _mark(cell: Cell, trials: Sequence[Trial]) -> Mark:
    if cell.state != "scored":
        return _UNSCORED[cell.state]
    repeats = len(cell.verdicts)
    passes = round(cell.share * repeats)
    some = Mark("some", f"{passes}/{repeats}", f"passed in {passes} of {repeats} repeats")
    mark = _PASSED if passes == repeats else some if passes else _MISSED
    if _harmful(trials):
        return Mark(f"{mark.style} harm", mark.symbol, f"{mark.meaning}, and broke other tests")
    return mark


def _reviewed(trials: Sequence[Trial]) -> Mark:
    """For a case with no oracle: the number of findings."""
    review = next(filter(None, (t.settled_review for t in trials)), None)
    if review is None:
        return _UNSCORED["fault" if trials else "not run"]
    return Mark("none", str(review.count), words.some(review.count, "finding"))
