"""A case shows the PR as it was when it was reviewed, not as it was merged."""

import pytest

from reviewproof import load_report, render
from tests.support.board import Board
from tests.support.github import connection
from tests.support.mining import numbered


@pytest.mark.parametrize("deleted", [False, True])
def test_the_title_and_description_are_those_of_the_review(github, project, deleted):
    pull = project.pull({"a.py": numbered(l5="new")}, title="Guard it", body="Now guarded.")
    edits = [(pull.created, "First."), (project.tick(), "As reviewed.")]
    pull.thread("a.py", 5, "Guard this.")
    edits.append((later := project.tick(), pull.body))
    nodes = [
        {"editedAt": t, "diff": text, "deletedAt": (deleted and later) or None} for t, text in edits
    ]
    renamed = {"__typename": "RenamedTitleEvent", "createdAt": later, "previousTitle": "Add it"}
    github.forge.overrides[1] = {
        "userContentEdits": connection(nodes[::-1]),
        "timelineItems": connection([renamed]),
    }
    case = github.case()
    assert case.change.title == "Add it"
    expected = ("Now guarded.", True) if deleted else ("As reviewed.", None)
    assert (case.change.description, case.edited_after_review) == expected


@pytest.mark.parametrize("after", [False, True])
def test_a_later_edit_on_gitlab_marks_the_case(gitlab, project, after):
    pull = gitlab.reviewed()
    time = project.tick() if after else pull.created
    note = gitlab.forge._note("ann", "changed the description", time, system=True)
    gitlab.forge.discussions[1] = [*gitlab.forge._discussions(pull), {"id": "x", "notes": [note]}]
    assert gitlab.case().edited_after_review is (after or None)


def test_a_linked_issue_is_that_of_the_review_or_is_left_out(github, project):
    pull, later = github.reviewed(), project.tick()
    edits = [{"editedAt": later, "diff": "Guard it."}, {"editedAt": pull.created, "diff": "Boom."}]
    renamed = {"__typename": "RenamedTitleEvent", "createdAt": later, "previousTitle": "Crash"}
    kept = {"userContentEdits": connection(edits), "timelineItems": connection([renamed])}
    pull.issues = [
        (7, "No guard", "Guard it.", kept | {"lastEditedAt": later}),
        (8, "Slow", "Guard it.", {"lastEditedAt": later}),
        (9, "Add a guard", "Guard it.", {"createdAt": later}),
    ]
    case = github.case()
    assert case.change.issue == "Crash\nBoom.\n\nSlow"
    assert "Guard it." not in case.model_dump_json()


def test_an_issues_later_text_on_gitlab_is_left_out(gitlab, project):
    gitlab.reviewed(issues=[(7, "Crash", "Guard it.")])
    note = gitlab.forge._note("ann", "changed the description", project.tick(), system=True)
    gitlab.forge.issue_notes[7] = [note]
    assert gitlab.case().change.issue == "Crash"


def test_the_report_names_a_marked_case(tmp_path):
    board = Board(tmp_path, 2).add("a", "PF")
    case = board.bench.case(board.ids[0])
    board.bench.save_case(case.model_copy(update={"edited_after_review": True}))
    report = load_report(board.path)
    assert report.edited_after_review == (case.id,)
    assert "may name the fix" in render(report, "markdown")


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["AutomaticBaseChangeSucceededEvent", "BaseRefChangedEvent", "BaseRefForcePushedEvent"]
)
def test_a_stacked_pr_is_shown_without_the_pr_below_it(github, project, kind):
    lower = project.pull({"b.py": "lower\n"})
    upper = project.pull({"a.py": "draft\n"})
    reviewed = upper.push({"a.py": numbered(l5="new")}, onto=lower.head)
    upper.thread("a.py", 5, "This is wrong.")
    squashed = project.commit({"b.py": "lower\n"})
    lower.merged = project.tick()
    event = {"__typename": kind, "createdAt": project.tick(), "beforeCommit": {"oid": lower.head}}
    event |= {"oldBase": "lower", "previousRefName": "lower"}
    upper.push({"a.py": numbered(l5="fixed")}, onto=squashed)
    github.forge.branches["lower"] = [lower.number]
    github.forge.overrides[upper.number] = {"timelineItems": connection([event])}
    case = github.case(clone=True)
    assert (case.change.head, case.change.base) == (reviewed, lower.head)
    assert "b.py" not in case.change.diff + case.final_diff


@pytest.mark.slow
def test_a_gitlab_note_on_a_middle_commit_has_the_merge_requests_base(gitlab, project):
    pull = project.pull({"b.py": "first\n"})
    first, middle = pull.head, pull.push({"a.py": numbered(l5="new")})
    pull.push({"c.py": "last\n"})
    del pull.versions[:2]  # all three came in one push
    pull.thread("a.py", 5, "This is wrong.", commit=middle, extra={"base_sha": first})
    discussions = gitlab.forge.discussions[1] = gitlab.forge._discussions(pull)
    discussions[-1]["notes"][0]["commit_id"] = middle
    change = gitlab.case().change
    assert (change.head, change.base) == (middle, pull.base)


@pytest.mark.slow
def test_gitlabs_numbered_ghost_is_no_person(gitlab):
    pull = gitlab.reviewed()
    pull.thread("a.py", 5, "From a deleted account", by="ghost1")
    assert len(gitlab.case().comments) == 1
    assert gitlab.record(pull).dropped == {"by a deleted account": 1}
