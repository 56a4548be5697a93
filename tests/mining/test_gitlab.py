import json

import pytest

from tests.support.forge import Project
from tests.support.gitlab import GitLab
from tests.support.mining import Miner, numbered
from tests.support.outside import shared_data


def test_two_notes_on_one_line_of_different_heads_are_two_places(gitlab, project):
    pull = project.pull({"a.py": numbered(l5="first")})
    pull.thread("a.py", 5, "On the first head", resolved=True)
    first = pull.head
    pull.push({"a.py": numbered(l5="second")})
    pull.thread("a.py", 5, "On the second head")
    case = gitlab.case()
    assert (case.change.head, [c.request for c in case.comments]) == (first, ["On the first head"])
    assert gitlab.record(pull).dropped == {"on another commit": 1}


@pytest.mark.slow
def test_a_note_that_pushes_carried_along_goes_back_to_where_it_was_written(gitlab, project):
    pull = project.pull({"a.py": numbered(l10="risky", l30=None)})
    first = pull.head
    note = pull.thread("a.py", 10, "Guard this.", start=9)
    removed = pull.thread("a.py", 30, "Why remove this?", old_side=True)
    main = project.commit({"a.py": "one\ntwo\n" + numbered()})
    later = "one\ntwo\n" + numbered(l10="risky\nguard", l30=None)
    pull.push({"a.py": None, "c.py": later}, onto=main)
    note.extra = {"head_sha": pull.head, "new_path": "c.py", "new_line": 12}
    removed.extra = {"head_sha": pull.head, "new_path": "c.py", "old_line": 32}
    case = gitlab.case()
    assert case.change.head == first
    places = [(c.file, c.start_line, c.end_line, c.side, c.addressed) for c in case.comments]
    assert places == [("a.py", 9, 10, "new", True), ("a.py", 30, 30, "old", False)]


def test_a_late_note_on_an_older_version_stays_on_it(gitlab, project):
    pull = project.pull({"a.py": numbered(l5="first")})
    first = pull.head
    pull.push({"a.py": numbered(l5="second")})
    pull.thread("a.py", 5, "Late", commit=first)
    assert gitlab.case().change.head == first


def test_bots_are_known_from_the_users_api_once_and_from_token_names(gitlab):
    gitlab.forge.bots = {"helper"}
    for pull in (gitlab.reviewed(), gitlab.reviewed()):
        pull.thread("a.py", 5, "Automatic", by="helper")
        pull.thread("a.py", 5, "Automatic", by="project_12_bot_0a1b")
        pull.review("Coverage is 80%", by="helper")
    done = gitlab()
    assert (done.comments, done.bots) == (2, {"helper": 2, "project_12_bot_0a1b": 2})
    users = [request.path for request in gitlab.forge.requests if "/users/" in request.path]
    assert len(users) == len(set(users)) == 4


@pytest.mark.slow
def test_a_project_in_a_subgroup_by_its_url(tmp_path):
    project = Project(tmp_path / "forge", {"a.py": numbered()}, name="acme/web/shop")
    with GitLab(project) as forge:
        mine = Miner(forge, tmp_path)
        mine.reviewed(), mine.reviewed()
        url = f"{forge.url}/acme/web/shop/-/merge_requests/2"
        case = mine.case(repo=url, api_url=None, clone=True)
    assert case.id.startswith("acme__web__shop-2@") and case.source == "gitlab"
    assert {request.method for request in forge.requests} == {"GET"}


def test_the_documented_shape_of_discussions(gitlab):
    pull = gitlab.reviewed()
    text = shared_data("gitlab/merge-request-discussions.json").read_text()
    text = text.replace("4803c71e6b1833ca72b8b26ef2ecd5adc8a38031", pull.head)
    gitlab.forge.discussions[1] = json.loads(text.replace("package.json", "a.py"))
    gitlab.forge.interfere = lambda request: "/users/" in request.path and (404, {}, {})
    (comment,) = gitlab.case().comments
    assert (comment.request, comment.start_line, comment.end_line) == ("diff comment", 26, 27)
