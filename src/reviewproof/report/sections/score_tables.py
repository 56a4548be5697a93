"""Scores without execution, and how far they agree with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reviewproof.records.scores import Agreement
from reviewproof.report import words
from reviewproof.report.schema import Ranking, Report
from reviewproof.report.sections.table import Linked, Section, tabulate
from reviewproof.report.words import UNKNOWN, number

Scores = Mapping[str, Mapping[str, float | None]]  # by reviewer, then by score


def _parts_by_score(scores: Scores) -> dict[str, list[str]]:
    """A part is named `SCORE.PART`, but a score's own name can hold a dot too."""
    names = dict.fromkeys(name for own in scores.values() for name in own)
    found: dict[str, list[str]] = {}
    for name in names:
        whole = name.rpartition(".")[0]
        found.setdefault(whole if whole in names else name, []).append(name)
    return found


def _score_table(scores: Scores, title: str, columns: Mapping[str, str]) -> Section:
    """A missing score keeps its column, so that it is seen to be missing."""
    rows = [[name, *(number(own.get(key), 3) for key in columns)] for name, own in scores.items()]
    return Section(title, ["reviewer", *columns.values()], rows if columns else ())


def scores(figures: Scores, notes: Sequence[str]) -> list[Section]:
    """Every score side by side, and then the parts of each."""
    parts = _parts_by_score(figures)
    table = _score_table(figures, "Scores without execution", {name: name for name in parts})
    caution = "From 0 to 1. A small gap may be chance: `compare --scores` tests it."
    return [replace(table, notes=[caution, *notes])] + [
        _score_table(
            figures, f"Parts of {score}", {k: k[len(score) + 1 :] or "score" for k in keys}
        )
        for score, keys in parts.items()
        if len(keys) > 1
    ]


def _estimate(ranking: Ranking, name: str) -> str:
    own = ranking.reviewers.get(name)
    return f"{words.percent(own.value)} ({words.span(own.interval, 0)})" if own else UNKNOWN


def score_overview(report: Report) -> Section:
    """The one table of a short report on which nothing was executed."""
    main = report.main_rankings
    cells = {
        name: {
            f"F1, {r.judge}" if r.measure == "F1" else r.scorer: Linked(
                _estimate(r, name), missed=name if report.judged else None
            )
            for r in main
        }
        | {"findings /case": number(line.findings_per_case)}
        for name, line in report.reviewers.items()
        if main
    }
    return tabulate("Results", "reviewer", cells, ["In brackets: the likely range (95%)."])


def precision_and_recall(report: Report) -> list[Section]:
    by_scorer: dict[str, list[Ranking]] = {}
    for ranking in (ranking for ranking in report.rankings if ranking.measure != "score"):
        by_scorer.setdefault(ranking.scorer, []).append(ranking)
    return [
        tabulate(
            f"Under {scorer}",
            "reviewer",
            {name: {r.measure: _estimate(r, name) for r in own} for name in own[0].reviewers},
            ["Counts are pooled over cases. In brackets: the 95% interval."],
        )
        for scorer, own in by_scorer.items()
    ]


def score_gaps(rankings: Sequence[Ranking]) -> Section:
    """For rankings of one pair."""
    cells = {
        f"{r.measure}, {r.judge}" if r.measure != "score" else r.scorer: {
            **{name: _estimate(r, name) for name in r.reviewers},
            "gap, points": words.points(gap.difference),
            "95% interval": words.points_span(gap.interval),
            "adjusted p": words.p_value(gap.p_adjusted),
        }
        for r in sorted(rankings, key=lambda ranking: ranking.measure)
        for gap in r.pairs
    }
    note = "In brackets: the 95% interval. A gap is taken on the cases that both have."
    return tabulate("Results", "score", cells, [note])


def agreement(rows: Sequence[Agreement]) -> Section:
    said = {True: "yes", False: "no", None: UNKNOWN}
    cells = {
        row.score: {
            "trials": f"{row.trials:,}",
            "AUC": number(row.auc, 2),
            "95% interval": " to ".join(f"{end:.2f}" for end in row.interval or ()) or UNKNOWN,
            "rank correlation": number(row.rank_correlation, 2),
            "same order": said[row.same_order],
        }
        for row in rows
    }
    by_note: dict[str, list[str]] = {}
    for row in rows:
        if row.note:
            by_note.setdefault(row.note, []).append(row.score)
    notes = [
        "Those scores only read the reviews. AUC says how far to trust one: of two reviews, how "
        "often it prefers the one that caught the problem to the one that missed. 1 is always, "
        "and 0.5 is no better than a coin toss.",
        *(f"{', '.join(names)}: {note}." for note, names in by_note.items()),
    ]
    return tabulate("Do those scores agree with execution?", "score", cells, notes if cells else ())
