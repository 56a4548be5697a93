"""What a PR becomes. Tests that take `mine` run against both forges."""

import pytest

from reviewproof.git import Clones
from reviewproof.mining.comments import cases
from reviewproof.util.errors import InputError
from tests.support.mining import numbered


@pytest.mark.slow
def test_an_outdated_comment_keeps_its_first_place_and_its_whole_thread(mine, project):
    pull = project.pull({"a.py": numbered(l46="risky")}, title="Add it", body="For @rita to see")
    head = pull.head
    replies = [("ann", "Why, @Rita?"), ("ci-bot", "Build passed"), ("sam", "I agree with @rita.")]
    pull.thread("a.py", 46, "@ann make it a @property.", start=45, replies=replies, resolved=True)
    pull.push({"a.py": "import x\n" + numbered(l46="safe")})
    case = mine.case()
    assert case.id == f"acme__shop-1@{head[:7]}"
    assert (case.change.base, case.change.head, case.final) == (project.main, head, pull.head)
    assert (case.change.title, case.change.description) == ("Add it", "For @user1 to see")
    assert "+risky" in case.change.diff and "safe" not in case.change.model_dump_json()
    assert "+safe" in case.final_diff
    assert (case.language, case.issues) == ("Python", ())
    (comment,) = case.comments
    assert (comment.file, comment.start_line, comment.end_line) == ("a.py", 45, 46)
    assert comment.resolved and comment.addressed
    assert comment.hunk.endswith(" line 45\n-line 46\n+risky")
    assert [(m.speaker, m.text) for m in comment.messages] == [
        ("user1", "@author make it a @property."),
        ("author", "Why, @user1?"),
        ("user2", "I agree with @user1."),
    ]
    assert "rita" not in case.model_dump_json().lower()


def test_only_other_people_give_ground_truth(mine, project):
    pull = project.pull({"a.py": numbered(l5="new")})
    for login in ("coderabbitai", "Copilot", "abbot", None, "ann"):
        pull.thread("a.py", 5, f"From {login}", by=login, replies=[("sam", "Yes")])
    assert [c.messages[0].text for c in mine.case().comments] == ["From abbot"]
    reasons = {"by a bot": 2, "by a deleted account": 1, "by the PR's author": 1}
    assert mine.record(pull).dropped == reasons
    assert [entrant.name for entrant in mine.bench.entrants()] == ["coderabbitai", "copilot"]


def test_a_deleted_authors_replies_stay_out_of_the_request(github):
    github.reviewed(author=None).threads[0].posts.append((None, "Fixed by a guard."))
    assert github.case().comments[0].request == "This is wrong."


def test_the_user_says_who_is_a_bot(github, project):
    pull = project.pull({"a.py": numbered(l5="new")})
    pull.thread("a.py", 5, "From a service account", by="checker")
    pull.thread("a.py", 5, "From a person", by="rob-bot")
    assert github.case(bot="Checker", human="rob-bot").comments[0].request == "From a person"


def test_hidden_comments_and_unsent_drafts_are_left_out(github):
    pull = github.reviewed()
    pull.thread("a.py", 5, "Buy now", extra={"minimizedReason": "spam"})
    pull.thread("a.py", 5, "Unsent", extra={"state": "PENDING"})
    pull.thread("a.py", 5, "Dealt with", extra={"minimizedReason": "outdated"})
    assert [c.request for c in github.case().comments] == ["This is wrong.", "Dealt with"]


def test_places_on_a_file_on_removed_lines_and_across_sides(github, project):
    pull = project.pull({"a.py": numbered(l5=None, l20="new")})
    pull.thread("a.py", None, "Split this file.")
    pull.thread("a.py", 5, "Keep this.", old_side=True)
    pull.thread("a.py", 19, "Both.", start=20, extra={"startDiffSide": "LEFT"})
    places = [(c.start_line, c.end_line, c.side) for c in github.case().comments]
    assert places == [(None, None, "new"), (5, 5, "old"), (19, 19, "new")]


def test_a_linked_issue_is_needed_only_when_asked_for(mine):
    plain = mine.reviewed()
    mine.reviewed(issues=[(7, "It crashes", "On empty input.")])
    assert mine(linked_issue=True).dropped == {"no linked issue": 1}
    (case,) = mine.bench.cases()
    assert case.change.issue == "It crashes\nOn empty input."
    mine()
    assert mine.record(plain).case


def test_the_rules_choose_among_commits_with_human_comments(mine, project):
    pull = project.pull({"a.py": numbered(l5="one")}, "wip")
    pull.thread("a.py", 5, "Never acted on.")
    chosen = pull.push({"a.py": numbered(l5="one", l20="two")}, "wip")
    pull.thread("a.py", 20, "Acted on.", resolved=True)
    pull.push({"a.py": numbered(l5="one", l20="two", l30="three")}, "feat: add three, for #1")
    pull.thread("a.py", 30, "Also acted on.", by="lint[bot]", resolved=True)
    pull.push({"a.py": numbered(l5="one")})
    case = mine.case()
    assert (case.change.head, [c.request for c in case.comments]) == (chosen, ["Acted on."])
    assert mine.record(pull).dropped == {"on another commit": 1, "by a bot": 1}
    assert mine.bench.entrants() == []


@pytest.mark.parametrize(("lines", "winner"), [(1, 0), (20, 1)])
def test_a_tie_goes_to_the_earlier_commit_and_size_counts(github, project, lines, winner):
    pull = project.pull({"c.py": "x\n"}, "wip")
    heads = [pull.head, pull.push({"d.py": "y\n" * lines}, "wip")]
    pull.thread("d.py", 1, "Second")
    pull.thread("c.py", 1, "First", commit=heads[0])
    pull.push({"b.py": "end\n"})
    assert github.case().change.head == heads[winner]


def force_push(mine, project):
    pull = mine.reviewed()
    old_head = pull.head
    pull.push({"a.py": numbered(l5="better", l50="theirs")}, onto=project.commit({"b.py": "x\n"}))
    return pull, old_head


@pytest.mark.slow
def test_a_commit_that_was_force_pushed_away_is_fetched_by_its_id(mine, project):
    start = project.main
    _, old_head = force_push(mine, project)
    case = mine.case(clone=True)
    assert (case.change.head, case.change.base) == (old_head, start)
    assert "b.py" not in case.change.diff + case.final_diff
    asked = len(mine.forge.git_requests)
    assert Clones(None, mine.cache / "clones").for_case(case).commit(old_head)
    assert len(mine.forge.git_requests) == asked


@pytest.mark.slow
def test_a_case_outlives_the_forges_copy_of_its_commits(mine, project, tmp_path):
    _, old_head = force_push(mine, project)
    case = mine.case(clone=True)
    project.repo.git("reflog", "expire", "--expire=all", "--all")
    project.repo.git("prune")
    clone = Clones(project.root, tmp_path / "new", mine.bench.bundle_path).for_case(case)
    assert clone.diff(case.change.base, old_head) == case.change.diff


@pytest.mark.slow
def test_a_commit_that_is_gone_is_dropped_and_never_replaced(mine, project):
    lost, old_head = force_push(mine, project)
    project.repo.git("reflog", "expire", "--expire=all", "--all")
    project.repo.git("prune")
    kept, _ = force_push(mine, project)
    assert mine(clone=True).dropped == {"commit not available": 1}
    assert mine.numbers == [kept.number]
    assert (mine.record(lost).detail, mine.record(lost).retry) == (old_head, False)


@pytest.mark.slow
def test_a_commit_that_the_users_clone_lacks_is_tried_again(github, project, tmp_path, caplog):
    github.reviewed()
    project.root = tmp_path / "own"
    own = project.root / project.name
    project.repo.git("clone", "-q", "--no-local", project.repo.path, own)
    with pytest.raises(InputError, match="commit not available: 1"):
        github()
    assert "git fetch origin '+refs/pull/*/head:refs/pull/*/head'" in caplog.text
    project.repo.git("-C", own, "fetch", "-q", "origin", "+refs/pull/*/head:refs/pull/*/head")
    assert github().cases == 1


def test_a_comment_whose_commit_github_no_longer_names_is_dropped(github):
    pull = github.reviewed()
    pull.thread("a.py", 9, "Somewhere", commit=None)
    assert len(github.case().comments) == 1
    assert github.record(pull).dropped == {"commit not available": 1}


def test_a_diff_past_the_limit_is_dropped(github, monkeypatch):
    github.reviewed()
    monkeypatch.setattr(cases, "MAX_CHANGED_LINES", 1)
    with pytest.raises(InputError, match="diff too large: 1"):
        github()


def test_the_funnel_rows_account_for_every_pr_and_thread(github, project):
    github.reviewed().thread("a.py", 5, "Note to self", by="ann")
    project.pull({"b.py": "quiet\n"})
    project.pull({"b.py": "linted\n"}).thread("b.py", 1, "Lint", by="lint[bot]")
    github()
    seen, kept = github.note.stages()
    assert (seen.cases, seen.comments, kept.cases, kept.comments) == (3, 3, 1, 1)
    assert kept.dropped == {"by the PR's author": 1, "by a bot": 1}
    reasons = {pull.reason for pull in github.note.pulls}
    assert reasons == {None, "no review threads", "no human review comments"}
