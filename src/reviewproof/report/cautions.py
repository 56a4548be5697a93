"""What a reader should know beside the verdict, gravest first, and what to do next."""

from collections import Counter
from collections.abc import Iterator

from reviewproof.records.scores import NO_COMMIT
from reviewproof.report.schema import Figures, Report
from reviewproof.report.words import amount, listed, some

_MANY = 10
_LOW_CEILING = 0.95


def cautions(report: Report) -> Iterator[str]:
    for part in (_unusable, _fixer, _unsettled, _coverage, _score_coverage, _harm, _weak_oracles):
        yield from part(report)


def _is_broken(line: Figures) -> bool:
    return bool(line.failures) and not line.reviews["ok"] + line.reviews["empty"]


def _unusable(report: Report) -> Iterator[str]:
    """Name failed and missing reviews, so that a broken set-up doesn't read as a weak reviewer."""
    lines = report.reviewers
    for name in (name for name, line in lines.items() if _is_broken(line)):
        why = next(review.message for review in report.unusable if review.reviewer == name)
        yield f"{name} gave no usable review, so it has no score: {why[:200]}"
    working = {name: line for name, line in lines.items() if line.total}
    kinds = {
        "Reviews that failed or could not be read": {n: o.failures for n, o in working.items()},
        "Cases with no review at all": {n: own.reviews["missing"] for n, own in working.items()},
    }
    for kind, counts in kinds.items():
        said = [
            f"{n} ({c:,} of {sum(lines[n].reviews.values()):,})" for n, c in counts.items() if c
        ]
        if said:
            yield f"{kind} count as misses: {listed(said)}."
    silent = [n for n, o in working.items() if not o.reviews["ok"] and o.reviews["empty"] >= _MANY]
    if silent:
        yield f"{listed(silent)} made no finding on any case: check the set-up before you judge."


def _fixer(report: Report) -> Iterator[str]:
    lines = report.reviewers
    lifts = [
        lift for g in report.groups for name in g.ranked if (lift := report.rate_in(g, name).lift)
    ]
    if worse := dict.fromkeys(p.a for p in lifts if p.distinguishable and p.difference < 0):
        yield f"The fixer catches more by itself than with the reviews of {listed(worse)}."
    executed = {name: line for name, line in lines.items() if line.total and line.fixer}
    if any(line.fixer and line.fixer.kind == "suggestions" for line in executed.values()):
        yield "Only ready-made edits were applied: a finding in words alone earns nothing here."
    for given in (
        line for line in report.controls.values() if line.reviewer.kind == "control-human"
    ):
        if given.total >= _MANY and given.passed < _LOW_CEILING * given.total:
            yield (
                f"Told the answers, the fixer itself passed only {amount(given.passed)} of "
                f"{given.total:,}, so a perfect reviewer would score about that."
            )
    if published := [name for name, line in executed.items() if line.published]:
        whose = (
            "These are" if len(published) == len(executed) else f"{listed(published)}: these are"
        )
        yield f"{whose} published results, on every test as published, weak ones included."
    if limits := {name: line.max_findings for name, line in executed.items() if line.max_findings}:
        said = (f"{limit} for {name}" for name, limit in limits.items())
        yield f"Only the first findings of each review were used: {listed(said)}."


def _unsettled(report: Report) -> Iterator[str]:
    if faults := Counter(fault.reviewer for fault in report.faults):
        said = listed(f"{name} ({count:,})" for name, count in faults.items())
        yield (
            f"Trials that failed through no fault of the reviewer are left out of its rate and "
            f"its pairs, never counted as misses: {said}."
        )
    if reasons := Counter(entry.reason.partition(":")[0] for entry in report.set_aside):
        yield (
            f"Set aside for every reviewer: {some(len(report.set_aside), 'test')}, most often "
            f"because {reasons.most_common(1)[0][0][:120]}."
        )


def _coverage(report: Report) -> Iterator[str]:
    lines = {name: line for name, line in report.reviewers.items() if line.total}
    partial = [
        f"{name} ({own.total:,})" for name, own in lines.items() if own.partial and own.ranked
    ]
    if partial:
        yield (
            f"Scored on only some of the {some(report.oracles - len(report.set_aside), 'test')}: "
            f"{listed(partial)}. Two reviewers are compared on those that they share."
        )
    if said := [f"{name} ({line.total:,})" for name, line in lines.items() if not line.ranked]:
        yield f"Not ranked, as scored on too few tests: {listed(said)}."
    if edited := report.edited_after_review:
        yield (
            f"In {some(len(edited), 'case')}, such as {edited[0]}, the title or description was "
            "edited after the review and may name the fix."
        )


def _score_coverage(report: Report) -> Iterator[str]:
    """Name gaps in the scores, for a report that has no verdicts."""
    lines, main = report.reviewers, report.main_rankings
    if not main or any(line.total for line in lines.values()):
        return
    ranked = [name for name in lines if any(name in ranking.reviewers for ranking in main)]
    if partial := [
        f"{n} ({report.cases - lines[n].not_run:,})" for n in ranked if lines[n].not_run
    ]:
        yield (
            f"Scored on only some of the {some(report.cases, 'case')}: {listed(partial)}. A lead "
            "is tested only on the cases that both have."
        )
    if rest := [name for name in lines if name not in ranked and not _is_broken(lines[name])]:
        yield f"Not ranked, as too few of their reviews have a score: {listed(rest)}."


def _harm(report: Report) -> Iterator[str]:
    harms = {name: line.harm for name, line in report.reviewers.items() if line.harm}
    said = [f"{n} ({h.cases:,} of {some(h.known, 'case')})" for n, h in harms.items() if h.cases]
    if said:
        yield f"Tests that passed before were broken by acting on {listed(said)}."


def _weak_oracles(report: Report) -> Iterator[str]:
    for ranked in dict.fromkeys(g.ranked for g in report.groups if not report.is_split):
        rates = {n: own.pass_rate or 0 for n in ranked if (own := report.reviewers[n].unflagged)}
        if report.flagged and max(rates.values(), default=0) > rates.get(next(iter(ranked), ""), 1):
            leader = max(rates, key=rates.__getitem__)
            yield f"On the tests not flagged as weak, {leader} leads; that lead is not tested."


def next_steps(report: Report) -> tuple[str, ...]:
    """List what to do next, the most pressing first."""
    lines = report.reviewers.values()
    executed = [line for line in lines if line.total]
    live = [line for line in executed if not line.published]
    # A bot's mined reviews are all that there will be.
    runnable = [line for line in lines if line.reviewer.settings.get("origin") != "mine"]
    # Martian's cases have no commits, so nothing can be built or run on them.
    has_code = (
        any(e.case.change.head != NO_COMMIT for e in report.results.cases)
        if report.results
        else True
    )
    leaders = [*report.main_rankings[0].reviewers] if report.main_rankings else []
    is_open = any(not pair.distinguishable and not pair.within for pair in report.pairs)
    steps = {
        "`import` or `mine` adds cases.": not report.cases,
        "`build` or `curate` makes oracles; `score` rates reviews without them.": (
            has_code and not report.oracles
        ),
        "`compare BENCH A B` tests one pair by itself.": not executed and len(leaders) > 1,
        "`advise BENCH NAME` lists what a reviewer missed.": report.judged,
        "`run --reviewer NAME --fixer SPEC` fixes reviews and runs the oracles.": (
            report.oracles and not any(line.fixer for line in lines)
        ),
        "`run` again retries faults and runs new or edited oracles.": (
            report.faults or report.withheld
        ),
        "`run --retry-failed` asks again where a review failed or was unparsed.": any(
            line.failures for line in live if line.reviewer.kind != "imported"
        ),
        "`run` the remaining cases, or narrow the report with `--case`.": any(
            has_code and line.partial and line.not_run for line in runnable
        )
        and not any(pair.sequential for pair in report.pairs),
        "`run --controls all` shows what the fixer passes with no real review.": any(
            not line.lift and not any(rate.lift for rate in line.by_source.values())
            for line in live
        ),
        "`--fixer agent:MODEL` also acts on findings in words.": live
        and not any(line.passed for line in live)
        and any(line.fixer and line.fixer.kind == "suggestions" for line in live),
        "`evaluate --enough 200` mines more cases, at no cost.": live and is_open,
        "`audit` finds oracles that are flaky, or that a fair fix can't pass.": (
            executed and report.oracles_audited < report.oracles - len(report.set_aside)
        ),
    }
    return tuple(step for step, due in steps.items() if due)
