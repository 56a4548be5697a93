"""Human comments as known problems, with judges' matches in the place of verdicts."""

from collections.abc import Iterator, Mapping

from reviewproof.records import Review
from reviewproof.records.scores import Score
from reviewproof.report.results import CaseEntry, Cell, Problem, Results

_Matches = Mapping[str, str]  # by comment: the finding that raises it


def judged_problems(results: Results) -> list[Problem]:
    """Every comment, or none if no judge has matched findings to comments."""
    found = []
    for entry in results.cases:
        judges = {e.name: dict(_judges(entry, e.name)) for e in results.entrants}
        sources = {row.id: row.source for row in entry.rows if row.oracle.bug}
        for comment in entry.case.comments:
            cells = {name: _cell(own, comment.id) for name, own in judges.items()}
            source = sources.get(comment.id, "comments")
            found.append(Problem(entry.case, comment.id, source, comment, None, cells))
    return found if any(cell.rulings for p in found for cell in p.cells.values()) else []


def _cell(judges: Mapping[str, _Matches], comment: str) -> Cell:
    rulings = {judge: matches.get(comment) for judge, matches in judges.items()}
    return Cell("scored" if rulings else "not run", rulings=rulings)


def _judges(entry: CaseEntry, name: str) -> Iterator[tuple[str, _Matches]]:
    for trial, review, scores in entry.scored(name):
        for scorer, score in scores.items():
            repeat = f"repeat {trial.repeat + 1}" if trial.repeat else ""
            for judge, matches in _matches(score, review).items():
                yield ", ".join(filter(None, [scorer, judge, repeat])), matches


def _matches(score: Score, review: Review) -> dict[str, _Matches]:
    """Only a score with a recall has tried every comment."""
    if score.matches is not None:
        return {"": score.matches}
    if "recall" not in score.parts:
        return {}
    return {
        judge if len(score.labels or ()) > 1 else "": {
            label.removeprefix("matches "): finding.message
            for label, finding in zip(labels, review.active, strict=False)
            if label.startswith("matches ")
        }
        for judge, labels in (score.labels or {}).items()
    }
