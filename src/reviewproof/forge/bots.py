"""What each bot wrote on one commit, as that bot's review."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from reviewproof.forge import coderabbit
from reviewproof.forge.pulls import Account, Summary, Thread
from reviewproof.forge.speakers import plain_login
from reviewproof.formats import suggested_edits
from reviewproof.records import Finding, Review

# Both are looked for near the start of a review's body.
_OPENING = 400
_NO_REVIEW = re.compile(
    r"review (was |is )?(skipped|failed|paused|in progress|triggered)|reviews paused"
    r"|currently (processing|reviewing)|(wasn't able|unable) to review|encountered an error"
    r"|(rate|usage) limit (exceeded|reached)|reached (your|the) .{0,30}(limit|quota)",
    re.I,
)
_NOTHING_FOUND = re.compile(
    r"pull request overview|generated no (new )?comments|\bLGTM\b|^\W*looks good"
    r"|\bno (new |major |actionable )?(issues|bugs|comments|problems)\b|didn't find any",
    re.I,
)


def bot_reviews(
    commit: str,
    threads: Iterable[Thread],
    summaries: Iterable[Summary],
    is_reviewing_bot: Callable[[Account | None], bool],
) -> dict[str, Review]:
    """A bot that left nothing on the commit, or only a status notice, did not review it."""
    inline: dict[str, list[Finding]] = defaultdict(list)
    bodies: dict[str, list[Summary]] = defaultdict(list)
    for thread in threads:
        author = thread.posts[0].author
        if author and thread.commit == commit and is_reviewing_bot(author):
            inline[_name(author)].append(_finding(thread))
    for summary in summaries:
        author, text = summary.post.author, summary.post.text
        said = coderabbit.is_review_body(text) or (
            text.strip() and not _NO_REVIEW.search(text[:_OPENING])
        )
        if author and said and summary.commit == commit and is_reviewing_bot(author):
            bodies[_name(author)].append(summary)
    return {name: _review(inline[name], bodies[name]) for name in sorted({*inline, *bodies})}


def _name(account: Account) -> str:
    return re.sub(r"^\W|[^\w.-]", "_", plain_login(account.login))


def _finding(thread: Thread) -> Finding:
    post = thread.posts[0]
    # A finding's lines are the head's, and a removed line has no number there.
    start, end = (thread.start_line, thread.end_line) if thread.side == "new" else (None, None)
    rabbit = post.author is not None and _name(post.author).startswith("coderabbit")
    text = coderabbit.message(post.text) if rabbit or "by CodeRabbit -->" in post.text else ""
    return Finding(
        message=text or post.text.strip(),
        file=thread.file,
        start_line=start,
        end_line=end,
        edits=suggested_edits(post.text, thread.file, start, end),
        original=post.text,
    )


def _review(inline: list[Finding], bodies: list[Summary]) -> Review:
    findings = list(inline)
    for body in bodies:
        text = body.post.text
        if coderabbit.is_review_body(text):
            findings += coderabbit.body_findings(text)
        elif not (inline or body.approves or _NOTHING_FOUND.search(text[:_OPENING])):
            findings.append(Finding(message=text.strip()))  # the prose is the whole review
    unique = {(f.file, f.start_line, f.end_line, f.message): f for f in findings}
    return Review(
        state="ok" if unique else "empty",
        findings=tuple(unique.values()),
        text="\n\n".join(body.post.text for body in bodies) or None,
    )
