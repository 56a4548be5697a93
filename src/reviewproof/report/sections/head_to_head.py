"""Reviewers two at a time."""

from dataclasses import replace

from reviewproof.report import words
from reviewproof.report.schema import Pair, Report
from reviewproof.report.sections.table import Section, tabulate
from reviewproof.report.summary import SMALL_POINTS, leaning, too_few


def pairs(report: Report) -> Section:
    cells = {
        _named(report, pair, "vs"): {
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
            f"as at least {SMALL_POINTS} points. A true gap half as large needs two to four times "
            "as many."
        )
    return replace(table, notes=notes, text=2)


def _result(report: Report, pair: Pair) -> str:
    if pair.distinguishable:
        return f"{pair.a} is better"
    if pair.within:
        return f"tied, within {pair.within * 100:g} points"
    return f"{leans}, unproven" if (leans := leaning(pair)) else too_few(report.cluster_by)


def _named(report: Report, pair: Pair, joint: str) -> str:
    return f"{pair.a} {joint} {pair.b}" + f" ({pair.source})" * report.is_split


def _needed(pair: Pair) -> str:
    return words.UNKNOWN if pair.distinguishable or pair.within else f"{pair.cases_needed:,}+"


def complements(report: Report) -> Section:
    rows = [
        [
            _named(report, pair, "+"),
            f"{words.amount(pair.together)}/{pair.oracles:,}",
            *map(words.amount, (pair.only_a, pair.only_b)),
        ]
        for pair in sorted(report.pairs, key=lambda pair: -pair.together / pair.oracles)
    ]
    headers = ("pair", "passed by either", "only the first", "only the second")
    note = "Each review was fixed by itself; acting on two at once was not tested."
    return Section("Who complements whom", headers, rows, [note])
