"""What the bots' reviews of one commit hold beyond their posts on it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from reviewproof.forge.bots.profiles import BotProfiles
from reviewproof.forge.bots.reviews import finding_of
from reviewproof.forge.mirror.progress import Posts
from reviewproof.forge.pulls import Check, Pull, Thread
from reviewproof.forge.speakers import plain_login
from reviewproof.mining.comments.history import History
from reviewproof.records import Review

Reviews = dict[str, Review]  # by login


def with_checks(
    reviews: Reviews, profiles: BotProfiles, pull: Pull, head: str, checks: Sequence[Check] | None
) -> Reviews:
    """Add an empty review for each bot that only passed its check.

    With no `checks` to be had, a bot that may say so only there is left out.
    """
    if checks is None:
        return {login: review for login, review in reviews.items() if not profiles.of(login).quiet}
    summaries = tuple(summary for summary in pull.summaries if summary.commit == head)
    on_head = replace(pull, threads=(), summaries=summaries)
    taken = {*reviews, plain_login(pull.author.login) if pull.author else ""}
    silent = (bot for bot in profiles.with_checks() if taken.isdisjoint(bot.accounts))
    passing = (bot for bot in silent if Posts.of(bot, on_head, checks).says_nothing_found(bot))
    return reviews | {bot.name: Review(state="empty") for bot in passing}


def with_earlier_threads(
    reviews: Reviews, profiles: BotProfiles, earlier: Iterable[Thread], head: str, history: History
) -> Reviews:
    """A bot that reviews each push alone doesn't repeat itself about lines that still stand."""
    reviews = dict(reviews)
    for thread in earlier:
        author = thread.posts[0].author
        if not author or (login := plain_login(author.login)) not in reviews:
            continue
        moved = replace(thread, commit=head, latest_commit=thread.commit, carried=True)
        if (moved := history.first_place(moved)).commit != head:
            continue
        finding, review = finding_of(moved, profiles.of(login)), reviews[login]
        if all((f.file, f.end_line) != (finding.file, finding.end_line) for f in review.findings):
            more = {"state": "ok", "findings": (*review.findings, finding)}
            reviews[login] = review.model_copy(update=more)
    return reviews
