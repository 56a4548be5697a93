"""What a scorer is given, and what it must offer."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from reviewproof.contracts import Spec
from reviewproof.records import Case, Comment, Entrant, Finding, Profile, Record, digest
from reviewproof.records.journal import Journal
from reviewproof.records.scores import Score
from reviewproof.stats.assignment import Gains, best_pairs
from reviewproof.util.errors import InputError

NO_COMMENTS = Score.exempt("the case has no human comments")

Answer = Callable[[Journal], str]


@dataclass(frozen=True)
class ScoreTask:
    """One stored review. A review that failed arrives with no findings."""

    case: Case
    findings: tuple[Finding, ...]
    entrant: Entrant
    repeat: int = 0
    text: str | None = None  # the whole review, where the reviewer wrote prose
    journal: Journal = field(default_factory=Journal)
    # A file at the head. Always None unless the scorer sets `reads_code`.
    read: Callable[[str], bytes | None] = lambda path: None
    # `once(inputs, ask)` gives the answer stored for these inputs, and asks only if there is none.
    once: Callable[[Mapping[str, object], Answer], str] = lambda inputs, ask: ask(Journal())


class Scorer(Protocol):
    """Called from several threads at once. Set `reads_code = True` to be given `task.read`."""

    @property
    def profile(self) -> Profile: ...

    def score(self, task: ScoreTask) -> Score | float:
        """From 0 (worst) to 1. Raise StepError to leave the review unscored for now."""


def wordings(comment: Comment) -> list[str]:
    """A finding may resemble what the reviewers asked for, or the whole thread."""
    return list(dict.fromkeys([comment.request, comment.text]))


def matched_mean(table: Gains) -> float:
    """The mean over comments (columns) of the likeness to a finding (row) of their own."""
    return (
        sum(table[row][column] for row, column in best_pairs(table)) / len(table[0]) if table else 0
    )


def refuse_settings(spec: Spec) -> None:
    spec.parse_options(Record)
    if spec.argument:
        raise InputError(f"the scorer {spec.kind} takes nothing after its name")


def model_source(name: str, start: Path) -> str:
    """The folder of that name if there is one; otherwise it is a name on the hub."""
    folder = start / Path(name).expanduser()
    return str(folder.absolute()) if folder.is_dir() else name


def model_version(source: str) -> str | None:
    """Changes when a loaded model is trained again, or moves on the hub, under the same name."""
    folder = Path(source)
    if not folder.is_absolute():
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(source, "config.json")
        return Path(cached).parent.name if isinstance(cached, str) else None
    hashes = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)
