"""Scores without execution, and how far they agree with it."""

from collections.abc import Mapping
from dataclasses import replace

from reviewproof.report.schema import Report
from reviewproof.report.sections.table import Section, tabulate
from reviewproof.report.words import UNKNOWN, number


def _parts_by_score(report: Report) -> dict[str, list[str]]:
    """A part is named `SCORE.PART`, but a score's own name can hold a dot too."""
    names = dict.fromkeys(name for line in report.reviewers.values() for name in line.scores)
    found: dict[str, list[str]] = {}
    for name in names:
        whole = name.rpartition(".")[0]
        found.setdefault(whole if whole in names else name, []).append(name)
    return found


def _score_table(report: Report, title: str, columns: Mapping[str, str]) -> Section:
    """A missing score keeps its column, so that it is seen to be missing."""
    rows = [
        [name, *(number(line.scores.get(key), 3) for key in columns)]
        for name, line in report.reviewers.items()
    ]
    return Section(title, ["reviewer", *columns.values()], rows if columns else ())


def scores(report: Report) -> Section:
    columns = {name: name for name in _parts_by_score(report)}
    table = _score_table(report, "Scores without execution", columns)
    caution = "These are means with no test of significance, so a small gap may be chance."
    return replace(table, notes=[caution, *report.score_notes])


def score_parts(report: Report) -> list[Section]:
    return [
        _score_table(report, f"Parts of {score}", {k: k[len(score) + 1 :] or "score" for k in keys})
        for score, keys in _parts_by_score(report).items()
        if len(keys) > 1
    ]


def agreement(report: Report) -> Section:
    said = {True: "yes", False: "no", None: UNKNOWN}
    cells = {
        row.score: {
            "trials": f"{row.trials:,}",
            "AUC": number(row.auc, 2),
            "95% interval": " to ".join(f"{end:.2f}" for end in row.interval or ()) or UNKNOWN,
            "rank correlation": number(row.rank_correlation, 2),
            "same order": said[row.same_order],
        }
        for row in report.agreement
    }
    by_note: dict[str, list[str]] = {}
    for row in report.agreement:
        if row.note:
            by_note.setdefault(row.note, []).append(row.score)
    notes = [
        "AUC is the chance that a passing review outscores a failing one; 0.5 is a coin toss.",
        *(f"{', '.join(names)}: {note}." for note, names in by_note.items()),
    ]
    return tabulate("Do those scores agree with execution?", "score", cells, notes if cells else ())
