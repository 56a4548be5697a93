"""What is known of each review bot: built in, or from the config's `[bots.LOGIN]` tables."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import StringConstraints

from reviewproof.forge.speakers import plain_login
from reviewproof.records import Record
from reviewproof.util.files import underscored, validate

Tables = Mapping[str, Mapping[str, object]]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class BotProfile(Record):
    """How a bot is asked for a review, and how it answers. docs/hosted-bots.md has each key."""

    name: str
    logins: tuple[_Text, ...] = ()
    trigger: _Text | None = None  # a comment that asks for a review
    request: _Text | None = None  # or the account to request a review from
    automatic: bool = False  # it may review a new PR unasked
    check: _Text | None = None  # the name of its check run or commit status
    quiet: bool = False  # it may say "nothing found" in that check alone
    thumbs_up: bool = False  # its reaction to the PR means that it found nothing
    conversation: bool = False  # findings may stand in the PR's conversation
    layout: Literal["any", "list", "folds", "coderabbit"] = "any"
    recaps: bool = False  # beside threads, its prose only repeats them
    asides: tuple[_Text, ...] = ()  # titles of sections that hold no finding
    # Markers: text in a hidden comment, or at the start of a heading or line.
    working: tuple[_Text, ...] = ()
    quota: tuple[_Text, ...] = ()
    skipped: tuple[_Text, ...] = ()
    done: tuple[_Text, ...] = ()
    summary: tuple[_Text, ...] = ()
    notice: tuple[_Text, ...] = ()

    @property
    def accounts(self) -> set[str]:
        return set(map(plain_login, (self.name, *self.logins)))


class BotProfiles:
    """The built-in profiles, with the user's tables on top.

    Args:
        tables: By login. A table for a known bot replaces only the keys that it has.

    Example:
        >>> BotProfiles({"acme-ai": {"trigger": "/acme review"}}).of("acme-ai[bot]").trigger
        '/acme review'
    """

    def __init__(self, tables: Tables | None = None) -> None:
        self._by_login: dict[str, BotProfile] = {}
        for login, table in _built_in().items():
            self._add(BotProfile(name=login, **table))
        self.users: set[str] = set()  # the logins of the profiles that the user wrote or changed
        for login, table in (tables or {}).items():
            given = underscored(table)
            profile = validate(BotProfile, self.of(login).model_dump() | given, f"[bots.{login}]")
            self._add(profile)
            self.users |= profile.accounts

    def _add(self, profile: BotProfile) -> None:
        self._by_login |= dict.fromkeys(profile.accounts, profile)

    def with_checks(self) -> list[BotProfile]:
        return list({bot.name: bot for bot in self._by_login.values() if bot.check}.values())

    def knows(self, login: str) -> bool:
        return plain_login(login) in self._by_login

    def of(self, login: str) -> BotProfile:
        """Return a bot's profile. An unknown bot is taken to review unasked, anywhere."""
        name = plain_login(login)
        return self._by_login.get(name) or BotProfile(name=name, conversation=True)


@cache
def _built_in() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("profiles.toml").read_text(encoding="utf-8"))
