"""What to mine, and who counts as a person."""

from datetime import date
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from reviewproof.forge.address import ForgeKind
from reviewproof.records import Commit, Record, Source
from reviewproof.util.files import underscored

_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)


def _day(value: object) -> object:
    """Accept only YYYY-MM-DD, since 01/02 can be two different days."""
    try:
        return date.fromisoformat(value.strip()) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"{value!r} is not a day written as YYYY-MM-DD") from None


_Day = Annotated[date, BeforeValidator(_day)]


class MineOptions(Record):
    """The `[mine]` table. Dates are those of the merge, in UTC, and both are included."""

    source: Annotated[tuple[Source, ...], _OneOrMore, Field(min_length=1)] = ("comments",)
    api_url: str | None = None
    forge: ForgeKind | None = None
    since: _Day | None = None
    until: _Day | None = None
    limit: PositiveInt | None = None
    pr: Annotated[tuple[Annotated[int, Field(ge=1, lt=2**31)], ...], _OneOrMore] = ()
    linked_issue: bool = False
    bot: Annotated[tuple[str, ...], _OneOrMore] = ()
    human: Annotated[tuple[str, ...], _OneOrMore] = ()
    # For escaped and planted bugs.
    commit: Annotated[tuple[Commit, ...], _OneOrMore] = ()
    enough: PositiveInt | None = None  # oracles of each source, after which no change is begun
    seed: int = 0
    variants: int = Field(default=3, ge=1, le=16)  # planted cases from one change
    twins: float = Field(default=0.25, ge=0, le=1)  # the share of those changes with a clean twin
    suite_seconds: float = Field(default=6, ge=0)  # for one change's visible tests
    model: str | dict[str, object] | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_underscores(cls, table: dict[str, object]) -> dict[str, object]:
        return underscored(table)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is after until ({self.until})")
        if self.pr and self.source != ("comments",):
            raise ValueError("`pr` selects comments only; for the other sources, use `commit`")
        if (self.commit or self.enough or self.model) and self.source == ("comments",):
            raise ValueError("`commit`, `enough` and `model` need the source escaped or planted")
        return self
