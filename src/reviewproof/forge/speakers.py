"""Who is a person and who a bot, and names for the people that don't identify them."""

import re
from collections.abc import Iterable

from reviewproof.forge.pulls import Account, Post, Pull
from reviewproof.records import Message
from reviewproof.util import secrets

# One bot can have several logins: REST says `Copilot` where GraphQL says the long name.
_ALIASES = {"copilot-pull-request-reviewer": "copilot"}
_KNOWN_BOTS = {
    "chatgpt-codex-connector",
    "codecov",
    "codecov-commenter",
    "coderabbit",
    "coderabbitai",
    "copilot",
    "dependabot",
    "devin-ai-integration",
    "gemini-code-assist",
    "github-actions",
    "github-advanced-security",
    "gitlabduo",
    "greptile-apps",
    "qodo-merge-pro",
    "sonarcloud",
    "sourcery-ai",
}
_BOT_LOGIN = re.compile(r".*(\[bot\]|[-_.](ro)?bot)|(project|group)_\d+_bot.*|service_account_.*")
_CODE_OR_MENTION = re.compile(
    r"(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)|`[^`\n]*`|(?<![\w/@])@(?P<login>\w(?:[\w.-]*\w)?)",
    re.DOTALL,
)


def plain_login(login: str) -> str:
    """Normalise a login, so that every spelling of one account is equal."""
    name = login.strip().lower().removeprefix("@").removesuffix("[bot]")
    return _ALIASES.get(name, name)


class Roles:
    """Tells bots from people. The user's `bots` and `humans` override our rules."""

    def __init__(self, bots: Iterable[str] = (), humans: Iterable[str] = ()) -> None:
        self._bots = _KNOWN_BOTS | set(map(plain_login, bots))
        self._humans = set(map(plain_login, humans))

    def is_bot(self, account: Account | None) -> bool:
        if account is None or (name := plain_login(account.login)) in self._humans:
            return False
        return (
            account.bot or name in self._bots or bool(_BOT_LOGIN.fullmatch(account.login.lower()))
        )

    def is_human(self, account: Account | None) -> bool:
        """Whether the account is a person's. A deleted one is not known to be."""
        return account is not None and not self.is_bot(account)


def same(one: Account | None, other: Account | None) -> bool:
    return plain_login(one.login if one else "") == plain_login(other.login if other else "")


class Pseudonyms:
    """`author`, `user1`, `user2`, ... for the people of one PR, in the order of asking."""

    def __init__(self, pull: Pull, roles: Roles) -> None:
        self._roles = roles
        posts = [post for thread in pull.threads for post in thread.posts]
        posts += [summary.post for summary in pull.summaries]
        accounts = [pull.author, *pull.participants, *(post.author for post in posts)]
        self._people = {plain_login(a.login) for a in accounts if a and roles.is_human(a)}
        self._names = {plain_login(pull.author.login if pull.author else ""): "author"}

    def _name(self, login: str) -> str:
        return self._names.setdefault(plain_login(login), f"user{len(self._names)}")

    def text(self, text: str) -> str:
        """Replace mentions of the PR's people, outside code, so that `@property` survives."""

        def rename(found: re.Match[str]) -> str:
            login = found["login"]
            return f"@{self._name(login)}" if login and login.lower() in self._people else found[0]

        return _CODE_OR_MENTION.sub(rename, secrets.redact(text).replace("\r\n", "\n")).strip()

    def messages(self, posts: Iterable[Post], author: Account | None) -> tuple[Message, ...]:
        """A thread's turns, without bots' replies, which are no part of the request."""
        return tuple(
            Message(speaker=self._name(p.author.login if p.author else ""), text=self.text(p.text))
            for p in posts
            if same(p.author, author) or not self._roles.is_bot(p.author)
        )
