"""The report's conclusion in plain words. It claims an order only where a test supports one."""

from collections.abc import Iterator, Sequence

from reviewproof.report.schema import ClusterBy, Figures, FixerGroup, Pair, Report
from reviewproof.report.score_summary import score_conclusions
from reviewproof.report.words import PROBLEMS, amount, dollars, listed, number, some, span
from reviewproof.stats.rates import ALPHA, SMALLEST_GAP

SMALL_POINTS = round(SMALLEST_GAP * 100)
SEVERAL_TIMES = 3
_LEANS_BELOW = 0.32  # the p of a gap of one standard error


def conclusions(report: Report) -> Iterator[tuple[str, ...]]:
    """A paragraph for each fixer and source, verdict first; then what they say together."""
    if not any(line.total for line in report.reviewers.values()):
        main = report.main_rankings
        yield tuple(score_conclusions(main)) if main else (_why_no_rates(report),)
        return
    groups = sorted((g for g in report.groups if g.ranked), key=lambda group: -group.oracles)
    fixers = {group.fixer for group in report.groups}
    for group in groups:
        first, *rest = _conclusion(report, group)
        about = [f"on {PROBLEMS[group.source][1]}"] * report.is_split
        about += [f"with the fixer {group.fixer}"] * (len(fixers) > 1)
        prefix = ", ".join(about)
        yield f"{prefix[0].upper()}{prefix[1:]}: {first}" if about else first, *rest
    if report.sources_agree is not None:
        yield (
            "The kinds of problem put the reviewers in the same order."
            if report.sources_agree
            else "The kinds of problem put the reviewers in different orders: go by the kind that "
            "matters to you, and only where it shows a winner.",
        )
    if len({group.fixer for group in groups}) > 1:
        yield ("Reviewers with different fixers are not compared: the fixer moves the score.",)


def best_pairs(report: Report) -> Iterator[str]:
    """Where a second reviewer adds something to the best single one."""
    for own in report.overlaps:
        best, single = own.pairs[0], max(own.caught, key=own.caught.__getitem__)
        if (more := best.caught - own.caught[single]) > 0:
            level = sum(pair.caught == best.caught for pair in own.pairs) - 1
            yield (
                f"{'The best pair is' if own.pairs[1:] else 'As a pair,'} {best.a} and {best.b}"
                + f" (level with {some(level, 'other')})" * bool(level)
                + f"{': they' if own.pairs[1:] else ''} caught {amount(best.caught)} of "
                f"{some(own.problems, *PROBLEMS[own.source])}, {amount(more)} more than {single} "
                "alone." + " Another pair may do as well on new cases." * bool(own.pairs[1:])
            )


def _why_no_rates(report: Report) -> str:
    if not report.cases:
        return "This benchmark has no cases yet."
    if not report.oracles:
        return "No pass rates: these cases have no oracles, so nothing was tested by execution."
    if not report.reviewers:
        return "No reviewer has been run yet."
    if not any(line.fixer for line in report.reviewers.values()):
        return "No pass rates: no fixer has acted on these reviews yet."
    return "No pass rates: no reviewer has a verdict that counts on these cases."


def _conclusion(report: Report, group: FixerGroup) -> Iterator[str]:
    top = group.winner or group.ranked[0]
    others = [name for name in group.ranked if name != top]
    pairs, but = report.pairs_in(group), _advantage(report, group, top)
    if not others:
        yield f"{top} caught {_score(report, group, top)}{but}."
    elif not any(report.rate_in(group, name).passed for name in group.ranked):
        yield f"No winner: nobody caught any of {some(group.oracles, *PROBLEMS[group.source])}."
    elif not pairs:
        yield "No ranking: the reviewers were scored on different cases."
    elif group.winner:
        yield f"{top} is better than {listed(others)}{but}."
        yield f"It caught {_score(report, group, top)}."
    else:
        yield from _no_winner(report, group, [pair for pair in pairs if top in (pair.a, pair.b)])
    beaten = {a: [p.b for p in pairs if p.a == a and p.distinguishable] for a in others}
    said = [
        f"{name} is better than {listed(names)}{_advantage(report, group, name)}"
        for name, names in beaten.items()
        if names
    ]
    if said:
        yield "; ".join(said) + "."


def _score(report: Report, group: FixerGroup, name: str) -> str:
    """What was caught, how far beyond the fixer's own doing, at what noise and for what price."""
    rate, line = report.rate_in(group, name), report.reviewers[name]
    said = (
        f"{amount(rate.passed)} of {some(rate.total, *PROBLEMS[group.source])} "
        f"({rate.pass_rate:.0%}, likely {span(rate.interval, 0)})"
    )
    if (lift := rate.lift) and line.fixer and line.fixer.kind != "suggestions":  # it finds nothing
        more = (
            f"{abs(lift.difference) * 100:.0f} points {'fewer' if lift.difference < 0 else 'more'}"
        )
        said += f", {more if lift.difference else 'no more'} than the fixer finds with no review"
        said += ", which could be chance" * bool(lift.difference and not lift.distinguishable)
    costs = [f"{number(line.findings_per_case)} findings"] * (line.findings_per_case is not None)
    costs += [dollars(line.dollars_per_review)] * bool(line.dollars_per_review)
    return f"{said}, at {listed(costs)} a review" if costs else said


def _advantage(report: Report, group: FixerGroup, name: str) -> str:
    """What a reader must know in the same sentence as this reviewer's lead."""
    line, said = report.reviewers[name], []
    rivals = {other: report.reviewers[other] for other in group.ranked if other != name}
    if why := line.could_look_up:
        alike = rivals and all(rival.could_look_up == why for rival in rivals.values())
        said.append(f"{'each' if alike else name} {why}, so it could have looked the fix up")
    for other, rival in rivals.items():
        if report.rate_in(group, other).passed and (times := noisier(line, rival)):
            said.append(f"{name} makes {times} the findings of {other}")
            break
    return f"; but {', and '.join(said)}" if said else ""


def noisier(line: Figures, rival: Figures) -> str | None:
    """Such as "4 times", if the first makes several times the findings, and at least one more."""
    own, theirs = line.findings_per_case or 0, rival.findings_per_case or 0
    if own < max(SEVERAL_TIMES * theirs, theirs + 1):
        return None
    return f"{own / theirs:,.0f} times" if theirs else "many times"


def _no_winner(report: Report, group: FixerGroup, pairs: Sequence[Pair]) -> Iterator[str]:
    top = group.ranked[0]
    beaten = [pair.b for pair in pairs if pair.a == top and pair.distinguishable]
    rivals = [name for name in group.ranked[1:] if name not in beaten]
    open_pairs = [pair for pair in pairs if not pair.distinguishable]
    names = listed(rivals, "or")
    if beaten:
        standing = f"{top} is better than {listed(beaten)}, but can't be told apart from {names}"
    elif any(pair.within for pair in open_pairs):
        standing = f"on these cases, {top} can't be told apart from {names}"
    else:
        standing = f"there are {too_few(report.cluster_by)} {top} apart from {names}"
    yield f"No clear winner: {standing}{_advantage(report, group, top)}."
    rate = report.rate_in(group, top).pass_rate
    level = [name for name in rivals if report.rate_in(group, name).pass_rate == rate]
    leads = f"is level with {listed(level)}. It caught" if level else "caught the most:"
    yield f"{top} {leads} {_score(report, group, top)}."
    if open_pairs:
        closest = next((pair for pair in open_pairs if not pair.within), open_pairs[0])
        yield " ".join([*lean(closest), to_settle(closest, report.cluster_by)])
    yield from _tie_breakers({name: report.reviewers[name] for name in (top, *rivals)})


def leaning(pair: Pair) -> str | None:
    """Such as "leans strongly to a", where the evidence leans without being proof."""
    if pair.distinguishable or pair.within or pair.p >= _LEANS_BELOW:
        return None
    strength = "strongly" if pair.p < ALPHA else "somewhat" if pair.p < 3 * ALPHA else "slightly"
    return f"leans {strength} to {pair.a if pair.difference > 0 else pair.b}"


def lean(pair: Pair) -> Iterator[str]:
    if leans := leaning(pair):
        yield (
            f"The evidence {leans}, but is no proof: {pair.a} caught {amount(pair.only_a)} that "
            f"{pair.b} missed, and missed {amount(pair.only_b)} that it caught."
        )


def too_few(cluster_by: ClusterBy) -> str:
    return f"too few {'cases' if cluster_by == 'case' else 'repositories'} to tell"


def to_settle(pair: Pair, cluster_by: ClusterBy) -> str:
    if pair.within:
        return (
            f"Any gap between {pair.a} and {pair.b} is likely under {pair.within * 100:g} points."
        )
    effort = f"would take roughly {pair.cases_needed:,} cases in all"
    if cluster_by == "repository":
        effort += ", with the added ones from new repositories"
    if abs(pair.difference) < SMALLEST_GAP:
        return f"Showing a {SMALL_POINTS}-point gap between {pair.a} and {pair.b} {effort}."
    return f"Telling {pair.a} from {pair.b} {effort}, and more if chance has widened the gap."


def _tie_breakers(tied: dict[str, Figures]) -> Iterator[str]:
    """Say what else sets close reviewers apart, among those that catch something."""
    catching = {name: line for name, line in tied.items() if line.passed}
    said = []
    if name := _lowest({name: line.findings_per_catch for name, line in catching.items()}):
        noise = number(tied[name].findings_per_catch)
        said.append(f"{name} has the fewest findings per catch ({noise})")
    if name := _lowest({name: line.dollars_per_review for name, line in catching.items()}):
        said.append(f"{name} costs least ({dollars(tied[name].dollars_per_review)} a review)")
    if said:
        yield f"Of {listed(catching)}, {listed(said)}."


def _lowest(values: dict[str, float | None]) -> str | None:
    known = sorted((value, name) for name, value in values.items() if value is not None)
    return known[0][1] if 1 < len(known) == len(values) and known[0][0] < known[1][0] else None
