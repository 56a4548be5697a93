"""The conclusion in plain words, where there are scores but nothing was executed."""

from collections.abc import Iterator, Sequence

from reviewproof.report.schema import Ranking
from reviewproof.report.words import listed, percent

F1_MEANS = (
    "F1 balances recall, the share of human comments that a reviewer also raised, and precision, "
    "the share of its findings that match one."
)


def under(rankings: Sequence[Ranking]) -> str:
    """Such as "on F1 under all 3 judges"."""
    if rankings[0].measure == "score":
        return f"on {listed(ranking.scorer for ranking in rankings)}"
    judges = f"all {len(rankings)} judges" if len(rankings) > 2 else "both judges"
    whose = judges if rankings[1:] else f"the judge {rankings[0].judge}"
    return f"on {rankings[0].measure} under {whose}"


def beats(rankings: Sequence[Ranking], a: str, b: str) -> bool:
    """Whether every scorer shows a to be better than b."""
    gaps = [ranking.gap(a, b) for ranking in rankings]
    return all(gap and gap.distinguishable and gap.difference > 0 for gap in gaps)


def _tops(ranking: Ranking) -> list[str]:
    highest = max(estimate.value for estimate in ranking.reviewers.values())
    return [name for name, own in ranking.reviewers.items() if own.value > highest - 1e-9]


def score_conclusions(rankings: Sequence[Ranking]) -> Iterator[str]:
    names = dict.fromkeys(name for ranking in rankings for name in ranking.reviewers)
    tops = [_tops(ranking) for ranking in rankings]
    if len(leaders := dict.fromkeys(name for own in tops for name in own)) > 1:
        said = (
            f"{listed(own)} {'are level' if own[1:] else 'leads'} {under([ranking])}"
            for ranking, own in zip(rankings, tops, strict=True)
        )
        yield f"No clear winner: {'; '.join(said)}."
    else:
        (top,) = leaders
        values = listed(percent(ranking.reviewers[top].value) for ranking in rankings)
        beaten = [name for name in names if beats(rankings, top, name)]
        rivals = [name for name in names if name != top and name not in beaten]
        if len(names) == 1:
            yield f"{top} scores {values} {under(rankings)}."
        else:
            proof = ", but is no clear winner" if rivals else ", by more than chance"
            yield f"{top} leads {under(rankings)} ({values}){proof}."
        if rivals:
            shown = f"It is better than {listed(beaten)}. " if beaten else ""
            each = " under at least one of them" if rankings[1:] else ""
            yield f"{shown}Its lead over {listed(rivals)} could be chance{each}."
    if rankings[0].measure == "F1":
        yield F1_MEANS
    if profile := rankings[0].profile:
        yield f"Only the comments in Martian's {profile} profile count."
    yield "No fix was tested: these scores come from reading the reviews."
