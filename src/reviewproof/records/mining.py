"""What `mine` saw and dropped: the benchmark notes `mining` and `history`."""

from collections import Counter
from typing import Literal

from pydantic import Field

from reviewproof.records.base import Name, Record
from reviewproof.records.checks import FunnelStage


class MinedPull(Record):
    """One merged PR. `threads` counts all its review threads, whoever began them."""

    case: Name | None = None
    reason: str | None = None  # why it gave no case
    detail: str | None = None
    retry: bool = False  # the reason may pass, so the next run tries it again
    merged_at: str | None = None
    threads: int = 0
    dropped: dict[str, int] = Field(default_factory=dict)  # threads left out, by reason

    @property
    def comments(self) -> int:
        return self.threads - sum(self.dropped.values())


class MinedRepo(Record):
    pulls: dict[int, MinedPull] = Field(default_factory=dict)  # by number
    # A hash of the options that decide what a PR yields.
    settings: str = ""
    # Every PR merged from `listed_from` (None: the beginning) until `listed_until` is in `pulls`.
    listed_from: str | None = None
    listed_until: str | None = None


class Mining(Record):
    repos: dict[str, MinedRepo] = Field(default_factory=dict)

    @property
    def pulls(self) -> list[MinedPull]:
        return [pull for repo in self.repos.values() for pull in repo.pulls.values()]

    def stages(self) -> tuple[FunnelStage, FunnelStage]:
        """The funnel's first rows: all that was seen, and what became cases."""
        pulls = self.pulls
        dropped: Counter[str] = Counter()
        for pull in pulls:
            dropped.update(pull.dropped)
        seen = FunnelStage(name="merged", cases=len(pulls), comments=sum(p.threads for p in pulls))
        kept = FunnelStage(
            name="mined",
            cases=sum(pull.case is not None for pull in pulls),
            comments=sum(pull.comments for pull in pulls),
            dropped=dict(dropped.most_common()),
        )
        return seen, kept


HistorySource = Literal["escaped", "planted"]
# What a change must be, in this order, to give an oracle.
STAGES: dict[HistorySource, tuple[str, ...]] = {
    "escaped": ("with tests", "a fix", "tests run", "traced", "verified"),
    "planted": ("with tests", "with a fault", "tests run", "fault caught", "verified"),
}


class MinedChange(Record):
    """What one step of a branch gave. For escaped bugs the step is the fix."""

    cases: tuple[Name, ...] = ()  # one for each oracle
    twin: Name | None = None
    stage: str | None = None  # the one that it did not pass
    reason: str | None = None
    detail: str | None = None
    retry: bool | None = None  # the reason may pass, so the next run tries it again
    faults: dict[str, int] | None = None  # those that were not planted, by reason


class ChangeStage(Record):
    name: str
    changes: int
    dropped: dict[str, int] = Field(default_factory=dict)  # by reason


class MinedSource(Record):
    changes: dict[str, MinedChange] = Field(default_factory=dict)  # by commit
    settings: str = ""  # a hash of the options that decide what a change yields

    def stages(self, source: HistorySource) -> tuple[ChangeStage, ...]:
        """The funnel: how many changes were left after each stage, and why the others went."""
        stages = [ChangeStage(name="merged", changes=len(self.changes))]
        for name in STAGES[source]:
            dropped = Counter(c.reason or "" for c in self.changes.values() if c.stage == name)
            left = stages[-1].changes - dropped.total()
            stages.append(ChangeStage(name=name, changes=left, dropped=dict(dropped.most_common())))
        return tuple(stages)


class History(Record):
    """The benchmark note `history`."""

    repos: dict[str, dict[HistorySource, MinedSource]] = Field(default_factory=dict)


class HistoryResult(Record):
    """About the changes that the options select, whichever run mined them."""

    oracles: int
    new_oracles: int
    twins: int
    unfinished: int  # changes that a passing fault, such as an outage, kept from being mined
    stages: tuple[ChangeStage, ...]
    faults: dict[str, int]  # those that were not planted, by reason
    changes: dict[str, MinedChange]  # those that `commit` names
