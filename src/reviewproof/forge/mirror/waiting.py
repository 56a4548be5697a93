"""Ask a bot for its review of an open PR, and wait for it."""

import logging
import time
from datetime import datetime

from pydantic import Field

from reviewproof.forge.bots.profiles import BotProfiles
from reviewproof.forge.bots.prose import stated_wait
from reviewproof.forge.mirror.progress import Posts, State
from reviewproof.forge.mirror.repository import Mirror, OpenPull
from reviewproof.forge.pulls import Pull
from reviewproof.forge.speakers import plain_login
from reviewproof.records import Record
from reviewproof.util.errors import StepError
from reviewproof.util.interruption import pause

log = logging.getLogger(__name__)

_IN_DOUBT = 5  # times the quiet that ends a plain answer
_QUOTA_WAITS = 3  # for one PR


class Patience(Record):
    timeout: float = Field(default=1800, gt=0, le=86_400)
    poll_seconds: float = Field(default=20, gt=0, le=600)
    quiet_seconds: float = Field(default=60, gt=0, le=3600)
    quota_seconds: float = Field(default=3600, ge=0, le=86_400)


class Answer(Record):
    """A bot's posts once it was done, as it wrote them."""

    posts: Posts
    number: int
    seconds: float


class NoAnswer(StepError):
    """The bot is done with the PR, or we are, and there is no review."""


class Waiter:
    """Waits for a bot on one PR, from its opening or from where an earlier run left it."""

    def __init__(
        self, mirror: Mirror, pull: OpenPull, profiles: BotProfiles, patience: Patience
    ) -> None:
        self._mirror, self._open, self._patience = mirror, pull, patience
        self._profiles = profiles
        self._bot = profiles.of(pull.branches.login)
        self._where = f"PR {pull.number} of {mirror.address.repo}"
        self._quiet_polls = max(1, round(patience.quiet_seconds / patience.poll_seconds))
        self._before = Posts()
        self._has_asked = False
        self._quota_waits = 0
        self._deadline = time.monotonic() + patience.timeout

    def wait(self) -> Answer:
        """Wait for the review. Raises NoAnswer for silence, a time-out, a skip or a quota."""
        bot, last, quiet = self._bot, None, 0
        while True:
            pull, posts = self._look()
            state = posts.state(bot, self._before)
            quiet, last = quiet + 1 if posts == last else 0, posts
            is_still = quiet >= self._quiet_polls * (1 if state == "answered" else _IN_DOUBT)
            if state == "quota":
                self._wait_for_quota(posts)
                quiet = 0
            elif self._is_due(pull, state, is_still):
                self._ask(posts)
                quiet = 0
            elif time.monotonic() > self._deadline or (
                is_still and state in ("answered", "unsure", "skipped")
            ):
                return self._conclude(pull, posts, state)
            pause(self._patience.poll_seconds)

    def _look(self) -> tuple[Pull, Posts]:
        """Read the checks, then the posts, so that an ended check has all its posts in place."""
        api = self._mirror.api
        checks = api.forge.checks(self._open.commit) if self._bot.check else []
        pull = api.forge.pull(self._open.number, unmerged=True)
        assert pull is not None
        if pull.final != self._open.commit:
            message = f"someone pushed to {self._where}; turn off the bot's own fixes"
            raise NoAnswer("shared-mirror", "environment", message)
        return pull, Posts.of(self._bot, pull, checks)

    def _is_due(self, pull: Pull, state: State, is_still: bool) -> bool:
        """Whether to ask the bot now. One that may start by itself gets time to do so."""
        bot = self._bot
        if self._has_asked or self._triggers(pull) or not (bot.trigger or bot.request):
            return False
        if state in ("silent", "begun"):
            return is_still or not bot.automatic or time.monotonic() > self._deadline
        return state == "skipped"

    def _triggers(self, pull: Pull) -> list[datetime]:
        asking = (s for s in pull.summaries if s.post.text.strip() == self._bot.trigger)
        return [summary.time for summary in asking if summary.time]

    def _ask(self, posts: Posts) -> None:
        self._mirror.pace()
        if self._bot.trigger:
            self._mirror.api.comment(self._open.number, self._bot.trigger)
        elif self._bot.request:
            self._mirror.api.request_review(self._open.number, self._bot.request)
        self._before, self._has_asked = posts, True
        self._deadline = time.monotonic() + self._patience.timeout

    def _wait_for_quota(self, posts: Posts) -> None:
        """Ask again in the same PR, if the notice says when and that is soon enough."""
        bot = self._bot
        texts = [text for kind, text in posts.notices(bot) if kind == "quota"]
        seconds = stated_wait(texts[-1])
        self._quota_waits += 1
        may_ask = (bot.trigger or bot.request) and self._quota_waits <= _QUOTA_WAITS
        if not (may_ask and seconds and seconds <= self._patience.quota_seconds):
            raise NoAnswer("quota", "provider", f"{bot.name} is out of quota; see {self._where}")
        log.info("waiting %.0f s for the quota of %s", seconds, bot.name)
        pause(seconds)
        _, now = self._look()
        if now.state(bot, posts) == "silent":  # it hasn't gone on by itself
            self._ask(now)
        else:
            self._before, self._deadline = posts, time.monotonic() + self._patience.timeout

    def _conclude(self, pull: Pull, posts: Posts, state: State) -> Answer:
        bot, limit = self._bot, f"{self._patience.timeout:g} s"
        self._refuse_company(pull)
        if state in ("answered", "unsure", "begun"):
            return Answer(posts=posts, number=pull.number, seconds=self._seconds(pull, posts))
        if posts.owes_findings(bot):
            message = f"{bot.name} reports findings that are not in {self._where}"
            raise NoAnswer("incomplete", "provider", message)
        if state == "working":
            message = f"{bot.name} began {self._where}, and did not finish in {limit}"
            raise NoAnswer("timeout", "provider", message)
        notices = {kind for kind, _ in posts.notices(bot)}
        if "quota" in notices:
            raise NoAnswer("quota", "provider", f"{bot.name} is out of quota; see {self._where}")
        if state == "skipped" or "skipped" in notices:
            raise NoAnswer("skipped", "provider", f"{bot.name} skipped {self._where}")
        message = f"{bot.name} gave no sign on {self._where} in {limit}; is it installed there?"
        raise NoAnswer("silent", "environment", message)

    def _refuse_company(self, pull: Pull) -> None:
        """Refuse a PR that holds another reviewer's findings, since bots read each other."""
        if self._mirror.holds_another_case():
            message = f"another machine used the mirror during {self._where}; give each its own"
            raise NoAnswer("shared-mirror", "environment", message)
        others = [thread.posts[0].author for thread in pull.threads]
        for summary in pull.summaries:
            if (author := summary.post.author) and self._profiles.knows(author.login):
                bot = self._profiles.of(author.login)
                others += [author] * Posts(summaries=(summary,)).has_findings(bot)
        for author in others:
            if author and plain_login(author.login) not in self._bot.accounts:
                raise NoAnswer(
                    "shared-mirror",
                    "environment",
                    f"{author.login} also reviewed {self._where}, where {self._bot.name} could "
                    "read it; turn off its automatic reviews, or give each bot its own mirror",
                )

    def _seconds(self, pull: Pull, posts: Posts) -> float:
        """From the last asking to the last post, by the forge's clock, which outlives a run."""
        opened = datetime.fromisoformat(pull.created_at)
        times = [t.time for t in posts.threads] + [s.time for s in posts.summaries]
        end = max(filter(None, [opened, *times, posts.check.time if posts.check else None]))
        start = max([opened, *(asked for asked in self._triggers(pull) if asked <= end)])
        return (end - start).total_seconds()
