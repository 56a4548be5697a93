"""Where reviews, fixes and tests run: on this machine, or on a cluster's workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

from reviewproof.contracts import Services
from reviewproof.environments import BuildFailure, Environment
from reviewproof.git import Checkout
from reviewproof.records import Case, Oracle, Profile, Recipe
from reviewproof.records.journal import Journal

Method = Literal["review", "mark", "fix"]


@dataclass(frozen=True)
class Tool:
    """A reviewer, filter or fixer. A worker makes its own, with its own keys, by calling `load`."""

    name: str
    method: Method
    load: Callable[[Services], Any]
    profile: Profile
    loaded: Any = field(default=None, repr=False)

    @classmethod
    def open(
        cls, name: str, method: Method, load: Callable[[Services], Any], services: Services
    ) -> Self:
        loaded = load(services)
        return cls(name, method, load, loaded.profile, loaded)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"loaded": None}  # it holds this machine's keys


@dataclass(frozen=True)
class Call:
    """One use of a tool on one case. `arguments` follow the task, such as a fixer's findings."""

    tool: Tool
    case: Case
    repeat: int = 0
    arguments: tuple[object, ...] = ()
    environment: Environment | None = None  # the task gets its dependencies


@dataclass(frozen=True)
class EnvironmentRequest:
    case: Case
    language: str
    oracles: Sequence[Oracle]
    recipe: Recipe


class Executor(Protocol):
    """Called from several threads at once. The store, its locks and the budget stay outside it."""

    def cores(self) -> int:
        """How many tests can run at once, for now."""

    def call(self, call: Call, checkout: Checkout, journal: Journal) -> Any:
        """Return what the tool's method returns, or raise what it raises."""

    def environments(
        self, request: EnvironmentRequest, checkout: Checkout
    ) -> Iterator[Environment | BuildFailure]:
        """Yield the likeliest environment first, building each only when it is asked for."""
