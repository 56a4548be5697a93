"""Add what a row knows to a case that the benchmark already has."""

from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import TypeVar

from reviewproof.records import Case, Comment, Record
from reviewproof.util.errors import InputError

R = TypeVar("R", bound=Record)

# Two comments are the same thread if they agree in the first of these that tells.
_LIKENESSES: tuple[Callable[[Comment], Hashable], ...] = (
    lambda comment: comment.end_line and (comment.text, comment.file, comment.end_line),
    lambda comment: comment.file and (comment.text, comment.file),
    lambda comment: " ".join(comment.text.split()),
    lambda comment: comment.end_line and (comment.file, comment.end_line, comment.request[:20]),
)


def merge_case(known: Case, new: Case) -> Case:
    """`known`, with its gaps filled. Its comments keep their ids, which oracles refer to."""
    short, full = sorted([known.change.head, new.change.head], key=len)
    if known.change.repo.lower() != new.change.repo.lower() or not full.startswith(short):
        raise InputError(f"the id {known.id} is used for two different repositories or commits")
    change = _filled(known.change, new.change).model_copy(update={"head": full})
    # A case without a title borrows its commit's subject.
    if new.change.title and change.title == change.commit_message.partition("\n")[0]:
        change = change.model_copy(update={"title": new.change.title})
    parts: dict[str, object] = {
        "change": change,
        "labels": _filled(known.labels, new.labels),
        "comments": _merge_comments(known.comments, new.comments),
    }
    if known.final and not (new.final or "").startswith(known.final):
        parts["final_diff"] = known.final_diff  # the row's diff leads to another commit
    return _filled(known, new).model_copy(update=parts)


def _filled(known: R, new: R) -> R:
    gaps = {name: getattr(new, name) for name, value in known if value in (None, "", ())}
    return known.model_copy(update=gaps)


def _merge_comments(known: Sequence[Comment], new: Sequence[Comment]) -> tuple[Comment, ...]:
    merged = {comment.id: comment for comment in known}
    unpaired, extra = dict(merged), list(new)
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, list[str]] = {}
        for comment in unpaired.values():
            if key := likeness(comment):
                waiting.setdefault(key, []).append(comment.id)
        offered, extra = extra, []
        for comment in offered:
            if names := waiting.get(likeness(comment)):
                old = unpaired.pop(names.pop(0))
                side = old.side if old.start_line else comment.side
                merged[old.id] = _filled(old, comment).model_copy(update={"side": side})
            else:
                extra.append(comment)
    free = (f"c{number}" for number in count(1) if f"c{number}" not in merged)
    return (*merged.values(), *(comment.model_copy(update={"id": next(free)}) for comment in extra))
