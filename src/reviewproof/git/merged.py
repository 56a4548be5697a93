"""The changes that were merged into a branch, and questions about the lines in them."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from reviewproof.git.clone import Clone
from reviewproof.git.command import PLAIN_DIFF, git, git_text
from reviewproof.util.diff import Hunk, parse_diff

_LOG = ("log", "--no-show-signature", "--encoding=UTF-8")
_MOST_BRANCH_COMMITS = 30
_OF_A_PULL = re.compile(r"\AMerge pull request |\A.*\(#\d+\)$|^See merge request ", re.M)


@dataclass(frozen=True)
class Merged:
    """One step of a branch: a squash, a merge with its whole branch, or a plain commit."""

    commit: str
    parents: tuple[str, ...]
    date: datetime
    message: str

    @property
    def base(self) -> str:
        return self.parents[0]


class Branch:
    """The changes that lead to `tip`, oldest first.

    A merge that brings in other merged PRs, as from a release branch, is a batch. It is no change
    itself, and the steps that it brings are.
    """

    def __init__(self, clone: Clone, tip: str) -> None:
        self.tip = tip
        self.changes: list[Merged] = []
        self.batches: set[str] = set()
        self._commits: dict[str, Merged] = {}
        text = git_text(clone.git_dir, *_LOG, "-z", "--format=%H %ct %P%n%B", tip, "--")
        for row in filter(None, text.split("\0")):
            header, _, message = row.partition("\n")
            commit, time, *parents = header.split()
            date = datetime.fromtimestamp(int(time), UTC)
            self._commits[commit] = Merged(commit, tuple(parents), date, message.strip())
        self._add(self.line(tip), set())

    def line(self, commit: str, known: Container[str] = ()) -> list[Merged]:
        """The commit and its first parents, oldest first, back to the root or a `known` one."""
        steps = []
        while commit and commit not in known:
            steps.append(step := self._commits[commit])
            commit = step.base if step.parents else ""
        return steps[::-1]

    def _add(self, steps: Sequence[Merged], seen: set[str]) -> None:
        for step in steps:
            brought = self.line(step.parents[1], seen) if len(step.parents) > 1 else None
            pulls = sum(bool(_OF_A_PULL.search(other.message)) for other in brought or ())
            if brought is not None and 3 * pulls >= len(brought):
                self.batches.add(step.commit)
                self._add(brought, seen)
            elif step.parents:
                self.changes.append(step)
            waiting = [step.commit]
            while waiting:
                if (commit := waiting.pop()) not in seen:
                    seen.add(commit)
                    waiting += self._commits[commit].parents


def branch_messages(clone: Clone, merged: Merged) -> list[str]:
    """The messages of the commits that a merge brought in, oldest first."""
    options = ("--no-merges", "--reverse", f"-{_MOST_BRANCH_COMMITS}", "-z", "--format=%B")
    text = git_text(clone.git_dir, *_LOG, *options, f"{merged.base}..{merged.commit}", "--")
    return [message.strip() for message in text.split("\0") if message.strip()]


def edits(clone: Clone, old: str, new: str, paths: Sequence[str]) -> dict[str, tuple[Hunk, ...]]:
    """The hunks of these files, without context, by path. A renamed file counts as a new one."""
    args = ("diff-tree", "-r", "-p", *PLAIN_DIFF, "--unified=0", old, new, "--", *paths)
    files = parse_diff(git(clone.git_dir, *args).decode(errors="replace")) if paths else []
    return {file.path: file.hunks for file in files}


def renamed(clone: Clone, old: str, new: str) -> dict[str, str]:
    """The path at `old` of each file that has another at `new`."""
    args = ("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", old, new)
    fields = git_text(clone.git_dir, *args, check=False).split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=False))


def blame(
    clone: Clone, commit: str, path: str, lines: Iterable[int], since: datetime | None = None
) -> Counter[str]:
    """How many of these lines each step of the branch changed last, other than in white space.

    With `since`, which is much quicker, older lines go to the last step before it.
    """
    spans = [f"-L{line},{line}" for line in lines]
    options = ["--first-parent", "--porcelain", "--no-textconv", "--ignore-revs-file=", "-w"]
    options += [f"--since={since.isoformat()}"] if since else []
    if not spans:
        return Counter()
    text = git_text(clone.git_dir, "blame", *options, *spans, commit, "--", path, check=False)
    return Counter(re.findall(r"(?m)^([0-9a-f]{40}) \d+ \d+", text))


@lru_cache(maxsize=256)
def first_removed(clone: Clone, tip: str, path: str) -> dict[str, datetime]:
    """When each line that a file ever lost was first removed from it. Lines are stripped."""
    options = ("-p", *PLAIN_DIFF, "--unified=0", "--no-renames", "--format=%x00%ct")
    text = git_text(clone.git_dir, *_LOG, *options, tip, "--", path, check=False)
    removed: dict[str, datetime] = {}
    for commit in filter(None, text.split("\0")):
        time, *rows = commit.split("\n")
        if time.isdigit():
            date = datetime.fromtimestamp(int(time), UTC)
            for line in (row[1:].strip() for row in rows if row.startswith("-")):
                removed[line] = min(date, removed.get(line, date))
    return removed
