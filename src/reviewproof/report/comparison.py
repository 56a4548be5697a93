"""What one entrant gained and lost against another, oracle by oracle."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal

from reviewproof.records import Entrant, Flag, Record, digest
from reviewproof.report import words
from reviewproof.report.counting import groups, scored_rows
from reviewproof.report.document import Document, markdown, terminal
from reviewproof.report.rates import Estimator, share_of
from reviewproof.report.results import Results, Row
from reviewproof.report.schema import ClusterBy, Pair, Rate
from reviewproof.report.sections import Section
from reviewproof.report.summary import to_settle
from reviewproof.stats.rates import ALPHA
from reviewproof.util.errors import InputError

ComparisonFormat = Literal["table", "json", "markdown"]


class ChangedOracle(Record):
    """`a` and `b` are the shares of their repeats that passed."""

    case: str
    oracle: str
    a: float
    b: float
    comment: str
    flags: tuple[Flag, ...]


class Comparison(Record):
    """`difference` is b's pass rate less a's, on the oracles that both have."""

    notice: str | None
    summary: tuple[str, ...]
    a: str
    b: str
    rates: dict[str, Rate]
    difference: float
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    distinguishable: bool
    worse: bool  # b is distinguishably worse than a
    cases_needed: int | None
    unpaired: int  # oracles that were tried, but on which one of the two has no verdict
    unusable: dict[str, float]  # the share of each one's reviews that failed or were unparsed
    gained: tuple[ChangedOracle, ...]
    lost: tuple[ChangedOracle, ...]


def find_entrant(entrants: Sequence[Entrant], name: str) -> Entrant:
    """One that a fixer has acted for."""
    entrant = next((entrant for entrant in entrants if entrant.name == name), None)
    if entrant is None:
        known = ", ".join(entrant.name for entrant in entrants) or "none"
        raise InputError(f"no reviewer is named {name!r}; this benchmark has {known}")
    if entrant.fixer is None:
        raise InputError(
            f"{name} has no verdicts yet; run it with `--reviewer {name} --fixer SPEC`"
        )
    return entrant


def compare_entrants(
    results: Results, a: str, b: str, estimator: Estimator, *, planned: bool, notice: str | None
) -> Comparison:
    _check_comparable(find_entrant(results.entrants, a), find_entrant(results.entrants, b))
    group = next(group for group in groups(results) if a in group.scored)
    as_reported = not planned and {a, b} <= set(group.ranked)
    paired = scored_rows(a, scored_rows(b, results.counted))
    rows = group.denominator if as_reported else paired
    if not rows:
        raise InputError(f"{a} and {b} have no oracle on which both have a verdict")
    others = [two for two in combinations(group.ranked, 2) if as_reported and {*two} != {a, b}]
    pair = estimator.pairs([(*two, rows) for two in ((b, a), *others)])[0]
    tried = [r for r in results.counted if {r.cells[a].state, r.cells[b].state} != {"not run"}]
    changes = [_changed(row, a, b) for row in rows if row.cells[a].share != row.cells[b].share]
    clusters = len(estimator.clusters(rows, share_of(a))[1])
    unusable = {name: _unusable(results, name, rows) for name in (a, b)}
    left_out = len(tried) - len(rows)
    said = list(_summary(pair, 1 + len(others), clusters, estimator.cluster_by, left_out))
    said += [
        f"{name}: {bad:,} of {words.some(total, 'review')} failed or could not be parsed, "
        "which counts as a miss. `report` says why."
        for name, (bad, total) in unusable.items()
        if bad
    ]
    return Comparison(
        notice=notice,
        summary=tuple(said),
        a=a,
        b=b,
        rates={name: estimator.rate(rows, share_of(name)) for name in (a, b)},
        difference=pair.difference,
        interval=pair.interval,
        p=pair.p,
        p_adjusted=pair.p_adjusted,
        distinguishable=pair.distinguishable,
        worse=pair.distinguishable and pair.difference < 0,
        cases_needed=pair.cases_needed,
        unpaired=len(tried) - len(paired),
        unusable={name: bad / total for name, (bad, total) in unusable.items()},
        gained=tuple(change for change in changes if change.b > change.a),
        lost=tuple(change for change in changes if change.b < change.a),
    )


def _check_comparable(a: Entrant, b: Entrant) -> None:
    if a.name == b.name:
        raise InputError("name two different reviewers")
    if digest(a.fixer) != digest(b.fixer):
        fixers = dict.fromkeys(words.describe(entrant.fixer) for entrant in (a, b))
        which = " and ".join(fixers) + (" with other settings" if len(fixers) == 1 else "")
        raise InputError(
            f"{a.name} and {b.name} had different fixers ({which}), so their scores don't "
            "compare; run both with one fixer"
        )


def _unusable(results: Results, name: str, rows: Sequence[Row]) -> tuple[int, int]:
    """Of the reviews behind these rows: how many failed or were unparsed, and how many in all."""
    cases = {row.case.id for row in rows}
    trials = (t for entry in results.cases if entry.case.id in cases for t in entry.trials[name])
    states = [review.state for review in (t.settled_review for t in trials) if review]
    return sum(state in ("failed", "unparsed") for state in states), len(states)


def _changed(row: Row, a: str, b: str) -> ChangedOracle:
    return ChangedOracle(
        case=row.case.id,
        oracle=row.oracle.id,
        a=row.cells[a].share,
        b=row.cells[b].share,
        comment=row.comment.request if row.comment else "",
        flags=row.audit.flags if row.audit else (),
    )


def _summary(pair: Pair, tests: int, clusters: int, by: ClusterBy, left_out: int) -> Iterator[str]:
    better = "is better than" if pair.difference > 0 else "is worse than"
    relation = better if pair.distinguishable else "can't be told apart from"
    yield (
        f"{pair.a} {relation} {pair.b}: {words.points(pair.difference)} points (95% interval "
        f"{words.points_span(pair.interval)}, p {words.p_value(pair.p_adjusted)})."
    )
    if not pair.distinguishable:
        yield to_settle(pair, by)
    if 2 * 0.5**clusters >= ALPHA:
        samples = "independent cases" if by == "case" else "repositories"
        yield f"With so few {samples}, no gap however large could be told from chance."
    if tests > 1 and not pair.distinguishable and pair.p < ALPHA:
        yield (
            f"As in the report, p allows for all {tests} pairs of reviewers. If this pair was "
            f"chosen before the results were seen, `--planned` tests it alone."
        )
    if left_out:
        yield f"Left out: {words.some(left_out, 'oracle')} on which a reviewer has no verdict."


def render_comparison(comparison: Comparison, format: ComparisonFormat = "table") -> str:
    if format == "json":
        return comparison.model_dump_json(indent=1)
    document = comparison_document(comparison)
    return markdown(document) if format == "markdown" else terminal(document)


def comparison_document(comparison: Comparison) -> Document:
    rates = [
        [name, words.fraction(rate), words.percent(rate.pass_rate), words.span(rate.interval)]
        for name, rate in comparison.rates.items()
    ]
    shown = [
        Section("Results", ("reviewer", "passed", "pass rate", "95% interval"), rates),
        Section(f"Lost by {comparison.b}", notes=[*map(_line, comparison.lost)]),
        Section(f"Gained by {comparison.b}", notes=[*map(_line, comparison.gained)]),
    ]
    gained, lost = words.some(len(comparison.gained), "oracle"), len(comparison.lost)
    title = f"Against {comparison.a}, {comparison.b} gained {gained} and lost {lost:,}"
    return Document(title, comparison.notice, comparison.summary, shown)


def _line(change: ChangedOracle) -> str:
    about = list[str](change.flags)
    if {change.a, change.b} != {0, 1}:
        about.append(f"{change.a:.0%} to {change.b:.0%} of repeats")
    marks = f" ({', '.join(about)})" if about else ""
    comment = words.clipped(words.printable(change.comment), 120)
    return f"{change.case} {change.oracle}{marks}: {comment}"
