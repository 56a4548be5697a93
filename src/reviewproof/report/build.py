"""From a benchmark's stored results to a Report."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import chain, combinations

from reviewproof.records import Entrant, Funnel, Source, digest
from reviewproof.report import listings
from reviewproof.report.breakdowns import breakdowns
from reviewproof.report.cautions import cautions, next_steps
from reviewproof.report.counting import Group, groups, scored_rows
from reviewproof.report.figures import figures
from reviewproof.report.judged import judged_problems
from reviewproof.report.overlap import overlap
from reviewproof.report.rankings import rankings
from reviewproof.report.rates import Estimator, Pairing, either
from reviewproof.report.results import Problem, Results, read_results
from reviewproof.report.schema import (
    Figures,
    FixerGroup,
    Pair,
    Ranking,
    Rate,
    Report,
    ReportOptions,
    SourceSize,
    main_rankings,
)
from reviewproof.report.scores import summarise_scores
from reviewproof.report.summary import best_pairs, conclusions
from reviewproof.report.words import describe
from reviewproof.store import Benchmark

_CONTROL_ORDER = (None, "human", "generic", "none")


def build_report(
    bench: Benchmark, entrants: Sequence[Entrant], selection: Sequence[str], options: ReportOptions
) -> Report:
    case_ids = bench.case_ids(selection)
    results = read_results(bench, case_ids, entrants)
    estimator = Estimator.of(entrants, options.cluster_by)
    by_fixer = groups(results, pool=options.pool)
    every = [group for own in by_fixer for group in own]
    scores = summarise_scores(results)
    lifts = [lift for own in by_fixer for lift in _lifts(own, estimator)]
    pairs = [pair for own in by_fixer for pair in estimator.pairs(pairings(own))]
    groups_of = {e.name: [group for group in every if e.name in group.scored] for e in entrants}
    lines = {}
    for e in entrants:
        own_lifts = {lift.source: lift for lift in lifts if lift.a == e.name}
        lines[e.name] = figures(e, results, groups_of[e.name], estimator, own_lifts, scores)
    ranked = rankings(results, estimator)
    lines = _in_order(lines, by_fixer, ranked)
    reviewers = {name: line for name, line in lines.items() if not line.control}
    scored = {
        name: [row for group in groups_of[name] for row in group.scored[name]]
        for name in reviewers
        if groups_of[name]
    }
    judged = (
        {}
        if any(scored.values())
        else _judged(
            results, [n for n in reviewers if any(n in r.reviewers for r in main_rankings(ranked))]
        )
    )
    overlaps = [overlap(group.ranked, group.rows, group.source) for group in every]
    overlaps += [overlap([*judged], next(iter(judged.values()), []), None)]
    report = Report(
        name=bench.path.absolute().name,
        selection=tuple(selection),
        hidden=tuple(e.name for e in bench.entrants() if e.name not in lines),
        notice=bench.manifest.notice,
        version=version("reviewproof"),
        benchmark_hash=_hash(results),
        cluster_by=options.cluster_by,
        cases=len(results.cases),
        repositories=len({entry.case.change.repo for entry in results.cases}),
        oracles=len(results.rows),
        oracles_accepted=sum(row.oracle.decision == "accepted" for row in results.rows),
        oracles_rejected=sum(entry.rejected for entry in results.cases),
        oracles_audited=sum(row.audit is not None for row in results.rows),
        sources={source: _size(results, source) for source in results.sources},
        sources_agree=_sources_agree(pairs),
        edited_after_review=tuple(e.case.id for e in results.cases if e.case.edited_after_review),
        reviewers=reviewers,
        controls={name: line for name, line in lines.items() if line.control},
        union=_union(scored, estimator),
        groups=tuple(_described(group, every, lines, pairs) for group in every),
        pairs=tuple(pairs),
        overlaps=tuple(filter(None, overlaps)),
        rankings=tuple(ranked),
        judged=bool(judged),
        breakdowns=breakdowns(judged or scored, estimator),
        agreement=scores.agreement,
        score_notes=scores.notes,
        funnel=bench.note("funnel", Funnel),
        set_aside=tuple(listings.set_aside(results)),
        withheld=tuple(listings.withheld(every)),
        flagged=tuple(listings.flagged(results)),
        faults=tuple(listings.faults(results)),
        unusable=tuple(listings.unusable(results)),
        harmed=tuple(listings.harmed(results)),
        findings=tuple(listings.findings(results)),
        verdicts=tuple(listings.verdicts(scored)),
        results=results,
    )
    paragraphs, warnings = tuple(conclusions(report)), tuple(cautions(report))
    summary = (*chain(*paragraphs), *warnings, *best_pairs(report))
    said = {"summary": summary, "conclusions": paragraphs, "cautions": warnings}
    return report.model_copy(update=said | {"next_steps": next_steps(report)})


def _judged(results: Results, names: Sequence[str]) -> dict[str, list[Problem]]:
    """By reviewer: the comments on which a judge has ruled."""
    problems = judged_problems(results)
    return {name: own for name in names if (own := scored_rows(name, problems))}


def pairings(own: Sequence[Group]) -> list[Pairing]:
    """Each two ranked reviewers on the oracles that they share, with the one ahead there first."""
    found = []
    for group in own:
        for a, b in combinations(group.ranked, 2):
            if rows := group.shared(a, b):
                is_ahead = sum(row.cells[a].share - row.cells[b].share for row in rows) > -1e-9
                found.append(
                    Pairing(a, b, rows, group.source)
                    if is_ahead
                    else Pairing(b, a, rows, group.source)
                )
    return found


def _in_order(
    lines: Mapping[str, Figures], by_fixer: Sequence[Sequence[Group]], ranked: Sequence[Ranking]
) -> dict[str, Figures]:
    """By fixer, then by pass rate. Unranked reviewers follow by name, so as to imply no order.

    Where nothing was executed, by their mean over the scorers.
    """
    main = [] if any(line.total for line in lines.values()) else main_rankings(ranked)
    place = {name: index for index, own in enumerate(by_fixer) for name in own[0].scored}

    def key(name: str) -> tuple[int, int, bool, float, float, str]:
        line = lines[name]
        role, rate = _CONTROL_ORDER.index(line.control), line.pass_rate if line.ranked else 0
        score = sum(r.reviewers[name].value for r in main if name in r.reviewers)
        return place.get(name, len(by_fixer)), role, not line.ranked, -(rate or 0), -score, name

    return {name: lines[name] for name in sorted(lines, key=key)}


def _described(
    group: Group, every: Sequence[Group], lines: Mapping[str, Figures], pairs: Sequence[Pair]
) -> FixerGroup:
    """A fixer is named with a hash of its settings, where only those set it apart from another."""
    fixer, ranked = describe(group.fixer), group.ranked
    if any(describe(other.fixer) == fixer and other.fixer != group.fixer for other in every):
        fixer += f" {digest(group.fixer)[:6]}"
    wins = [pair.a for pair in pairs if pair.source == group.source and pair.distinguishable]
    return FixerGroup(
        fixer=fixer,
        source=group.source,
        oracles=len(group.reached),
        entrants=tuple(name for name in lines if name in group.scored),
        ranked=tuple(ranked),
        winner=next((name for name in ranked if 0 < wins.count(name) == len(ranked) - 1), None),
    )


def _lifts(own: Sequence[Group], estimator: Estimator) -> list[Pair]:
    found = [
        Pairing(name, generic, group.shared(name, generic), group.source)
        for group in own
        if (generic := group.control("generic"))
        for name in group.reviewers
    ]
    return estimator.pairs([pairing for pairing in found if pairing.rows])


def _size(results: Results, source: Source) -> SourceSize:
    cases = [row.case.id for row in results.rows if row.oracle.source == source]
    return SourceSize(oracles=len(cases), cases=len(set(cases)))


def _sources_agree(pairs: Sequence[Pair]) -> bool | None:
    """None unless two sources each put one of the same two reviewers ahead."""
    leaders: dict[frozenset[str], list[str]] = {}
    for pair in (pair for pair in pairs if pair.difference):
        leaders.setdefault(frozenset((pair.a, pair.b)), []).append(pair.a)
    compared = [names for names in leaders.values() if len(names) > 1]
    return all(len(set(names)) == 1 for names in compared) if compared else None


def _union(scored: Mapping[str, Sequence[Problem]], estimator: Estimator) -> Rate:
    shares: dict[Problem, list[float]] = {}
    for name, rows in scored.items():
        for row in rows:
            shares.setdefault(row, []).append(row.cells[name].share)
    return estimator.rate(list(shares), lambda row: either(shares[row]))


def _hash(results: Results) -> str:
    """Hash the cases' ids, which hold their heads, and their oracles, but no results."""
    return digest([[e.case.id, [row.oracle.digest for row in e.rows]] for e in results.cases])
