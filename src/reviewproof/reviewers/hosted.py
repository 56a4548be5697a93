"""A hosted bot as a reviewer: one pull request in a mirror repository for each review."""

import os
import re
from collections import Counter
from functools import cached_property
from pathlib import Path

from pydantic import Field, JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.launcher import warn_if_budget
from reviewproof.forge.address import ForgeKind, parse_address
from reviewproof.forge.bots.reviews import BotReader
from reviewproof.forge.client import reading_answers
from reviewproof.forge.mirror.repository import LOGIN, Branches, Mirror, OpenPull, shared_mirror
from reviewproof.forge.mirror.snapshot import ASIDE, title_of
from reviewproof.forge.mirror.waiting import Answer, NoAnswer, Patience, Waiter
from reviewproof.git import Checkout
from reviewproof.records import Profile, Review, Usage, digest
from reviewproof.util import secrets
from reviewproof.util.errors import InputError, StepError
from reviewproof.util.files import read_json, validate, write_atomic

# After this many in a row, the run opens no more PRs for the bot.
_HOPELESS = {"quota": 1, "shared-mirror": 1, "silent": 3, "timeout": 3}


class _Options(Patience):
    mirror: str = Field(default_factory=lambda: os.environ.get("REVIEWPROOF_MIRROR", ""))
    api_url: str | None = None
    forge: ForgeKind | None = None
    version: str | None = None
    price: float | None = Field(default=None, ge=0)
    write_seconds: float = Field(default=8, ge=0, le=600)  # GitHub allows 500 writes an hour


class HostedReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._options = options = spec.parse_options(_Options)
        self._services = services
        self._reader = BotReader(services)
        self._bot = self._reader.profiles.of(spec.argument)
        if not re.fullmatch(LOGIN, self._bot.name):
            raise InputError(f"{spec.name}: name the bot's login, as in hosted:coderabbitai")
        if not options.mirror:
            raise InputError(
                f"{spec.name} needs an empty repository that the bot is installed on: set "
                f"`mirror` in [reviewers.{spec.name}], or REVIEWPROOF_MIRROR, to its owner/name"
            )
        self._address = parse_address(options.mirror, options.api_url, options.forge)
        if not services.dry_run:
            self._address.token()
        if options.price is None:
            warn_if_budget(spec.name, services)
        self._failures: list[StepError] = []  # since its last answer
        self._has_planned = False
        # What the bot is sent. A change in how its posts are read opens no new PR.
        self._asking: dict[str, JsonValue] = {
            "bot": self._bot.name,
            "mirror": self._address.repo.lower(),
            "api_url": self._address.api_url,
            "trigger": self._bot.trigger or self._bot.request,
        }
        reading = [self._bot, self._reader.sorter and self._reader.sorter.version]
        self.profile = Profile(
            kind="hosted",
            settings=self._asking | {"timeout": options.timeout, "reading": digest(reading)},
            model=self._bot.name,
            version=options.version,
            paid=True,
            confined=False,
        )

    @cached_property
    def _mirror(self) -> Mirror:
        assert self._services.cache is not None
        return shared_mirror(self._address, self._services.cache, self._options.write_seconds)

    def check_case(self, checkout: Checkout) -> None:
        self._mirror.check(checkout)

    def estimate(self, task: Task) -> float | None:
        return self._options.price

    def planned_writes(self, task: Task) -> list[str]:
        """What `review` would change on the forge, without asking the forge."""
        bot, repo, branches = self._bot, self._address.repo, self._branches(task)
        both = f"{branches.base} and {branches.head}"
        first, self._has_planned = not self._has_planned, True
        asking = f"comment {bot.trigger!r}" if bot.trigger else f"request {bot.request}'s review"
        writes = {
            f"push a README to main of {repo}, if that is empty": first,
            f"push {task.change.repo} at {task.change.head[:7]} to {repo}, as {both}": True,
            f"open a PR in {repo} from {branches.head}: {title_of(task.change)!r}": True,
            f"{asking} on that PR, and again after a rate limit": bot.trigger or bot.request,
            f"force-push empty commits to {both}": True,
            "close that PR": True,
            f"delete {both}": True,
        }
        return [write for write, is_due in writes.items() if is_due]

    def review(self, task: Task) -> Review:
        mirror, branches = self._mirror, self._branches(task)
        mirror.check(task.checkout)
        kept = self._answer_path(branches)
        with reading_answers(), mirror.turn(task.checkout, self._finish):
            if not kept.exists():
                self._ask(task, branches)
        answer = validate(Answer, read_json(kept), kept)
        task.journal.spend(Usage(dollars=self._options.price))
        return self._read(task, answer, kept)

    def _branches(self, task: Task) -> Branches:
        key = digest([self._asking, self._options.version, task.change, task.repeat])
        return Branches(self._bot.name, key)

    def _answer_path(self, branches: Branches) -> Path:
        return self._mirror.folder / "answers" / f"{branches.key}.json"

    def _ask(self, task: Task, branches: Branches) -> None:
        for kind, times in Counter(error.kind for error in self._failures).items():
            if times >= _HOPELESS.get(kind, float("inf")):
                last = next(error for error in reversed(self._failures) if error.kind == kind)
                raise StepError(kind, last.fault, f"not sent, as {last.message}")
        self._services.budget.check()
        task.journal.restart_clock()
        pull = self._mirror.open(branches, task.change, task.checkout)
        failure = self._finish(pull)
        is_free = failure and failure.kind in ("quota", "skipped", "silent")
        self._services.budget.charge(0 if is_free else self._options.price or 0)
        self._failures = [*self._failures, failure] if failure else []
        self._mirror.remove(branches, pull.number)
        if failure:
            task.journal.spend(Usage(dollars=0 if is_free else self._options.price))
            raise failure

    def _finish(self, pull: OpenPull) -> NoAnswer | None:
        """Wait for the bot, and keep its posts: emptying the PR may make it rewrite them.

        Any other error leaves the PR open, to be picked up.
        """
        if (kept := self._answer_path(pull.branches)).exists():
            return None
        try:
            answer = Waiter(self._mirror, pull, self._reader.profiles, self._options).wait()
        except NoAnswer as failure:
            return failure
        write_atomic(kept, secrets.redact(answer.model_dump_json()))
        return None

    def _read(self, task: Task, answer: Answer, kept: Path) -> Review:
        posts, journal, bot = answer.posts, task.journal, self._bot
        where = f"PR {answer.number} of {self._address.repo}"
        journal.log("posts", answer.model_dump_json(indent=1))
        journal.note(where)
        review = self._reader.review(bot, posts.threads, posts.summaries, journal)
        if review is None and not posts.says_nothing_found(bot):
            kept.unlink()
            message = f"{bot.name} left only a notice, or text that may be one, on {where}"
            raise StepError("skipped", "provider", message)
        restored = (review or Review(state="empty")).model_dump_json().replace(ASIDE, "")
        journal.restart_clock()  # its time is the bot's own, without our queue and our waiting
        return Review.model_validate_json(restored).model_copy(update={"seconds": answer.seconds})
