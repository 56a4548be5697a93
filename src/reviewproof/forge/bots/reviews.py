"""All that a bot wrote on one commit, as that bot's review."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from reviewproof.contracts import Services
from reviewproof.forge.bots import coderabbit
from reviewproof.forge.bots.markup import plain
from reviewproof.forge.bots.messages import UNSORTED, Reading, read_message
from reviewproof.forge.bots.profiles import BotProfile, BotProfiles
from reviewproof.forge.bots.prose import STATUSES, is_about_account, points_at_code
from reviewproof.forge.pulls import Account, Summary, Thread
from reviewproof.forge.speakers import plain_login
from reviewproof.formats import suggested_edits
from reviewproof.records import Finding, Review
from reviewproof.records.journal import Journal

if TYPE_CHECKING:
    from reviewproof.forge.bots.sorting import Sorter


class BotReader:
    """Reads bots by their profiles, and with `[models.sorter]` if the config has it.

    Args:
        services: The config's `[bots]` and `[models]` tables, and the budget.
        named: Bots without a profile whose comments in the conversation are reviews too.

    Example:
        >>> BotReader().reviews(head, pull.threads, pull.summaries, Roles().is_bot)
    """

    def __init__(self, services: Services | None = None, named: Iterable[str] = ()) -> None:
        self.profiles = BotProfiles(services.bots if services else None)
        self.sorter: Sorter | None = None
        self._named = set(map(plain_login, named))
        if services and "sorter" in services.models:
            from reviewproof.forge.bots import sorting

            self.sorter = sorting.Sorter(services)

    def reviews(
        self,
        commit: str,
        threads: Iterable[Thread],
        summaries: Iterable[Summary],
        is_reviewing_bot: Callable[[Account | None], bool],
    ) -> dict[str, Review]:
        """By login. A bot that left nothing on the commit, or only a notice, did not review it."""
        written: dict[str, tuple[list[Thread], list[Summary]]] = {}
        for thread in threads:
            author = thread.posts[0].author
            if author and thread.commit == commit and is_reviewing_bot(author):
                written.setdefault(plain_login(author.login), ([], []))[0].append(thread)
        for summary in summaries:
            author = summary.post.author
            if author and summary.commit == commit and is_reviewing_bot(author):
                login = plain_login(author.login)
                # Coverage, previews and licence checks fill the conversation too.
                if not summary.conversation or self.profiles.knows(login) or login in self._named:
                    written.setdefault(login, ([], []))[1].append(summary)
        reviews = {
            re.sub(r"^\W|[^\w.-]", "_", login): self.review(self.profiles.of(login), *posts)
            for login, posts in sorted(written.items())
        }
        return {name: review for name, review in reviews.items() if review}

    def review(
        self,
        bot: BotProfile,
        threads: Sequence[Thread],
        summaries: Sequence[Summary],
        journal: Journal | None = None,
    ) -> Review | None:
        """One bot's review from its own posts. None if all of them may be notices."""
        inline = [finding_of(thread, bot) for thread in threads]
        findings, kinds = list(inline), set()
        for reading in (read_summary(summary, bot) for summary in summaries):
            kinds.add(reading.kind)
            for finding in reading.findings:
                if inline and bot.recaps and _repeats(finding, inline):
                    continue
                if self.sorter and finding.rule == UNSORTED:
                    outcome = self.sorter.sort(finding, journal or Journal())
                    findings += outcome.findings
                    kinds.add(outcome.kind)
                else:
                    findings.append(finding)
        is_sure = any(f.rule != UNSORTED or f.file or points_at_code(f.message) for f in findings)
        only_sums_up = "summary" in kinds and kinds.isdisjoint(STATUSES) and not findings
        if not (is_sure or "clean" in kinds or only_sums_up):
            return None
        unique = {(f.file, f.start_line, f.end_line, f.message): f for f in findings}
        return Review(
            state="ok" if unique else "empty",
            findings=tuple(unique.values()),
            text="\n\n".join(filter(None, (s.post.text for s in summaries))) or None,
        )


def read_summary(summary: Summary, bot: BotProfile) -> Reading:
    """What one post means, given where it stands."""
    if summary.thumbs_up:
        return Reading("clean" if bot.thumbs_up else "notice")
    reading = read_message(summary.post.text, bot)
    # There, its free text is a reply to a person, and may repeat what the person found.
    if summary.conversation and not bot.conversation and reading.findings:
        found = tuple(finding for finding in reading.findings if finding.rule != UNSORTED)
        if found:
            return Reading("claim", found)
        return Reading("skipped" if is_about_account(summary.post.text) else "notice")
    return Reading("clean") if summary.approves and reading.kind == "notice" else reading


def finding_of(thread: Thread, bot: BotProfile) -> Finding:
    post = thread.posts[0]
    # A finding's lines are the head's, and a removed line has no number there.
    start, end = (thread.start_line, thread.end_line) if thread.side == "new" else (None, None)
    rabbit = bot.layout == "coderabbit" or "by CodeRabbit -->" in post.text
    return Finding(
        message=(rabbit and coderabbit.message(post.text)) or post.text.strip(),
        file=thread.file,
        start_line=start,
        end_line=end,
        edits=suggested_edits(post.text, thread.file, start, end),
        original=post.text,
    )


def _repeats(finding: Finding, inline: list[Finding]) -> bool:
    """Whether it is loose prose, or has the title of one of the threads."""
    title = _title(finding)
    return finding.rule == UNSORTED or (len(title) > 1 and title in map(_title, inline))


def _title(finding: Finding) -> list[str]:
    """The words of a numbered first line, as a bot gives it both in a thread and in its list."""
    line = plain(finding.message).partition("\n")[0]
    return re.findall(r"[a-z]+", line.lower()) if re.match(r"\d+\\?\. ", line) else []
