"""What one entrant gained and lost against another, oracle by oracle."""

from collections.abc import Iterator, Sequence

from reviewproof.records import Entrant, Flag, Record, Source
from reviewproof.records.scores import ScoreTables
from reviewproof.report import words
from reviewproof.report.build import pairings
from reviewproof.report.counting import fixer_of, groups, scored_rows
from reviewproof.report.figures import figures
from reviewproof.report.gate import Gate, gate
from reviewproof.report.rates import Estimator, Pairing, share_of
from reviewproof.report.results import Results, Row
from reviewproof.report.schema import Figures, Pair, Rate, ReportOptions
from reviewproof.report.summary import lean, noisier, to_settle
from reviewproof.stats.rates import ALPHA
from reviewproof.util.errors import InputError


class ChangedOracle(Record):
    """An oracle that was gained or lost. `a` and `b` are the shares of repeats that passed."""

    case: str
    oracle: str
    source: Source
    a: float
    b: float
    comment: str
    flags: tuple[Flag, ...]


class Comparison(Record):
    """`difference` is b's pass rate less a's, on the oracles that both have, over all sources."""

    notice: str | None
    summary: tuple[str, ...]
    a: str
    b: str
    rates: dict[str, Rate]
    figures: dict[str, Figures]  # each one's findings, cost, time and reviews, as in the report
    difference: float
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    distinguishable: bool
    by_source: tuple[Pair, ...]  # b against a, on each source
    worse: bool  # b is distinguishably worse than a, on any source
    gate: Gate | None
    cases_needed: int | None
    unpaired: int  # oracles that were tried, but on which one of the two has no verdict
    unusable: dict[str, float]  # the share of each one's reviews that failed or were unparsed
    gained: tuple[ChangedOracle, ...]
    lost: tuple[ChangedOracle, ...]


def compare_entrants(
    results: Results, a: str, b: str, options: ReportOptions, margin: float | None
) -> Comparison:
    """Compare two entrants, allowing for every pair in `results`. A margin adds the gate."""
    entrants = {entrant.name: entrant for entrant in results.entrants}
    _check_comparable(results, entrants[a], entrants[b])
    estimator = Estimator.of(results.entrants, options.cluster_by)
    own = next(own for own in groups(results, pool=options.pool) if a in own[0].scored)
    found = [Pairing(b, a, scored_rows(b, group.scored[a]), group.source) for group in own]
    if not (found := [pairing for pairing in found if pairing.rows]):
        raise InputError(f"{a} and {b} have no oracle on which both have a verdict")
    others = [pairing for pairing in pairings(own) if {pairing.a, pairing.b} != {a, b}]
    pairs = estimator.pairs(found + others)[: len(found)]
    rows = [row for pairing in found for row in pairing.rows]
    whole = pairs[0] if len(pairs) == 1 else estimator.pairs([Pairing(b, a, rows, None)])[0]
    # A run that stopped once it had its answer owes no verdict on the cases that it left.
    is_due = all if whole.sequential else any
    counted = (row for group in own for row in group.rows)
    tried = sum(is_due(row.cells[n].state != "not run" for n in (a, b)) for row in counted)
    lines = {n: figures(entrants[n], results, own, estimator, {}, ScoreTables()) for n in (a, b)}
    tested, unpaired = [*zip(found, pairs, strict=True)], tried - len(rows)
    decided = None
    if margin is not None:
        decided = gate(results, (lines[a], lines[b]), tested, estimator, margin, unpaired)
    said = [f"The gate: {decided.outcome}, as {decided.reason}."] if decided else []
    for pairing, pair in tested if lines[b].total else ():
        said += _conclusion(pairing, pair, lines, estimator, len(pairs), len(others))
    changes = [_changed(row, a, b) for row in rows if row.cells[a].share != row.cells[b].share]
    return Comparison(
        notice=None,
        summary=(*said, *_cautions(lines, unpaired)),
        a=a,
        b=b,
        rates={n: estimator.rate(rows if lines[n].total else (), share_of(n)) for n in (a, b)},
        figures=lines,
        difference=whole.difference,
        interval=whole.interval,
        p=whole.p,
        p_adjusted=whole.p_adjusted,
        distinguishable=whole.distinguishable,
        by_source=tuple(pairs),
        worse=any(pair.distinguishable and pair.difference < 0 for pair in pairs),
        gate=decided,
        cases_needed=whole.cases_needed,
        unpaired=unpaired,
        unusable={name: line.failures / sum(line.reviews.values()) for name, line in lines.items()},
        gained=tuple(change for change in changes if change.b > change.a),
        lost=tuple(change for change in changes if change.b < change.a),
    )


def _check_comparable(results: Results, a: Entrant, b: Entrant) -> None:
    if a.name == b.name:
        raise InputError("name two different reviewers")
    if results.never_delivered(a.name):
        raise InputError(f"{a.name} gave no usable review, so it has no score; `report` says why")
    if fixer_of(a) != fixer_of(b):
        fixers = dict.fromkeys(words.describe(entrant.fixer) for entrant in (a, b))
        which = " and ".join(fixers) + (" with other settings" if len(fixers) == 1 else "")
        raise InputError(
            f"{a.name} and {b.name} had different fixers ({which}), so their scores don't "
            "compare; run both with one fixer"
        )


def _changed(row: Row, a: str, b: str) -> ChangedOracle:
    return ChangedOracle(
        case=row.case.id,
        oracle=row.oracle.id,
        source=row.oracle.source,
        a=row.cells[a].share,
        b=row.cells[b].share,
        comment=row.comment.request if row.comment else "",
        flags=row.audit.flags if row.audit else (),
    )


def _conclusion(
    pairing: Pairing,
    pair: Pair,
    lines: dict[str, Figures],
    estimator: Estimator,
    sources: int,
    other_pairs: int,
) -> Iterator[str]:
    prefix = f"On {words.PROBLEMS[pair.source][1]}: " * (sources > 1)
    better = "is better than" if pair.difference > 0 else "is worse than"
    relation = better if pair.distinguishable else "can't be told apart from"
    ahead, behind = (pair.a, pair.b) if pair.difference >= 0 else (pair.b, pair.a)
    buts = []
    if why := lines[ahead].could_look_up:
        buts.append(f"{why}, so it could have looked the fix up")
    if times := noisier(lines[ahead], lines[behind]):
        buts.append(f"makes {times} the findings")
    yield (
        f"{prefix}{pair.a} {relation} {pair.b}: {words.points(pair.difference)} points (95% "
        f"interval {words.points_span(pair.interval)}, p {words.p_value(pair.p_adjusted)})"
        + (f"; but {ahead} {' and '.join(buts)}." if buts else ".")
    )
    if not pair.distinguishable:
        yield " ".join([*lean(pair), to_settle(pair, estimator.cluster_by)])
    if 2 * 0.5 ** len(estimator.differences(pairing)[1]) >= ALPHA:
        samples = "independent cases" if estimator.cluster_by == "case" else "repositories"
        yield f"With so few {samples}, no gap however large could be told from chance."
    if other_pairs and not pair.distinguishable and pair.p < ALPHA:
        yield (
            f"As in the report, p allows for all {sources + other_pairs} pairs of reviewers. If "
            "this pair was chosen before the results were seen, `--planned` tests it alone."
        )


def _cautions(lines: dict[str, Figures], unpaired: int) -> Sequence[str]:
    said = []
    for name, line in lines.items():
        total = words.some(sum(line.reviews.values()), "review")
        effect = "which counts as a miss" if line.total else "so it has no score"
        if line.failures:
            said.append(
                f"{name}: {line.failures:,} of {total} failed or could not be parsed, {effect}."
            )
        if missing := line.reviews["missing"]:
            said.append(f"{name} has no review on {words.some(missing, 'case')}, {effect}.")
    if unpaired:
        said.append(
            f"Left out: {words.some(unpaired, 'oracle')} on which a reviewer has no verdict."
        )
    return said
