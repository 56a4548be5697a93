import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.forge.address import parse_address
from reviewproof.forge.bots import coderabbit
from reviewproof.forge.bots.recent import recent_bots
from reviewproof.forge.speakers import plain_login
from tests.support.mining import numbered
from tests.support.model_server import ModelServer
from tests.support.outside import shared_data

pytestmark = pytest.mark.slow

RABBIT = "coderabbitai[bot]"
BODY = """\
**Actionable comments posted: 0**

<details>
<summary>Nitpick comments (2)</summary><blockquote>

<details>
<summary>a.py (2)</summary><blockquote>

`4-6`: **Name it.**

```markdown
</details>
`9`: not a finding
```

---

`8`: **Close it.**

</blockquote></details>

</blockquote></details>
"""


def review(mine, name):
    case = mine.case()
    return mine.bench.imported_review(case.id, name)


def test_a_status_notice_beside_one_finding_is_one_finding(mine):
    pull = mine.reviewed()
    pull.review("> Review skipped\n> Draft detected.", by=RABBIT)
    pull.review("Thanks for using our service!", by=RABBIT)
    pull.thread("a.py", 5, "Use this:\n```suggestion\nsafe\n```", by=RABBIT, start=4)
    pull.threads[0].posts.append((RABBIT, "A reply is no finding."))
    (finding,) = review(mine, "coderabbitai").findings
    assert (finding.file, finding.start_line, finding.end_line) == ("a.py", 4, 5)
    assert [(e.start_line, e.end_line, e.text) for e in finding.edits] == [(4, 5, "safe\n")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_findings_in_the_body_on_the_chosen_commit_only(mine, newline):
    pull = mine.reviewed()
    pull.review(BODY.replace("\n", newline), by=RABBIT)
    pull.push({"a.py": numbered(l5="safe")})
    pull.review(BODY.replace("it.", "it later."), by=RABBIT)
    first, second = review(mine, "coderabbitai").findings
    assert (first.file, first.start_line, first.end_line) == ("a.py", 4, 6)
    assert first.message == "**Name it.**\n\n```markdown\n</details>\n`9`: not a finding\n```"
    assert (second.start_line, second.message) == (8, "**Close it.**")


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Copilot encountered an error and was unable to review this pull request.", None),
        ("", None),
        ("## Pull Request Overview\nCopilot reviewed 1 file and generated no comments.", "empty"),
        ("The loop in a.py never ends.", "ok"),
    ],
)
def test_a_review_that_is_only_a_body(github, text, state):
    github.reviewed().review(text, by="Copilot")
    found = review(github, "copilot")
    assert (found and found.state) == state


def test_a_bot_that_reviewed_only_some_cases_is_warned_of(github, caplog):
    github.reviewed().thread("a.py", 5, "Wrong.", by="Copilot")
    github()
    assert "no review" not in caplog.text
    github.reviewed()
    assert github().bots == {"copilot": 1}
    assert "copilot left no review on some cases" in caplog.text


def test_a_bot_does_not_review_its_own_pr(github):
    pull = github.reviewed(author="writer[bot]")
    pull.thread("a.py", 5, "I did this because...", by="writer[bot]")
    assert github().bots == {}


def test_a_bot_never_overwrites_another_reviewer_of_its_name(github):
    github.reviewed()
    github()
    github.bench.add_reviews("copilot", {}, "import reviews")
    github.reviewed().thread("a.py", 5, "Wrong.", by="Copilot")
    assert github().bots == {"copilot-bot": 1}


def test_what_coderabbit_wrote_after_later_pushes_is_removed(github):
    notes = "auto-generated comment: release notes by coderabbit.ai -->"
    pull = github.reviewed(
        body=f"Mine.\n<!-- This is an {notes}\nAdds a guard\n<!-- end of {notes}"
    )
    pull.thread("a.py", 5, "Guard it.\n\n✅ Addressed in commit 1234567", by=RABBIT)
    assert review(github, "coderabbitai").findings[0].message == "Guard it."
    assert github.case().change.description == "Mine."


def recorded(name):
    return json.loads(shared_data(f"coderabbit/pr_104_{name}.json").read_text(encoding="utf-8"))


def test_a_recorded_review_yields_its_inline_and_body_findings(github):
    pull = github.reviewed()
    first = recorded("reviews")[0]
    pull.review(first["body"], by=first["user"]["login"])
    roots = [c for c in recorded("inline_comments") if "in_reply_to_id" not in c]
    roots = [c for c in roots if c["original_commit_id"] == first["commit_id"]]
    for c in roots:
        start = c["original_start_line"]
        pull.thread(c["path"], c["original_line"], c["body"], by=c["user"]["login"], start=start)
    findings = review(github, "coderabbitai").findings
    kinds = [finding.severity for finding in findings]
    assert [kinds.count(k) for k in (None, "outside diff range", "nitpick")] == [15, 6, 52]
    assert all(f.file and 0 < f.start_line <= f.end_line and f.message for f in findings)
    assert (findings[15].file, findings[15].start_line, findings[15].end_line) == (
        "CLUSTER_README.md",
        58,
        67,
    )
    for noise in ("Script executed", "fingerprinting", "Addressed in commit", "<details>"):
        assert not any(noise in finding.message for finding in findings), noise
    assert sum(bool(f.edits) for f in findings) == sum("```suggestion" in c["body"] for c in roots)


def test_each_recorded_body_yields_as_many_findings_as_its_headings_count():
    bodies = [review["body"] for review in recorded("reviews") if review["body"]]
    assert [len(coderabbit.body_findings(body)) for body in bodies] == [6 + 52, 1 + 14, 1 + 1]


@given(st.lists(st.sampled_from([*BODY.split("\n"), "> ", "`0-0`: x", "`7-3`: y"]), max_size=60))
def test_any_jumble_of_a_bodys_lines_gives_sound_places(lines):
    for finding in coderabbit.body_findings("\n".join(BODY.split("\n")[:8] + lines)):
        assert finding.start_line is None or 1 <= finding.start_line <= finding.end_line


def test_every_shape_from_public_reports_has_its_right_value(github):
    messages = json.loads(shared_data("bot-messages/messages.json").read_text(encoding="utf-8"))
    first = github.reviewed()
    for message in messages:
        pull, by = github.project.copy(first), f"{message['login']}[bot]"
        (pull.comment if message["where"] == "conversation" else pull.review)(message["body"], by)
        for line in range(message["other_threads"]):
            pull.thread("a.py", 20 + line, "Something else is wrong.", by=by)
    github()
    cases = {case.change.pr_number: case.id for case in github.bench.cases()}
    read = {}
    for number, message in enumerate(messages, 2):
        found = github.bench.imported_review(cases[number], plain_login(message["login"]))
        read[message["name"]] = (found.state, found.count) if found else ("no review", 0)
    assert read == {m["name"]: (m["right_state"], m["right_findings"]) for m in messages}


GUIDE = "## PR Reviewer Guide\n<details><summary>Possible Bug</summary>{}</details>"


def test_a_comment_edited_in_place_counts_as_it_stood_on_the_reviewed_commit(github):
    pull = github.reviewed()
    comment = pull.comment("Looking for bugs?", "qodo-code-review[bot]")
    pull.edit(comment, GUIDE.format("It leaks."))
    pull.push({"a.py": numbered(l5="safe")})
    pull.edit(comment, GUIDE.format("The new guard is slow."))
    (finding,) = review(github, "qodo-code-review").findings
    assert finding.message == "Possible Bug\nIt leaks."


def test_gitlab_never_credits_a_later_edit_to_an_earlier_commit(gitlab):
    pull = gitlab.reviewed()
    pull.comment(GUIDE.format("It leaks."), "qodo-merge[bot]")
    comment = pull.comment(GUIDE.format("It races."), "qodo-merge[bot]")
    pull.push({"a.py": numbered(l5="safe")})
    pull.edit(comment, GUIDE.format("The new guard is slow."))
    assert [f.message for f in review(gitlab, "qodo-merge").findings] == ["Possible Bug\nIt leaks."]


def test_a_comment_that_names_its_commit_belongs_to_it(github):
    pull = github.reviewed()
    first = pull.head
    pull.push({"a.py": numbered(l5="safe")})
    pull.comment(f"Reviewed commit: `{first[:10]}`\n\nNo issues found.", "claude[bot]")
    assert review(github, "claude").state == "empty"


def test_a_bot_that_was_active_and_found_nothing_has_an_empty_review(github):
    pull = github.reviewed()
    pull.comment("<!-- walkthrough_start -->\n## Walkthrough\nThe cache is new.", RABBIT)
    pull.thumbs_up("chatgpt-codex-connector[bot]")
    pull.comment("## Summary of Changes\nA cache.", "gemini-code-assist[bot]")
    pull.comment("You have reached your daily quota limit.", "gemini-code-assist[bot]")
    pull.thumbs_up("cursor[bot]")
    assert github().bots == {"chatgpt-codex-connector": 1, "coderabbitai": 1}
    assert review(github, "coderabbitai").state == "empty"


def test_the_conversation_holds_no_review_of_other_bots_or_in_replies(mine):
    pull = mine.reviewed()
    pull.comment("Coverage fell by 2%.", "codecov[bot]")
    pull.comment("You are right, line 5 is wrong.", RABBIT)
    pull.comment("The loop never ends.", "inhouse")
    assert mine(tables={"bots": {"inhouse": {}}}).bots == {"inhouse": 1}
    assert review(mine, "inhouse").findings[0].rule == "unsorted"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"kind": "no-review"}, None),
        ({"kind": "nothing-found"}, []),
        ({"kind": "findings", "quotes": ["b.py:2 spins."]}, [("b.py:2 spins.", "b.py", None)]),
        (
            {"kind": "findings", "quotes": ["The model's own idea."]},
            [("Greetings, mortal. b.py:2 spins.", "b.py", "unsorted")],
        ),
    ],
)
def test_a_model_sorts_unknown_text_and_may_only_quote(github, answer, expected):
    github.reviewed().review("Greetings, mortal. b.py:2 spins.", by="odd[bot]")
    with ModelServer(answer) as server:
        github(tables={"models": {"sorter": {"spec": server.spec()}}})
    found = review(github, "odd")
    assert (found and [(f.message, f.file, f.rule) for f in found.findings]) == expected


def test_the_known_bots_on_recent_pulls_are_counted(mine):
    mine.reviewed().thread("a.py", 5, "Wrong.", by="sourcery-ai[bot]")
    for _ in range(2):
        pull = mine.reviewed()
        pull.comment("Review skipped.", RABBIT)
        pull.comment("Coverage fell.", "codecov[bot]")
    address = parse_address(mine.project.name, mine.forge.api_url)
    assert recent_bots(address) == {"coderabbitai": 2, "sourcery-ai": 1}
    assert recent_bots(address, pulls=1) == {"coderabbitai": 1}


def test_a_passed_check_is_an_empty_review_unless_it_is_a_skip(mine):
    pull = mine.reviewed()
    mine.forge.checks[pull.head] = [
        ("Cursor Bugbot", "success", "Bugbot Review"),
        ("CodeRabbit", "success", "Review skipped"),
        ("Greptile Review", "success", "Top up your credits"),
        ("Claude Code Review", "running", ""),
    ]
    assert mine().bots == {"cursor": 1}
    assert review(mine, "cursor").state == "empty"


def test_a_quiet_bot_is_left_out_where_checks_cannot_be_read(github):
    pull = github.reviewed()
    for bot in ("cursor[bot]", RABBIT):
        pull.thread("a.py", 5, "Wrong.", by=bot)
    refusal = 200, {"errors": [{"type": "FORBIDDEN", "message": "No access"}]}, {}
    github.forge.interfere = lambda request: "query Checks" in request.text and refusal
    assert github().bots == {"coderabbitai": 1}


def test_what_a_bot_said_on_an_earlier_push_counts_while_its_line_stands(github, project):
    pull = project.pull({"a.py": numbered(l5="new", l9="bad")})
    pull.thread("a.py", 5, "It leaks.", by=RABBIT)
    pull.thread("a.py", 9, "It spins.", by=RABBIT)
    pull.push({"a.py": "added\n" + numbered(l5="new", l9="mended")})
    pull.review("**Actionable comments posted: 0**", by=RABBIT)
    pull.thread("a.py", 6, "This leaks.")
    findings = review(github, "coderabbitai").findings
    assert [(f.message, f.end_line) for f in findings] == [("It leaks.", 6)]
