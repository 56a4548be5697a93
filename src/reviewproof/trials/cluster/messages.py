"""What the driver and a worker tell each other. Never a key."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.records import Case, Entrant, Oracle, Recipe, digest

# A method of Desk and its arguments. With no number, the worker waits for no answer.
Request = tuple[int | None, str, tuple[object, ...]]


@dataclass(frozen=True)
class Invitation:
    config: Config
    hidden: list[Path]  # the driver's, in case the worker can see them
    patience: float  # seconds of silence after which each side gives up on the other


@dataclass(frozen=True)
class Offer:
    """A worker that is ready. `checkouts` holds the repositories and heads in its cache."""

    entrants: list[Entrant]
    jobs: int
    width: int
    checkouts: set[tuple[str, str]]


@dataclass(frozen=True)
class Origin:
    """What a worker's mirror needs in order to answer as the driver's clone does."""

    name: str
    commits: set[str]
    tag: str | None
    shallow: bytes


@dataclass(frozen=True)
class Parcel:
    case: Case
    oracles: list[Oracle]
    recipe: Recipe
    origin: Origin


@cache
def release() -> str:
    """The version, with a hash of the code: two commits can carry one version number."""
    top = Path(str(files("reviewproof")))
    hashes = {
        path.relative_to(top).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in top.rglob("*.py")
    }
    return f"{version('reviewproof')} (code {digest(hashes)[:8]})"
