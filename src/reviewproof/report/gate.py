"""Whether a candidate may replace a baseline. The gate passes only what it can vouch for."""

from collections.abc import Sequence
from typing import Literal

from reviewproof.records import Record
from reviewproof.records.scores import delivered
from reviewproof.report.rates import Estimator, Pairing
from reviewproof.report.results import Results
from reviewproof.report.schema import Figures, Pair
from reviewproof.report.summary import SEVERAL_TIMES, noisier
from reviewproof.report.words import some
from reviewproof.stats.rates import ALPHA, sign_flip_p

# This much more of the reviews failing needs no test of significance.
_GROSS_FAILURES = 0.5


class Gate(Record):
    outcome: Literal["passed", "failed", "undecided"]
    reason: str
    margin: float  # as a share, like the rates
    cases_needed: int | None = None  # in all, to decide it


def gate(
    results: Results,
    sides: tuple[Figures, Figures],
    tested: Sequence[tuple[Pairing, Pair]],
    estimator: Estimator,
    margin: float,
    unpaired: int,
) -> Gate:
    """Decide from the baseline's and the candidate's figures, and each source's pair."""
    pairs = [pair for _, pair in tested]
    candidate, baseline = pairs[0].a, pairs[0].b
    points = f"{margin * 100:g} points"
    noise = noisier(sides[1], sides[0])
    doubtful = [(m, p) for m, p in tested if p.only_b and p.interval[0] <= -margin]

    def failed(reason: str) -> Gate:
        return Gate(outcome="failed", reason=f"{candidate} {reason}", margin=margin)

    def undecided(reason: str, cases: int | None = None) -> Gate:
        more = f"; roughly {cases:,} cases in all would decide it" if cases else ""
        return Gate(outcome="undecided", reason=reason + more, margin=margin, cases_needed=cases)

    if _fails_more_often(results, baseline, candidate, margin):
        return failed(f"gives no usable review much more often than {baseline}")
    if any(pair.distinguishable and pair.difference < 0 for _, pair in doubtful):
        return failed(f"is worse than {baseline}")
    if noise and sum(pair.only_a - pair.only_b for pair in pairs) <= 0:
        return failed(f"makes {noise} the findings of {baseline}, and catches no more")
    if unpaired:
        lacking = some(unpaired, "oracle")
        return undecided(f"{lacking} lack a verdict; `run` again, or narrow with `--case`")
    if doubtful:
        # It is decided once the loss is shown to be real, or to be under the margin.
        gaps = [(pairing, max(-p.difference, p.difference + margin)) for pairing, p in doubtful]
        cases = sum(estimator.cases_needed(pairing, len(pairs), gap) for pairing, gap in gaps)
        return undecided(f"{candidate} may be more than {points} worse than {baseline}", cases)
    added = (sides[1].findings_per_case or 0) - (sides[0].findings_per_case or 0)
    has_gained = any(pair.distinguishable and pair.difference > 0 for pair in pairs)
    if noise and added >= SEVERAL_TIMES and not has_gained:
        cases = min(pair.cases_needed or 0 for pair in pairs if pair.difference > 0)
        return undecided(
            f"{candidate} makes {noise} the findings, and its gain may be chance", cases
        )
    lost = any(pair.only_b for pair in pairs)
    reason = f"is no more than {points} worse than {baseline}" if lost else "lost nothing"
    return Gate(outcome="passed", reason=f"{candidate} {reason}", margin=margin)


def _fails_more_often(results: Results, baseline: str, candidate: str, margin: float) -> bool:
    more = []
    for entry in results.cases:
        old, new = entry.reviews(baseline), entry.reviews(candidate)
        if old and new:
            more.append(sum(map(delivered, old)) / len(old) - sum(map(delivered, new)) / len(new))
    share = sum(more) / max(1, len(more))
    return share >= _GROSS_FAILURES or (share >= margin and sign_flip_p(more) < ALPHA)
