from pydantic import Field

from reviewproof.records import Record


class Settings(Record):
    """The table `[build]` of the config."""

    model: str | None = None
    rounds: int = Field(default=3, ge=0, le=10)  # of feedback, after a test's first attempt
    repairs: int = Field(default=2, ge=0, le=10)  # recipes to ask for when no environment works
