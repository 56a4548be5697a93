"""The report's conclusion in plain words. It claims an order only where a test supports one."""

from collections.abc import Iterator, Sequence

from reviewproof.report.schema import ClusterBy, Figures, FixerGroup, Pair, Report
from reviewproof.report.words import amount, dollars, listed, number, percent, points, some, span
from reviewproof.stats.rates import SMALLEST_GAP

SMALL_POINTS = round(SMALLEST_GAP * 100)


def summary(report: Report) -> tuple[str, ...]:
    if not any(line.total for line in report.reviewers.values()):
        return (_why_no_rates(report), *_unsettled(report))
    groups = [group for group in report.groups if group.ranked]
    said: list[str] = []
    for group in groups:
        first, *rest = _conclusion(report, group)
        prefix = f"With the fixer {group.fixer}: " if len(report.groups) > 1 else ""
        said += [prefix + first, *rest, *_caveats(report, group)]
    if not groups:
        said.append("No ranking: the reviewers were scored on different oracles.")
    if len(groups) > 1:
        said.append("Reviewers with different fixers are not compared: the fixer moves the score.")
    return (*said, *_unusable(report), *_harm(report), *_coverage(report), *_unsettled(report))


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


def _score(line: Figures) -> str:
    return (
        f"{amount(line.passed)} of {some(line.total, 'oracle')} "
        f"({percent(line.pass_rate)}, 95% interval {span(line.interval)})"
    )


def _conclusion(report: Report, group: FixerGroup) -> Iterator[str]:
    top, *others = group.ranked
    line = report.reviewers[top]
    pairs = [pair for pair in report.pairs if pair.a in group.ranked]
    if not others:
        yield f"{top} passes {_score(line)}."
    elif not line.passed:
        which = "the one oracle" if line.total == 1 else f"any of the {some(line.total, 'oracle')}"
        yield f"No winner: no reviewer passes {which}."
    elif group.winner:
        yield f"{top} is better than {listed(others)}."
        yield f"It passes {_score(line)}."
    else:
        yield from _no_winner(report, top, [pair for pair in pairs if pair.a == top])
    beaten = {a: [p.b for p in pairs if p.a == a and p.distinguishable] for a in others}
    if said := [f"{a} is better than {listed(names)}" for a, names in beaten.items() if names]:
        yield "; ".join(said) + "."


def _no_winner(report: Report, top: str, pairs: Sequence[Pair]) -> Iterator[str]:
    open_pairs = [pair for pair in pairs if not pair.distinguishable]
    rivals = listed((pair.b for pair in open_pairs), "or")
    if beaten := [pair.b for pair in pairs if pair.distinguishable]:
        standing = f"{top} is better than {listed(beaten)}, but can't be told apart from {rivals}"
    elif any(map(level, open_pairs)):
        standing = f"on these cases, {top} can't be told apart from {rivals}"
    else:
        standing = f"there are {too_few(report)} {top} apart from {rivals}"
    yield f"No clear winner: {standing}."
    first = [top, *(pair.b for pair in open_pairs if pair.difference == 0)]
    leads = f"{top} passes the most:" if len(first) == 1 else f"{listed(first)} each pass"
    yield f"{leads} {_score(report.reviewers[top])}."
    closest = next((pair for pair in open_pairs if not level(pair)), open_pairs[0])
    yield to_settle(closest, report.cluster_by)
    contenders = (top, *(pair.b for pair in open_pairs))
    yield from _tie_breakers({name: report.reviewers[name] for name in contenders})


def level(pair: Pair) -> bool:
    """Whether the cases rule out any gap worth having. Failing to show a gap doesn't."""
    return max(map(abs, pair.interval)) < SMALLEST_GAP


def too_few(report: Report) -> str:
    return f"too few {'cases' if report.cluster_by == 'case' else 'repositories'} to tell"


def to_settle(pair: Pair, cluster_by: ClusterBy) -> str:
    if level(pair):
        return f"Any gap between {pair.a} and {pair.b} is likely under {SMALL_POINTS} points."
    effort = f"would take roughly {pair.cases_needed:,} cases in all"
    if cluster_by == "repository":
        effort += ", with the added ones from new repositories"
    if abs(pair.difference) < SMALLEST_GAP:
        return f"Showing a {SMALL_POINTS}-point gap between {pair.a} and {pair.b} {effort}."
    return f"Telling {pair.a} from {pair.b} {effort}, and more if chance has widened the gap."


def _tie_breakers(tied: dict[str, Figures]) -> Iterator[str]:
    """Among those that catch something: a silent reviewer is no bargain."""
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


def _caveats(report: Report, group: FixerGroup) -> Iterator[str]:
    lines = {name: report.reviewers[name] for name in group.ranked}
    top = lines[group.ranked[0]]
    if seers := [name for name, line in lines.items() if line.reviewer.sees_future]:
        yield f"{listed(seers)} saw which files the merged PR changed, as no real reviewer can."
    if top.lift and top.passed and not top.lift.distinguishable:
        yield (
            f"The lift of {group.ranked[0]} over what the fixer finds by itself "
            f"({points(top.lift.difference)} points) could be chance."
        )
    lifts = {name: line.lift for name, line in lines.items() if line.lift}
    if worse := [name for name, p in lifts.items() if p.distinguishable and p.difference < 0]:
        yield f"The fixer passes more by itself than with the reviews of {listed(worse)}."
    sound = {name: line.unflagged.passed for name, line in lines.items() if line.unflagged}
    if report.flagged and sound and max(sound.values()) > sound[group.ranked[0]]:
        leader = max(sound, key=sound.__getitem__)
        yield f"On the unflagged oracles, {leader} passes the most; that lead is not tested."


def _unusable(report: Report) -> Iterator[str]:
    """A broken set-up must not read as a weak reviewer."""
    said = [
        f"{name} ({count:,} of {sum(line.reviews.values()):,})"
        for name, line in report.reviewers.items()
        if (count := line.reviews["failed"] + line.reviews["unparsed"])
    ]
    if said:
        yield f"Reviews that failed or could not be parsed count as misses: {listed(said)}."


def _harm(report: Report) -> Iterator[str]:
    harms = {name: line.harm.cases for name, line in report.reviewers.items() if line.harm}
    if said := [f"{name} ({some(cases, 'case')})" for name, cases in harms.items() if cases]:
        yield f"Tests that passed before were broken by acting on {listed(said)}."


def _coverage(report: Report) -> Iterator[str]:
    for group in report.groups:
        lines = {name: line for name, line in report.reviewers.items() if name in group.entrants}
        if group.ranked and lines[group.ranked[0]].partial:
            yield (
                f"Partial: the figures of {listed(group.ranked)} cover {group.oracles:,} "
                f"of the {some(report.oracles, 'oracle')}."
            )
        if said := [f"{n} ({line.total:,})" for n, line in lines.items() if not line.ranked]:
            yield f"Not ranked, as scored on only some of the oracles: {listed(said)}."


def _unsettled(report: Report) -> Iterator[str]:
    if report.faults:
        yield (
            f"{some(len(report.faults), 'trial')} failed through no fault of the reviewer, "
            "which never counts as a miss."
        )
    if report.withheld:
        yield (
            f"Left out for every reviewer until the next run: "
            f"{some(len(report.withheld), 'oracle')} on which one of them has no verdict."
        )
    if report.set_aside:
        yield (
            f"Set aside for every reviewer: {some(len(report.set_aside), 'oracle')} "
            "that could not be verified here."
        )


def next_steps(report: Report) -> tuple[str, ...]:
    lines = report.reviewers.values()
    executed = [line for line in lines if line.total]
    # Recorded results have no fixer that could be run again.
    live = [line for line in executed if line.fixer and line.fixer.kind != "recorded"]
    # A bot's mined reviews are all that there will be.
    runnable = [line for line in lines if line.reviewer.settings.get("origin") != "mine"]
    steps = {
        "`import` or `mine` adds cases.": not report.cases,
        "`build` or `curate` makes oracles; `score` rates reviews without them.": (
            report.cases and not report.oracles
        ),
        "`run --reviewer NAME --fixer SPEC` fixes reviews and runs the oracles.": (
            report.oracles and not any(line.fixer for line in lines)
        ),
        "`run` again retries faults and runs new or edited oracles.": (
            report.faults or report.withheld
        ),
        "`run --retry-failed` asks again where a review failed or was unparsed.": any(
            line.reviews["failed"] or line.reviews["unparsed"]
            for line in live
            if line.reviewer.kind != "imported"
        ),
        "`run` the remaining cases, or narrow the report with `--case`.": any(
            line.partial and line.not_run for line in runnable
        ),
        "`run --controls all` shows what the fixer passes with no real review.": any(
            line.lift is None for line in live
        ),
        "`audit` finds oracles that a sham fix can pass, or that a fair fix can't.": (
            executed and report.oracles_audited < report.oracles - len(report.set_aside)
        ),
    }
    return tuple(step for step, due in steps.items() if due)
