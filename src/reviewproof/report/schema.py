"""The report as data. Its JSON form is `report --format json`; docs/reports.md lists the keys."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, InstanceOf

from reviewproof.records import Flag, Funnel, Outcome, Profile, Record, ReviewState, Source
from reviewproof.records.scores import Agreement
from reviewproof.report.cases import Evidence, evidence
from reviewproof.report.results import Results
from reviewproof.util.errors import Fault, InputError

Count = int | float  # fractional where repeats disagree, as they are averaged
ClusterBy = Literal["case", "repository"]


class ReportOptions(Record):
    """The config's `[report]` table."""

    cluster_by: ClusterBy = "case"
    pool: bool = False  # one verdict over all sources, in place of one for each
    reviewers: tuple[str, ...] = ()  # only these, and the controls


class Rate(Record):
    passed: Count = 0
    total: int = 0
    pass_rate: float | None = None
    interval: tuple[float, float] | None = None


class Pair(Record):
    """`difference` is a's pass rate less b's, on the oracles that both have."""

    a: str
    b: str
    source: Source | None  # None where sources are pooled
    oracles: int
    difference: float
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    distinguishable: bool
    cases_needed: int | None  # in all, to settle it; None once distinguishable
    within: float | None  # a margin that the gap is shown to lie within
    sequential: bool  # the run could stop early, so p and the interval allow for repeated looks
    only_a: Count
    only_b: Count
    together: Count  # passed by either


class HarmCount(Record):
    cases: int  # in which a fix broke tests, in any repeat
    measured: int  # cases in which the tests ran on a fix
    known: int  # those, and the cases with nothing to fix, which can do no harm


class SourceRate(Rate):
    lift: Pair | None


class FalseAlarms(Record):
    """Reviews of clean twins: the real changes, without the planted bug."""

    changes: int
    findings_per_change: float
    places: int  # the lines at which a planted variant has its bug
    flagged: Count  # of those, with no bug in them


class Figures(Rate):
    """One reviewer or control. Costs and times are means for one review, or None if unknown."""

    pass_rate_per_case: float | None
    pass_rate_by_repeat: tuple[float, ...]
    unflagged: Rate | None
    by_source: dict[Source, SourceRate]
    lift: Pair | None  # None with several sources, unless they are pooled
    false_alarms: FalseAlarms | None
    could_look_up: str | None  # why it could have seen the fix
    published: bool  # its verdicts were imported with a public benchmark
    max_findings: int | None
    partial: bool
    ranked: bool
    not_run: int  # cases
    findings: Count
    findings_per_case: float | None
    findings_per_catch: float | None
    reviews: dict[ReviewState, int]
    useful_share: float | None
    harm: HarmCount | None
    dollars_per_review: float | None
    minutes_per_review: float | None
    review_dollars: float | None  # the total over stored trials
    fix_dollars: float | None
    scores: dict[str, float | None]
    control: str | None
    reviewer: Profile
    filter: Profile | None
    fixer: Profile | None

    @property
    def failures(self) -> int:
        """How many of its reviews failed or could not be parsed."""
        return self.reviews["failed"] + self.reviews["unparsed"]


class FixerGroup(Record):
    """Entrants that share a fixer, on one source. `ranked` is in order of pass rate."""

    fixer: str
    source: Source | None  # None where sources are pooled
    oracles: int
    entrants: tuple[str, ...]
    ranked: tuple[str, ...]
    winner: str | None  # only if distinguishably better than every other ranked reviewer


class Together(Record):
    a: str
    b: str
    caught: Count  # by either
    only_a: Count
    only_b: Count


class Overlap(Record):
    """The ranked reviewers of one group, on the problems that all of them have."""

    source: Source | None
    problems: int
    caught: dict[str, Count]
    alone: dict[str, Count]  # caught by no other reviewer
    pairs: tuple[Together, ...]  # the best first


class Estimate(Record):
    value: float
    interval: tuple[float, float]


class ScoreGap(Record):
    """`difference` is a's score less b's, on the cases that both have."""

    a: str
    b: str
    cases: int
    difference: float
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    distinguishable: bool = False


class Ranking(Record):
    """One figure of one scorer, with the highest reviewer first."""

    scorer: str
    measure: str  # F1, precision or recall; or score, where the scorer has none of those
    judge: str | None  # a short name for it, where the measure is not `score`
    profile: str | None  # Martian's, where only some categories count
    reviewers: dict[str, Estimate]
    pairs: tuple[ScoreGap, ...]

    def gap(self, a: str, b: str) -> ScoreGap | None:
        """The pair's gap, as a's score less b's."""
        pair = next((pair for pair in self.pairs if {pair.a, pair.b} == {a, b}), None)
        if pair is None or pair.a == a:
            return pair
        turned = {
            "difference": 0 - pair.difference,
            "interval": (-pair.interval[1], -pair.interval[0]),
        }
        return pair.model_copy(update={"a": a, "b": b, **turned})


def main_rankings(rankings: Sequence[Ranking]) -> list[Ranking]:
    """Those that lead a report with no verdicts: F1, or else each scorer's own figure."""
    by_measure = ([r for r in rankings if r.measure == measure] for measure in ("F1", "score"))
    return next(filter(None, by_measure), [])


class SourceSize(Record):
    oracles: int
    cases: int


class Slice(Record):
    value: str
    oracles: int
    reviewers: dict[str, Rate]


class LeftOut(Record):
    case: str
    oracle: str
    reason: str


class Flagged(Record):
    case: str
    oracle: str
    flags: tuple[Flag, ...]


class TrialFault(Record):
    case: str
    reviewer: str
    repeat: int
    kind: str
    fault: Fault
    message: str


class Harmed(Record):
    case: str
    reviewer: str
    repeat: int
    broken: tuple[str, ...]


class FindingRow(Record):
    case: str
    reviewer: str
    repeat: int
    file: str | None
    start_line: int | None
    end_line: int | None
    message: str
    earned: tuple[str, ...] | None  # the oracles that it passes alone, after `run --attribute`


class VerdictRow(Record):
    case: str
    oracle: str
    source: Source
    reviewer: str
    repeat: int
    outcome: Outcome
    reason: str | None


class Report(Record):
    """Rates are from 0 to 1, and None where nothing was measured."""

    name: str  # of the benchmark's folder
    selection: tuple[str, ...]  # the `--case` patterns that narrowed it
    hidden: tuple[str, ...] = ()  # the reviewers that `--reviewer` left out
    notice: str | None
    summary: tuple[str, ...] = ()
    # The summary's sentences again: a paragraph for each fixer and source, and the warnings.
    conclusions: tuple[tuple[str, ...], ...] = ()
    cautions: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    version: str
    benchmark_hash: str
    cluster_by: ClusterBy
    cases: int
    repositories: int
    oracles: int
    oracles_accepted: int  # by a person
    oracles_rejected: int  # by a person; not among `oracles`
    oracles_audited: int
    sources: dict[Source, SourceSize]
    sources_agree: bool | None  # whether no two reviewers swap places between sources
    edited_after_review: tuple[str, ...] = ()  # cases whose description may name the fix
    reviewers: dict[str, Figures]
    controls: dict[str, Figures]
    union: Rate
    groups: tuple[FixerGroup, ...]
    pairs: tuple[Pair, ...]
    overlaps: tuple[Overlap, ...]
    rankings: tuple[Ranking, ...]
    # Nothing was executed, so `overlaps` and `breakdowns` count comments that judges matched.
    judged: bool
    breakdowns: dict[str, tuple[Slice, ...]]
    agreement: tuple[Agreement, ...]
    score_notes: tuple[str, ...]
    funnel: Funnel | None
    set_aside: tuple[LeftOut, ...]
    withheld: tuple[LeftOut, ...]  # left out of the rates of the reviewers that each one names
    flagged: tuple[Flagged, ...]
    faults: tuple[TrialFault, ...]
    unusable: tuple[TrialFault, ...]  # reviews that failed or were unparsed, and count as misses
    harmed: tuple[Harmed, ...]
    findings: tuple[FindingRow, ...]
    verdicts: tuple[VerdictRow, ...]
    # The stored results behind the figures, for the page's grid. Not part of the JSON.
    results: InstanceOf[Results] | None = Field(default=None, exclude=True, repr=False)

    @property
    def entrants(self) -> dict[str, Figures]:
        return self.reviewers | self.controls

    @property
    def scores(self) -> dict[str, dict[str, float | None]]:
        return {name: line.scores for name, line in self.reviewers.items()}

    @property
    def is_split(self) -> bool:
        """Whether each source has its own figures and verdict."""
        return len({group.source for group in self.groups}) > 1

    def rate_in(self, group: FixerGroup, name: str) -> SourceRate | Figures:
        line = self.entrants[name]
        return line.by_source[group.source] if group.source else line

    @property
    def main_rankings(self) -> list[Ranking]:
        return main_rankings(self.rankings)

    def evidence(self, verdict: VerdictRow) -> Evidence:
        """Follow one of `verdicts` to its comment, findings, patch, test and output.

        Example:
            >>> report.evidence(report.verdicts[0]).output
        """
        if self.results is None:
            raise InputError("a report read from JSON holds no evidence; use `load_report`")
        return evidence(
            self.results, verdict.case, verdict.oracle, verdict.reviewer, verdict.repeat
        )

    def pairs_in(self, group: FixerGroup) -> list[Pair]:
        return [p for p in self.pairs if p.a in group.ranked and p.source == group.source]
