"""What we know about a case's environment and oracles."""

from typing import Literal

from pydantic import Field

from reviewproof.records.base import Name, Record
from reviewproof.records.cases import Kind, Oracle

Flag = Literal[
    "flaky",
    "passes-untouched",
    "fails-on-reference",
    "crash-only",
    "passes-when-emptied",
    "passes-as-comment",
    "unguessable",
]


class Recipe(Record):
    """A user's or a model's instructions for an environment. What is left out is worked out."""

    # A version such as "3.9", or "current" for reviewproof's own interpreter and packages.
    python: str | None = None
    project: str | None = None  # the project's folder within the repository
    extras: tuple[str, ...] | None = None
    packages: tuple[str, ...] = ()  # requirements to add
    date: str | None = None  # resolve dependencies as of this day, or "latest"
    install: tuple[str, ...] = ()  # shell commands, run in the sandbox with network
    test: str | None = None  # a shell command that runs $RP_TEST and writes JUnit XML to $RP_JUNIT
    protect: tuple[str, ...] | None = None  # globs of files that tests see as they are at the head
    variables: dict[str, str] = Field(default_factory=dict)
    image: str | None = None  # {owner}, {name} and {pr} stand for the case's, in lower case
    dockerfile: str | None = None  # a path, or the text itself

    @property
    def holds_dockerfile(self) -> bool:
        text = (self.dockerfile or "").strip()
        return "\n" in text or text.upper().startswith("FROM ")


class EnvironmentInfo(Record):
    """A built environment. `key` covers all that can change a verdict; `notes`, fallbacks."""

    key: str
    description: str
    packages: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class SetAside(Record):
    oracle: Name
    oracle_digest: str
    reason: str


class Standing(Record):
    """The oracles of a case that count for no reviewer, because we could not verify them."""

    environments: tuple[EnvironmentInfo, ...] = ()
    set_aside: tuple[SetAside, ...] = ()

    def reason(self, oracle: Oracle) -> str | None:
        """Why this very test is set aside, if it is."""
        found = (e for e in self.set_aside if e.oracle == oracle.id)
        return next((e.reason for e in found if e.oracle_digest == oracle.digest), None)


class OracleAudit(Record):
    oracle: Name
    oracle_digest: str
    kind: Kind | None = None
    repeats: int | None = None  # how often it ran on the head and on the reference
    flags: tuple[Flag, ...] = ()
    evidence: dict[str, str] = Field(default_factory=dict)  # by flag
    unchecked: dict[str, str] = Field(default_factory=dict)  # checks that could not run, and why


class CaseAudit(Record):
    oracles: tuple[OracleAudit, ...] = ()


class FunnelStage(Record):
    name: str
    cases: int
    comments: int
    dropped: dict[str, int] = Field(default_factory=dict)  # comments, by reason
    added: int = 0  # comments that join here, without having passed the stage before
    dollars: float | None = None


class Funnel(Record):
    """What each stage of building kept. The filter's figures need a person's labels."""

    stages: tuple[FunnelStage, ...] = ()
    filter_labels: int = 0
    filter_precision: float | None = None
    filter_recall: float | None = None
