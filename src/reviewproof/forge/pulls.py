"""A PR as every forge is made to describe it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol, Self

from reviewproof.records import Issue
from reviewproof.util.errors import StepError


class ForgeError(StepError):
    """One request failed for good. `kind` is `not-found`, `forbidden`, `unavailable` or `bad`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, "provider", message)


@dataclass(frozen=True)
class Account:
    """A user of the forge. `bot` is the forge's own flag, which many bots lack."""

    login: str
    bot: bool = False


@dataclass(frozen=True)
class Post:
    author: Account | None  # None for a deleted account
    text: str


@dataclass(frozen=True)
class Thread:
    """A discussion on the diff of `commit`, the PR's head when it began."""

    commit: str | None
    posts: tuple[Post, ...]
    file: str
    start_line: int | None = None
    end_line: int | None = None
    side: Literal["new", "old"] = "new"
    hunk: str | None = None
    resolved: bool = False
    hidden: bool = False  # by a moderator, as spam or off-topic
    # Forges carry a thread along to later heads, while its lines stay untouched.
    latest_commit: str | None = None
    latest_start_line: int | None = None
    latest_line: int | None = None
    # GitLab forgets the first place: `file` and the lines are then those of `latest_commit`.
    carried: bool = False
    old_file: str | None = None  # the name in the base of `latest_commit`
    time: datetime | None = None  # when it began


@dataclass(frozen=True)
class EarlierText:
    """A title or description, and when it was replaced. None if the forge doesn't give it."""

    text: str | None
    until: datetime


def text_at(time: datetime, earlier: Iterable[EarlierText], current: str) -> str | None:
    """Return the text as it stood at `time`, or None if that version is lost."""
    later = [version for version in earlier if version.until > time]
    return min(later, key=lambda version: version.until).text if later else current


@dataclass(frozen=True)
class LinkedIssue:
    today: Issue
    created: datetime
    earlier_titles: tuple[EarlierText, ...] = ()
    earlier_bodies: tuple[EarlierText, ...] = ()

    def at(self, time: datetime) -> Issue | None:
        """The issue as it then stood. A text that is lost is left out: today's may name the fix."""
        title = text_at(time, self.earlier_titles, self.today.title) or ""
        body = text_at(time, self.earlier_bodies, self.today.body) or ""
        is_known = self.created <= time and (title or body)
        return Issue(number=self.today.number, title=title, body=body) if is_known else None


@dataclass(frozen=True)
class Check:
    """A check run or a commit status."""

    name: str
    state: Literal["running", "passed", "ended"]
    text: str
    time: datetime | None

    @classmethod
    def of(cls, name: str, state: str | None, text: str | None, time: str | None) -> Self:
        said, ended = (state or "pending").lower(), datetime.fromisoformat(time) if time else None
        if said in ("pending", "expected", "created", "running"):
            return cls(name, "running", text or "", ended)
        return cls(name, "passed" if said == "success" else "ended", text or "", ended)


def review_times(threads: Iterable[Thread]) -> dict[str, datetime]:
    """Return the time of the first comment on each commit."""
    begun = sorted(((t.time, t.commit) for t in threads if t.time and t.commit), reverse=True)
    return {commit: time for time, commit in begun}


@dataclass(frozen=True)
class Summary:
    """The body of a review, a comment in the conversation, or a thumbs-up on the PR."""

    commit: str | None
    post: Post
    approves: bool = False
    conversation: bool = False
    thumbs_up: bool = False
    time: datetime | None = None  # when it got this text


def head_when(time: datetime, text: str, heads: Sequence[tuple[datetime, str]]) -> str | None:
    """The commit that a comment is about: the last that it names, or else the head of its time.

    `heads` are the commits of a PR, each with a time at which it was the head, in order.
    """
    known = [commit for since, commit in heads if since <= time] or [c for _, c in heads[:1]]
    named = set(re.findall(r"\b([0-9a-f]{7})[0-9a-f]*\b", text))
    return next(reversed([commit for commit in known if commit[:7] in named] or known), None)


@dataclass(frozen=True)
class Pull:
    number: int
    author: Account | None
    title: str
    description: str
    created_at: str
    merged_at: datetime
    target: str  # a commit of the target branch from before the merge
    final: str
    ref: str
    threads: tuple[Thread, ...] = ()
    summaries: tuple[Summary, ...] = ()
    issues: tuple[LinkedIssue, ...] = ()
    participants: tuple[Account, ...] = ()
    bases: Mapping[str, str] = field(default_factory=dict)  # the target's commit, by head
    earlier_titles: tuple[EarlierText, ...] = ()
    earlier_descriptions: tuple[EarlierText, ...] = ()

    @property
    def commits(self) -> set[str]:
        """The commits that a case may need."""
        heads = {thread.commit for thread in self.threads}
        heads |= {thread.latest_commit for thread in self.threads if thread.carried}
        known = {head for head in heads if head}
        return known | {self.bases[h] for h in known if h in self.bases} | {self.target, self.final}


@dataclass(frozen=True)
class Listed:
    number: int
    merged_at: datetime
    updated_at: datetime
    discussed: bool  # False if it certainly has no review thread


@dataclass(frozen=True)
class Repository:
    name: str  # as the forge spells it
    clone_url: str
    language: str | None


class Forge(Protocol):
    """Read-only questions about one repository."""

    def repository(self) -> Repository: ...

    def merged(self) -> Iterator[Listed | None]:
        """Merged PRs, the last updated first, read lazily. None for one that can't be listed."""

    def pull(self, number: int, *, unmerged: bool = False) -> Pull | None:
        """None if the PR is not merged. With `unmerged`, such a PR's `merged_at` means nothing."""

    def checks(self, commit: str) -> list[Check]: ...
