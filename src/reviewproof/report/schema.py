"""The report as data. Its JSON form is `report --format json`; docs/reports.md lists the keys."""

from typing import Literal

from pydantic import Field, InstanceOf

from reviewproof.records import Flag, Funnel, Outcome, Profile, Record, ReviewState
from reviewproof.records.scores import Agreement
from reviewproof.report.results import Results
from reviewproof.util.errors import Fault

Count = int | float  # fractional where repeats disagree, as they are averaged
ClusterBy = Literal["case", "repository"]


class ReportOptions(Record):
    """The config's `[report]` table."""

    cluster_by: ClusterBy = "case"


class Rate(Record):
    passed: Count = 0
    total: int = 0
    pass_rate: float | None = None
    interval: tuple[float, float] | None = None


class Pair(Record):
    """`difference` is a's pass rate less b's, on the oracles that both have."""

    a: str
    b: str
    oracles: int
    difference: float
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    distinguishable: bool
    cases_needed: int | None  # in all, to settle it; None once distinguishable
    only_a: Count
    only_b: Count
    together: Count  # passed by either


class HarmCount(Record):
    cases: int  # in which a fix broke tests, in any repeat
    measured: int


class Figures(Rate):
    """One reviewer or control. Costs and times are means for one review, or None if unknown."""

    pass_rate_per_case: float | None
    pass_rate_by_repeat: tuple[float, ...]
    unflagged: Rate | None
    lift: Pair | None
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


class FixerGroup(Record):
    """Entrants that share a fixer, and so a denominator. `ranked` is in order of pass rate."""

    fixer: str
    oracles: int
    entrants: tuple[str, ...]
    ranked: tuple[str, ...]
    winner: str | None  # only if distinguishably better than every other ranked reviewer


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
    reviewer: str
    repeat: int
    outcome: Outcome
    reason: str | None


class Report(Record):
    """Rates are from 0 to 1, and None where nothing was measured."""

    notice: str | None
    summary: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    version: str
    benchmark_hash: str
    cluster_by: ClusterBy
    cases: int
    repositories: int
    oracles: int
    oracles_accepted: int  # by a person
    oracles_audited: int
    edited_after_review: tuple[str, ...] = ()  # cases whose description may name the fix
    reviewers: dict[str, Figures]
    controls: dict[str, Figures]
    union: Rate
    groups: tuple[FixerGroup, ...]
    pairs: tuple[Pair, ...]
    breakdowns: dict[str, tuple[Slice, ...]]
    agreement: tuple[Agreement, ...]
    score_notes: tuple[str, ...]
    funnel: Funnel | None
    set_aside: tuple[LeftOut, ...]
    withheld: tuple[LeftOut, ...]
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
