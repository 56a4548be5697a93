"""What reviewers, filters and fixers are given, and what they must offer."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import BaseModel

from reviewproof.git import Checkout, capture_patch
from reviewproof.records import Change, Finding, Profile, Review
from reviewproof.records.journal import Journal
from reviewproof.sandbox import Mount, Sandbox, Session
from reviewproof.util import secrets
from reviewproof.util.budget import Budget
from reviewproof.util.files import validate

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Spec:
    """`kind:argument` as the user wrote it, with the options from its table in the config."""

    name: str
    kind: str
    argument: str = ""
    options: Mapping[str, object] = field(default_factory=dict)

    def parse_options(self, model: type[M]) -> M:
        return validate(model, dict(self.options), f"the options of {self.name}")


@dataclass(frozen=True)
class Services:
    """What a factory gets beside its spec. Relative paths in options start at `folder`."""

    budget: Budget = field(default_factory=Budget)
    folder: Path = Path()
    models: Mapping[str, Mapping[str, object]] = field(default_factory=dict)  # [models.NAME]
    hidden: Sequence[Path] = ()  # the benchmark and the clones, which no tool may be shown
    sandbox: Callable[[], Sandbox | None] = lambda: None  # it is only chosen once asked for
    bots: Mapping[str, Mapping[str, object]] = field(default_factory=dict)  # [bots.LOGIN]
    cache: Path | None = None  # for what must outlive a killed run
    dry_run: bool = False  # the tool is wanted for its profile and estimate, and will not be run

    def key(self, variable: str, needed_by: str) -> str:
        """Return the key in an environment variable. A dry run needs none, and gets none."""
        return "" if self.dry_run else secrets.require(variable, needed_by)


@dataclass(frozen=True)
class Dependencies:
    """What an environment adds to a checkout so that its code runs. It holds no oracle.

    `variables` takes the workspace's path. They are set inside the sandbox, never on its launcher.
    """

    layers: Sequence[Path] = ()
    image: str | None = None
    mounts: Sequence[Mount] = ()
    variables: Callable[[str], Mapping[str, str]] = lambda _: {}


@dataclass(frozen=True)
class Task:
    """One change to review or fix. `change.base` is the merge base, an ancestor of the head."""

    change: Change
    checkout: Checkout
    sandbox: Sandbox
    journal: Journal = field(default_factory=Journal)
    repeat: int = 0
    # Files that the merged PR changed. Given only to a reviewer whose profile has `sees_future`.
    future_files: tuple[str, ...] | None = None
    # Those of the case's environment. Given only to a fixer that has `uses_environment = True`.
    dependencies: Dependencies = field(default_factory=Dependencies)

    def session(self) -> AbstractContextManager[Session]:
        """A sandbox with a checkout of the head and its history."""
        layers = [*self.checkout.layers(history=True), *self.dependencies.layers]
        return self.sandbox.open(layers, image=self.dependencies.image)

    def capture(self, session: Session) -> str:
        """Everything that changed in the session's workspace, as a patch."""
        return capture_patch(session, self.checkout, self.dependencies.layers)


class Reviewer(Protocol):
    """Called from several threads at once. May also offer `estimate(task) -> float | None`."""

    @property
    def profile(self) -> Profile: ...

    def review(self, task: Task) -> Sequence[Finding] | Review:
        """The findings; a Review only to keep prose beside them.

        Raise StepError on failure. Its kinds `unparsed` and `malformed` give the state `unparsed`.
        """


class Fixer(Protocol):
    @property
    def profile(self) -> Profile: ...

    def fix(self, task: Task, findings: Sequence[Finding]) -> str:
        """A patch on the head.

        At a time or step limit, leave a note and return what there is; with no edit yet, raise.
        """
