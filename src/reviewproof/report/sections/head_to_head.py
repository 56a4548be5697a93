"""Reviewers two at a time."""

from dataclasses import replace

from reviewproof.report import summary, words
from reviewproof.report.schema import Overlap, Pair, Report
from reviewproof.report.sections.table import Linked, Section, tabulate

_BEST_PAIRS = 6


def pairs(report: Report) -> Section:
    cells = {
        f"{pair.a} vs {pair.b}" + f" ({pair.source})" * report.is_split: {
            "result": _result(report, pair),
            "gap, points": words.points(pair.difference),
            "95% interval": words.points_span(pair.interval),
            "adjusted p": words.p_value(pair.p_adjusted),
            "cases needed": _needed(pair),
        }
        for pair in report.pairs
    }
    table = tabulate("Head to head", "pair", cells)
    notes = [
        f"Paired by {report.cluster_by}. The p value allows for testing several pairs at once and "
        "the interval does not, so go by the result."
    ]
    if any(pair.sequential for pair in report.pairs):
        notes.append(
            "The run could stop once it had its answer, so p and intervals allow for that."
        )
    if "cases needed" in table.headers:
        notes.append(
            "Cases needed: a rough total that would show the gap four times in five, taking it "
            f"as at least {summary.SMALL_POINTS} points. A true gap half as large needs two to "
            "four times as many."
        )
    return replace(table, notes=notes, text=2)


def _result(report: Report, pair: Pair) -> str:
    if pair.distinguishable:
        return f"{pair.a} is better"
    if pair.within:
        return f"tied, within {pair.within * 100:g} points"
    return (
        f"{leans}, unproven"
        if (leans := summary.leaning(pair))
        else summary.too_few(report.cluster_by)
    )


def _needed(pair: Pair) -> str:
    return words.UNKNOWN if pair.distinguishable or pair.within else f"{pair.cases_needed:,}+"


def best_pairs(report: Report) -> Section:
    cells = {
        f"{pair.a} + {pair.b}" + f" ({own.source})" * report.is_split: {
            "caught by either": f"{words.amount(pair.caught)}/{own.problems:,}",
            "only the first": _catches(pair.only_a, own, caught=pair.a, missed=pair.b),
            "only the second": _catches(pair.only_b, own, caught=pair.b, missed=pair.a),
        }
        for own in report.overlaps
        for pair in own.pairs[: max(2, _BEST_PAIRS // len(report.overlaps))]
        if pair.caught
    }
    note = (
        "Each review was judged by itself; acting on two at once was not tested. Two tools also "
        "bring the findings and the price of both."
    )
    return tabulate("The best pairs", "pair", cells, [*summary.best_pairs(report), note])


def own_catches(report: Report) -> Section:
    cells = {
        name + f" ({own.source})" * report.is_split: {
            "caught": f"{words.amount(caught)}/{own.problems:,}",
            "by no other reviewer": _catches(own.alone[name], own, only=name),
        }
        for own in report.overlaps
        for name, caught in own.caught.items()
    }
    return tabulate("Each reviewer's own catches", "reviewer", cells)


def _catches(count: float, own: Overlap, **filters: str) -> str:
    return Linked(words.amount(count), source=own.source, **filters) if count else "0"
