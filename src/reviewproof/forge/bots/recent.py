"""Which review bots a repository already has."""

from collections import Counter
from contextlib import closing
from itertools import islice

from reviewproof.forge.address import Address
from reviewproof.forge.bots.profiles import BotProfiles
from reviewproof.forge.client import Client, reading_answers
from reviewproof.forge.github import GitHub
from reviewproof.forge.gitlab import GitLab
from reviewproof.forge.speakers import Roles, plain_login, same


def recent_bots(
    address: Address, pulls: int = 20, profiles: BotProfiles | None = None
) -> dict[str, int]:
    """Count the recently merged PRs on which each bot with a profile wrote, the busiest first.

    Args:
        address: The repository, from `parse_address`.
        pulls: How many PRs to read. Each takes a request on GitHub, and about four on GitLab.
        profiles: The built-in ones by default.

    Raises:
        SetupError: There is no token, or it is refused.
        ForgeError: The repository can't be read.

    Example:
        >>> recent_bots(parse_address("acme/shop"))
        {'coderabbitai': 18, 'copilot': 3}
    """
    profiles = profiles or BotProfiles()
    roles = Roles(profiles.users)
    counts: Counter[str] = Counter()
    with closing(Client(address)) as client, reading_answers():
        forge = GitHub(client) if address.kind == "github" else GitLab(client)
        for listed in islice(filter(None, forge.merged()), pulls):
            if pull := forge.pull(listed.number):
                posts = [*(t.posts[0] for t in pull.threads), *(s.post for s in pull.summaries)]
                others = {p.author for p in posts if not same(p.author, pull.author)}
                logins = {plain_login(a.login) for a in others if a and roles.is_bot(a)}
                counts.update(sorted(filter(profiles.knows, logins)))
    return dict(counts.most_common())
