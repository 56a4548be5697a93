"""From a benchmark's stored results to a Report."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import combinations

from reviewproof.records import Funnel, digest
from reviewproof.report import listings
from reviewproof.report.breakdowns import breakdowns
from reviewproof.report.counting import Group, groups, scored_rows
from reviewproof.report.figures import figures
from reviewproof.report.rates import Estimator, either
from reviewproof.report.results import Results, Row, read_results
from reviewproof.report.schema import Figures, FixerGroup, Pair, Rate, Report, ReportOptions
from reviewproof.report.scores import summarise_scores
from reviewproof.report.summary import next_steps, summary
from reviewproof.report.words import describe
from reviewproof.store import Benchmark

_CONTROL_ORDER = (None, "human", "generic", "none")


def build_report(bench: Benchmark, case_ids: Sequence[str], options: ReportOptions) -> Report:
    results = read_results(bench, case_ids, bench.entrants())
    estimator = Estimator(options.cluster_by)
    by_fixer = groups(results)
    scores = summarise_scores(bench, case_ids, results.entrants)
    lifts = {lift.a: lift for group in by_fixer for lift in _lifts(group, estimator)}
    group_of = {entrant.name: group for group in by_fixer for entrant in group.entrants}
    lines = {
        e.name: figures(e, results, group_of.get(e.name), estimator, lifts.get(e.name), scores)
        for e in results.entrants
    }
    lines = _in_order(lines, by_fixer)
    reviewers = {name: line for name, line in lines.items() if not line.control}
    scored = {name: group_of[name].scored[name] for name in reviewers if name in group_of}
    ranked = [_rank(group, _fixer_name(group, by_fixer), lines, estimator) for group in by_fixer]
    report = Report(
        notice=bench.manifest.notice,
        version=version("reviewproof"),
        benchmark_hash=_hash(results),
        cluster_by=options.cluster_by,
        cases=len(results.cases),
        repositories=len({entry.case.change.repo for entry in results.cases}),
        oracles=len(results.rows),
        oracles_accepted=sum(row.oracle.decision == "accepted" for row in results.rows),
        oracles_audited=sum(row.audit is not None for row in results.rows),
        edited_after_review=tuple(e.case.id for e in results.cases if e.case.edited_after_review),
        reviewers=reviewers,
        controls={name: line for name, line in lines.items() if line.control},
        union=_union(scored, estimator),
        groups=tuple(group for group, _ in ranked),
        pairs=tuple(pair for _, pairs in ranked for pair in pairs),
        breakdowns=breakdowns(scored, estimator),
        agreement=scores.agreement,
        score_notes=scores.notes,
        funnel=bench.note("funnel", Funnel),
        set_aside=tuple(listings.set_aside(results)),
        withheld=tuple(listings.withheld(by_fixer)),
        flagged=tuple(listings.flagged(results)),
        faults=tuple(listings.faults(results)),
        unusable=tuple(listings.unusable(results)),
        harmed=tuple(listings.harmed(results)),
        findings=tuple(listings.findings(results)),
        verdicts=tuple(listings.verdicts(scored)),
        results=results,
    )
    return report.model_copy(update={"summary": summary(report), "next_steps": next_steps(report)})


def _in_order(lines: Mapping[str, Figures], by_fixer: Sequence[Group]) -> dict[str, Figures]:
    """By fixer, then by pass rate. Unranked reviewers follow by name, so as to imply no order."""
    place = {e.name: index for index, group in enumerate(by_fixer) for e in group.entrants}

    def key(name: str) -> tuple[int, int, bool, float, str]:
        line = lines[name]
        role, passed = _CONTROL_ORDER.index(line.control), line.passed if line.ranked else 0
        return place.get(name, len(by_fixer)), role, not line.ranked, -passed, name

    return {name: lines[name] for name in sorted(lines, key=key)}


def _fixer_name(group: Group, by_fixer: Sequence[Group]) -> str:
    """With a hash of its settings, where only those set it apart from another."""
    name = describe(group.fixer)
    alike = sum(describe(other.fixer) == name for other in by_fixer)
    return name if alike == 1 else f"{name} {digest(group.fixer)[:6]}"


def _rank(
    group: Group, fixer: str, lines: Mapping[str, Figures], estimator: Estimator
) -> tuple[FixerGroup, list[Pair]]:
    ranked = [name for name in lines if name in group.ranked]
    pairs = estimator.pairs([(a, b, group.denominator) for a, b in combinations(ranked, 2)])
    wins = bool(pairs) and all(pair.distinguishable for pair in pairs if pair.a == ranked[0])
    described = FixerGroup(
        fixer=fixer,
        oracles=len(group.denominator),
        entrants=tuple(name for name in lines if name in group.scored),
        ranked=tuple(ranked),
        winner=ranked[0] if wins else None,
    )
    return described, pairs


def _lifts(group: Group, estimator: Estimator) -> list[Pair]:
    if (generic := group.control("generic")) is None:
        return []
    reviewers = [entrant.name for entrant in group.entrants if entrant.control is None]
    matches = [(name, generic, scored_rows(generic, group.scored[name])) for name in reviewers]
    return estimator.pairs([match for match in matches if match[2]])


def _union(scored: Mapping[str, Sequence[Row]], estimator: Estimator) -> Rate:
    shares: dict[Row, list[float]] = {}
    for name, rows in scored.items():
        for row in rows:
            shares.setdefault(row, []).append(row.cells[name].share)
    return estimator.rate(list(shares), lambda row: either(shares[row]))


def _hash(results: Results) -> str:
    """Of what was asked, not of the results. An id holds the head's commit."""
    return digest([[e.case.id, [row.oracle.digest for row in e.rows]] for e in results.cases])
