"""Training samples: an issue and a patch, with the comments that were acted on and the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from reviewproof.records import Case, Comment, Record, digest
from reviewproof.scoring.places import hunk_at
from reviewproof.scoring.reward.network import Pair
from reviewproof.util.errors import InputError
from reviewproof.util.files import json_rows, validate

_ISSUE_CHARACTERS = 600
_PATCH_CHARACTERS = 40_000


class Remark(Record):
    text: str = Field(min_length=1)
    file: str | None = None
    line: int | None = None


_Remark = Annotated[Remark, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)]


class Sample(Record):
    case: str
    repo: str
    issue: str = ""
    patch: str = ""
    positive: tuple[_Remark, ...] = ()
    negative: tuple[_Remark, ...] = ()

    def labelled(self) -> Iterator[tuple[Pair, bool]]:
        for remarks, label in ((self.positive, True), (self.negative, False)):
            for remark in remarks:
                yield pair(remark, self.issue, self.patch), label


def pair(remark: Remark, issue: str, patch: str) -> Pair:
    """What the model reads, in training and in scoring alike. Its own hunk matters most."""
    hunk = hunk_at(patch, remark.file, remark.line)
    code = "\n".join(hunk.lines) if hunk else patch
    return remark.text, f"{issue[:_ISSUE_CHARACTERS]}\n{code[:_PATCH_CHARACTERS]}".strip()


def issue_of(case: Case) -> str:
    return case.change.issue or case.change.title


def sample_of(case: Case) -> Sample | None:
    """Positive means resolved and addressed. A comment that may be either is left out."""
    comments = [comment for comment in case.comments if _opening(comment).strip()]
    positive = tuple(_remark(c) for c in comments if c.resolved and c.addressed)
    negative = tuple(_remark(c) for c in comments if False in (c.resolved, c.addressed))
    if not positive and not negative:
        return None
    return Sample(
        case=case.id,
        repo=case.change.repo,
        issue=issue_of(case),
        patch=case.change.diff or "",
        positive=positive,
        negative=negative,
    )


def _opening(comment: Comment) -> str:
    """Replies such as "done" would give the label away."""
    return comment.messages[0].text if comment.messages else comment.text


def _remark(comment: Comment) -> Remark:
    return Remark(text=_opening(comment), file=comment.file, line=comment.end_line)


def read_samples(path: Path) -> list[Sample]:
    samples = [validate(Sample, row, place) for place, row in json_rows(path)]
    if not samples:
        raise InputError(f"{path}: holds no samples")
    return samples


def split_unit(samples: Sequence[Sample]) -> Literal["repo", "case"]:
    return "repo" if len({sample.repo for sample in samples}) > 1 else "case"


def split(samples: Sequence[Sample], share: float, seed: int) -> tuple[list[Sample], list[Sample]]:
    """Samples to train on and to hold out: whole repositories, or whole cases of a single one."""
    unit = split_unit(samples)
    sizes: Counter[str] = Counter()
    for sample in samples:
        sizes[getattr(sample, unit)] += len(sample.positive) + len(sample.negative)
    wanted, held = share * sizes.total(), set()
    for group in sorted(sizes, key=lambda name: digest([seed, name])):
        if sizes[group] < 2 * wanted:  # taking it comes nearer to the share than leaving it
            held.add(group)
            wanted -= sizes[group]
    return (
        [sample for sample in samples if getattr(sample, unit) not in held],
        [sample for sample in samples if getattr(sample, unit) in held],
    )
