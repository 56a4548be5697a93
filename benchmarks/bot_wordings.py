"""How a bot with no profile and no sorter is read, on made-up, model-labelled messages.

No rule was fitted to these. Keep it so: a new rule's examples belong in the tests.
"""

from reviewproof.forge.bots.messages import read_message
from reviewproof.forge.bots.profiles import BotProfiles
from reviewproof.forge.bots.reviews import BotReader
from reviewproof.forge.pulls import Post, Summary

MESSAGES = {
    "quota": [
        "You have used all of your free reviews for this month.",
        "Daily review quota exceeded for this workspace.",
        "Sorry, we ran out of credits for your account. Add more in billing.",
        "Your hourly limit has been reached; reviews resume at 14:00 UTC.",
        "Insufficient credits to run a review.",
        "Plan limit exceeded. Ask an owner to raise it.",
    ],
    "skipped": [
        "Review was aborted due to an internal error.",
        "Skipped: only lock files changed.",
        "We could not review this merge request.",
        "The diff is too big for an automated review.",
        "Reviews are paused for this repository.",
        "Your subscription has expired.",
    ],
    "working": [
        "Review queued.",
        "Acme is analyzing your pull request.",
        "Working on the review, back soon.",
    ],
    "clean": [
        "No problems found in these changes.",
        "I have no concerns.",
        "This looks solid. Ship it!",
        "Reviewed 4 files and found zero issues.",
        "Nothing stood out.",
        "Clean change, nothing to add.",
    ],
    "claim": [
        "Looks fine. The timeout is in milliseconds here and seconds there.",
        "The rate limiter drops the first request.",
        "No tests cover the empty list.",
        "Quota exceeded is logged at debug level only.",
        "Approved. Please remove the print call.",
        "Review failed jobs stay in the queue.",
        "All good except the date format.",
        "No issues found in a.py. In b.py the lock is taken late.",
        "The usage limit is read once at import.",
    ],
}


def main() -> None:
    bot = BotProfiles().of("unknown")
    for kind, texts in MESSAGES.items():
        wrong = [read for text in texts if (read := read_message(text, bot).kind) != kind]
        print(f"{kind}: {len(texts) - len(wrong)} of {len(texts)} right; misread as {wrong}")
        alone = ([Summary("", Post(None, text))] for text in texts)
        print(f"  a review by itself: {sum(bool(BotReader().review(bot, [], s)) for s in alone)}")


if __name__ == "__main__":
    main()
