"""How far a bot is with a PR, by what it has posted there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from reviewproof.forge.bots.messages import UNSORTED
from reviewproof.forge.bots.profiles import BotProfile
from reviewproof.forge.bots.prose import (
    STATUSES,
    Kind,
    is_about_account,
    judge,
    promises_findings,
    status_in,
)
from reviewproof.forge.bots.reviews import read_summary
from reviewproof.forge.pulls import Check, Post, Pull, Summary, Thread
from reviewproof.forge.speakers import plain_login

# `unsure` is an answer that may not be the last. `begun` is a summary of the change and no more.
State = Literal["answered", "unsure", "working", "begun", "quota", "skipped", "silent"]


def _is_by(post: Post, bot: BotProfile) -> bool:
    return post.author is not None and plain_login(post.author.login) in bot.accounts


@dataclass(frozen=True)
class Posts:
    """All that one bot has put on a PR."""

    threads: tuple[Thread, ...] = ()
    summaries: tuple[Summary, ...] = ()
    check: Check | None = None

    @classmethod
    def of(cls, bot: BotProfile, pull: Pull, checks: Sequence[Check]) -> Self:
        own = [check for check in checks if check.name.lower() == (bot.check or "").lower()]
        return cls(
            tuple(thread for thread in pull.threads if _is_by(thread.posts[0], bot)),
            tuple(summary for summary in pull.summaries if _is_by(summary.post, bot)),
            min(own, key=lambda check: check.state != "running", default=None),
        )

    def has_findings(self, bot: BotProfile) -> bool:
        return bool(self.threads) or any(read_summary(s, bot).findings for s in self.summaries)

    def owes_findings(self, bot: BotProfile) -> bool:
        """It says that it found something, and that isn't there yet."""
        texts = [*(s.post.text for s in self.summaries), self.check.text if self.check else ""]
        return any(map(promises_findings, texts)) and not self.has_findings(bot)

    def passes(self, bot: BotProfile) -> bool:
        """Whether its check says "nothing found". Bots also pass a check that they skip."""
        if not self.check or self.check.state == "running":
            return False
        refused = any(kind in ("quota", "skipped") for kind, _ in self.notices(bot))
        return not refused and (self.check.state == "passed" or judge([self.check.text]) == "clean")

    def says_nothing_found(self, bot: BotProfile) -> bool:
        """Whether its check is all the review that it gives."""
        return self.passes(bot) and not (self.has_findings(bot) or self.owes_findings(bot))

    def notices(self, bot: BotProfile, old: Collection[object] = ()) -> list[tuple[Kind, str]]:
        """What it says of its own work, apart from `old` posts. The latest comment comes last."""
        fresh = (summary for summary in self.summaries if summary not in old)
        ordered = sorted(fresh, key=lambda summary: summary.time.timestamp() if summary.time else 0)
        said = [(read_summary(summary, bot).kind, summary.post.text) for summary in ordered]
        if self.check and self.check not in old:
            text = self.check.text
            kind = status_in([text]) or ("skipped" if is_about_account(text) else "notice")
            said.insert(0, (kind, text))
        return [(kind, text) for kind, text in said if kind in STATUSES]

    def state(self, bot: BotProfile, before: "Posts") -> State:
        """`before` stood there when the bot was last asked, so its notices are no answer."""
        old = {*before.summaries, before.check}
        check = self.check.state if self.check and self.check not in old else None
        if answer := self._answer(bot):
            return "working" if check == "running" else answer
        notices = [kind for kind, _ in self.notices(bot, old)]
        if "quota" in notices:
            return "quota"
        if check == "running" or self.owes_findings(bot):
            return "working"
        if check == "ended" or notices[-1:] == ["skipped"]:
            return "skipped"
        if notices:
            return "working"
        fresh = (read_summary(s, bot).kind for s in self.summaries if s not in old)
        return "begun" if "summary" in fresh else "silent"

    def _answer(self, bot: BotProfile) -> State | None:
        if self.owes_findings(bot):
            return None
        is_sure, is_likely = bool(self.threads) or self.passes(bot), False
        notices = {kind for kind, _ in self.notices(bot)}
        for summary in self.summaries:
            reading, is_review = read_summary(summary, bot), not summary.conversation
            is_sure |= reading.kind == "clean"
            is_sure |= any(is_review or f.rule != UNSORTED for f in reading.findings)
            is_likely |= bool(reading.findings)
            is_likely |= is_review and reading.kind == "summary" and notices <= {"working"}
        if is_sure and "working" not in notices:
            return "answered"
        return "unsure" if is_sure or is_likely else None
