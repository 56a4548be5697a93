"""The oracle under audit, and the means to run it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from reviewproof.git import Checkout
from reviewproof.records import Comment, Oracle, Verdict


class CannotCheck(Exception):
    """This check can't be made on this oracle. The message says why."""


@dataclass(frozen=True)
class Insertion:
    """Lines that the reference adds: `lines` at `new_index`, for `replaced` at `old_index`."""

    old_index: int
    new_index: int
    lines: list[str]
    replaced: list[str]


@dataclass(frozen=True)
class Subject:
    oracle: Oracle
    comment: Comment | None
    checkout: Checkout
    reference: str | None  # a patch
    run: Callable[[Oracle, str, int], Verdict]  # oracle, patch, repeat

    @cached_property
    def fixed(self) -> dict[str, bytes | None]:
        """The files that the reference changes, as it leaves them."""
        return self.checkout.files_after(self.reference) if self.reference else {}

    @cached_property
    def insertions(self) -> dict[str, list[Insertion]]:
        """For each text file in `fixed`."""
        texts = {p: new for p, new in self.fixed.items() if new and b"\0" not in new}
        return {p: _insertions(self.head_lines(p), lines_of(new)) for p, new in texts.items()}

    def head_lines(self, path: str) -> list[str]:
        return lines_of(self.checkout.read(path) or b"")

    def passes_with(self, files: Mapping[str, bytes | None]) -> bool:
        return self.run(self.oracle, self.checkout.patch_for(files), 0).outcome == "passed"


def lines_of(content: bytes) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in content.splitlines(keepends=True)]


def content_of(lines: list[str]) -> bytes:
    return "".join(lines).encode(errors="surrogateescape")


def _insertions(old: list[str], new: list[str]) -> list[Insertion]:
    return [
        Insertion(start, new_start, new[new_start:new_end], old[start:end])
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if tag in ("insert", "replace")
    ]
