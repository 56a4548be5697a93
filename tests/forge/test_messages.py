"""Made-up messages, in other words than those of the shared data."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.forge.bots.messages import read_message
from reviewproof.forge.bots.profiles import BotProfiles
from reviewproof.forge.bots.prose import stated_wait
from reviewproof.forge.bots.reviews import BotReader
from reviewproof.forge.pulls import Post, Summary
from reviewproof.util.errors import InputError

BOTS = BotProfiles()
WORDINGS = {
    "quota": [
        "You have reached your Codex usage limits for code reviews. See the dashboard.",
        "> [!WARNING]\n> ## Rate limit exceeded\n> Please wait 20 minutes.",
        "Copilot was unable to review this pull request because the user who requested the "
        "review has reached their quota limit.",
        "Sorry @ann, you have reached your weekly rate limit of 500000 diff characters.",
        "Your team has run out of credits.",
        "Monthly quota exhausted. It resets on the first.",
        "Bugbot couldn't run - usage limit reached",
        "Too many requests. Please retry in 5 minutes.",
        "We're unable to run this review because your plan's usage limit was exceeded.",
    ],
    "skipped": [
        "Review skipped: the author is on the ignore list.",
        "Automatic reviews are disabled for this repository. Ask an admin.",
        "This PR is too large to review.",
        "Draft detected. Review skipped.",
        "This pull request was not reviewed because it has more than 300 files.",
        "An error occurred while reviewing this pull request.",
        "We couldn't complete the review. Please try again later.",
        "Skipping review because this is a draft.",
        "Your free trial has ended. Upgrade to go on.",
        "Code review was cancelled.\n\n- The PR was closed\n- The branch moved",
        "Acme wasn't able to review any files in this pull request.",
    ],
    "working": ["Review in progress…", "I'm currently reviewing this pull request."],
    "clean": [
        "LGTM!",
        "Didn't find any major issues. Keep it up!",
        "✅ Acme reviewed your changes and found no new issues!",
        "No issues found. Checked for bugs and style.",
        "I didn't find any bugs in this change.",
        "## Code Review\nThis PR moves the parser. Its callers now import it lazily. "
        "I have no comments.",
        "Nothing to flag here. Nice work!",
        "**No issues found** across 3 files",
        "The changes are clean and well-tested. Safe to merge.",
        "This pull request fixes a leak in the pool. There are no review comments to address.",
    ],
    "claim": [
        "Looks good. The handle leaks on early return.",
        "LGTM, but close the file first.",
        "Review skipped files are counted twice in the summary.",
        "Auto reviews are disabled by this change even when the flag is on.",
        "Rate limit reached. That is what each second call gets, since the counter is shared.",
        "Too many requests are sent when the list is empty.",
        "It allocates in the loop, no other issues found.",
        "The sort is quadratic, no issues found in the tests.",
        "The handle is closed twice. Otherwise looks good.",
        "The client treats a rate limit exceeded reply as success.",
        "You never check whether the rate limit is exceeded.",
        "When the review failed, the queue keeps its lock.",
        'The page says "Review skipped" for every error.',
        "I was unable to review the tests, but the loop never ends.",
        "No comments explain why the retry count is 7.",
        "This change introduces a race between the two writers. No other issues found.",
        "This PR adds a cache. The key should include the locale. I have no further comments.",
        "The loop looks good but the bound is off.",
        "Rate limit exceeded errors are swallowed in `fetch`.",
    ],
    "notice": ["", "Thanks for using our service!", "<!-- state: 12 -->"],
}


@pytest.mark.parametrize(("kind", "text"), [(k, t) for k, ts in WORDINGS.items() for t in ts])
def test_prose_is_judged_sentence_by_sentence(kind, text):
    reading = read_message(text, BOTS.of("unknown"))
    assert reading.kind == kind
    assert [f.rule for f in reading.findings] == ["unsorted"] * (kind == "claim")


@pytest.mark.parametrize(
    ("text", "is_review"),
    [
        ("Our hamsters are resting until the first of the month.", False),
        ("Something went wrong on our side.", False),
        ("Upgrade to find more bugs. Comment `@acme go`, or see https://acme.test/a_b.", False),
        ("The handle leaks on early return.", True),
        ("`limit_of` is read once.", True),
    ],
)
def test_text_of_an_unknown_shape_is_a_review_only_if_it_points_at_code(text, is_review):
    summary = Summary("head", Post(None, "This PR adds a cache."))
    posts = [summary, Summary("head", Post(None, text))]
    assert bool(BotReader().review(BOTS.of("unknown"), [], posts)) == is_review


LINK = "https://github.com/o/r/blob/0123abc/src/a%20b.py#L4-L6"
QODO = """\
<h3>Code Review by Qodo</h3>
<details><summary>View medium (2)</summary>
<details>
<summary>  1.  Leak <code>Bug</code></summary>

> <details open>
><summary>Description</summary>
><pre>It leaks in <code>a.py[R4-6]</code></pre>
></details>
> <details><summary>Agent prompt</summary>Secret sauce</details>
</details>
<details><summary>  2.  Spin</summary>It spins.</details>
</details>
<details><summary>Context sources</summary>Rules</details>
"""


@pytest.mark.parametrize(
    ("login", "text", "places"),
    [
        (
            "copilot",
            "## Pull request overview\nAdds `a.py:1`.\n<details>\n<summary>Comments suppressed due "
            "to low confidence (2)</summary>\n\n**a.py:4**\n* Leaks.\n**src/b.py:9**\n* Spins.\n"
            "</details>\n\n---\nAdd custom instructions for smarter reviews.",
            [("a.py", 4, 4), ("src/b.py", 9, 9)],
        ),
        ("chatgpt-codex-connector", f"### Codex Review\n{LINK}\nLeaks.", [("src/a b.py", 4, 6)]),
        (
            "claude",
            f"### Code review\n\nFound 2 issues:\n\n1. It leaks.\n\n{LINK}\n\n2. It spins.\n"
            "   - on every retry\n\n### Strengths\n1. Short functions.",
            [("src/a b.py", 4, 6), (None, None, None)],
        ),
        ("qodo-code-review", QODO, [("a.py", 4, 6), (None, None, None)]),
        ("qodo-merge-pro", "## PR Reviewer Guide\n<table><td>No major issues</td></table>", []),
        ("cursor", "`<!-- BUGBOT_REVIEW -->` is never stripped.", [(None, None, None)]),
    ],
)
def test_findings_in_a_body_stand_apart_with_their_places(login, text, places):
    findings = read_message(text, BOTS.of(login)).findings
    assert [(f.file, f.start_line, f.end_line) for f in findings] == places
    for noise in ("Secret sauce", "custom instructions", "Short functions"):
        assert not any(noise in finding.message for finding in findings)


def test_a_users_table_changes_only_its_own_keys():
    bots = BotProfiles({"greptile-apps": {"logins": ["Review_Account"]}})
    assert bots.of("review_account").trigger == "@greptileai"
    with pytest.raises(InputError, match=r"\[bots.x\]: triger: unknown key"):
        BotProfiles({"x": {"triger": "/go"}})


def test_the_wait_that_a_notice_states():
    assert stated_wait("Please wait **20 minutes and 18 seconds** before asking.") == 1218
    assert stated_wait("More in an hour.") == 3600
    assert stated_wait("You get 5 reviews an hour.") is None


PIECES = [*QODO.split("\n"), LINK, "```", "<!--", "-->", "**a.py:0**", "- x", "1. y", "## h", "---"]


@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["qodo-merge", "x"]))
def test_any_jumble_gives_sound_findings(lines, login):
    reading = read_message("\n".join(lines), BOTS.of(login))
    assert bool(reading.findings) == (reading.kind == "claim")
    for finding in reading.findings:
        assert finding.message
        assert finding.start_line is None or 1 <= finding.start_line <= finding.end_line
