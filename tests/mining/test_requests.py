"""Paging, rate limits and failures of the forge."""

import time
from email.utils import formatdate

import pytest

from reviewproof.util.errors import InputError, SetupError, Stopped
from tests.support.github import Failure

BAD_GATEWAY = 502, b"<html>Bad gateway</html>", {}


def in_turn(*answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0) if waiting else None


def page_size(request):
    if request.method == "POST":
        return request.json["variables"].get("size", 0)
    return int(request.path.partition("per_page=")[2].partition("&")[0] or 0)


@pytest.mark.slow
def test_every_list_is_read_to_its_end(mine, project):
    pull = mine.reviewed(issues=[(n, f"Issue {n}", "") for n in range(101)])
    pull.threads[0].posts += [(f"person{n}", f"Reply {n}") for n in range(130)]
    for number in range(110):
        pull.thread("a.py", 5, f"Thread {number}")
        pull.review("", by="sam")
    pull.review("**Actionable comments posted: 0**", by="coderabbitai")
    for _ in range(105):
        project.copy(pull).threads.clear()
    done = mine()
    (case,) = mine.bench.cases()
    assert (done.pulls, done.bots) == (106, {"coderabbitai": 1})
    assert (len(case.comments), len(case.issues)) == (111, 101)
    assert [m.text for m in case.comments[0].messages[1:]] == [f"Reply {n}" for n in range(130)]


def test_a_wait_then_a_bad_gateway_on_large_pages_loses_nothing(mine, project, waits):
    pull = mine.reviewed()
    for number in range(70):
        pull.thread("a.py", 5, f"Thread {number}")
    for _ in range(200):
        project.copy(pull).threads.clear()
    limit = in_turn((403, {"message": "secondary rate limit"}, {"Retry-After": 7}))
    mine.forge.interfere = lambda r: limit(r) or (page_size(r) > 25 and BAD_GATEWAY)
    done = mine()
    assert waits[0] == 7
    assert (done.pulls, done.comments) == (201, 71)


def test_errors_inside_a_200_are_retried_and_the_holes_never_kept(github):
    github.reviewed()
    github.forge.overrides[1] = {"reviews": Failure(None, "Something went wrong")}

    def recover(request):
        if len(github.forge.asked("Pull")) == 3:
            github.forge.overrides.clear()

    github.forge.interfere = recover
    assert github().cases == 1
    assert [variables["size"] for variables in github.forge.asked("Pull")] == [100, 50, 25]


@pytest.mark.parametrize(
    ("status", "body", "headers", "seconds"),
    [
        (200, {"errors": [{"type": "RATE_LIMITED"}]}, {"x-ratelimit-reset": 900}, 900),
        (403, {"message": "You have exceeded a secondary rate limit"}, {}, 60),
        (429, b"Retry later", {"RateLimit-Reset": 30}, 30),
        (429, b"Retry later", {"Retry-After": 120}, 120),
    ],
)
def test_rate_limits_are_waited_out(github, waits, status, body, headers, seconds):
    github.reviewed()
    sent = {}
    for name, wait in headers.items():
        if name == "Retry-After":
            sent[name] = formatdate(time.time() + wait, usegmt=True)
        else:
            sent |= {name: int(time.time() + wait), f"{name[:-5]}remaining": 0}
    github.forge.interfere = in_turn((status, body, sent))
    assert github().cases == 1
    assert waits == [pytest.approx(seconds, abs=10)]


def test_a_used_up_allowance_is_waited_for_before_the_next_request(github, waits):
    github.reviewed()
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time() + 500)}
    forge = github.forge
    forge.interfere = lambda r: len(forge.requests) == 1 and (*forge.answer(r)[:2], headers)
    assert github().requests == 4
    assert waits == [pytest.approx(500, abs=10)]


@pytest.mark.parametrize("wait", [1, 86400])
def test_a_limit_that_will_not_lift_stops_the_run(github, waits, wait):
    github.forge.interfere = lambda request: (429, {}, {"Retry-After": wait})
    with pytest.raises(Stopped, match="rate limit"):
        github()
    assert sum(waits) < 10


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        {"title": Failure(None, "Something went wrong")},
        {"body": "half a character: \ud83d"},
        {"headRefOid": "--upload-pack=x"},
        {"reviewThreads": Failure("FORBIDDEN", "Not accessible")},
    ],
)
def test_one_broken_pr_never_ends_the_run_and_is_tried_again(github, damage):
    for _ in range(3):
        github.reviewed()

    def damage_after_listing(request):
        github.forge.overrides = {2: damage} if "query Pull(" in request.text else {}

    github.forge.interfere = damage_after_listing
    assert github().dropped == {"could not be read": 1}
    assert github.numbers == [1, 3]
    github.forge.interfere, github.forge.overrides = in_turn(), {}
    assert github().new_cases == 1


@pytest.mark.slow
def test_a_pr_that_breaks_the_listing_does_not_hide_older_ones(github, caplog):
    for _ in range(3):
        github.reviewed()
    github.forge.overrides[2] = {"reviewThreads": Failure(None, "Something went wrong")}
    github()
    assert github.numbers == [1, 3]
    assert "fails to list one PR" in caplog.text
    github.forge.overrides.clear()
    assert github().new_cases == 1


@pytest.mark.slow
def test_a_token_that_may_not_read_issues_still_mines(github):
    github.reviewed()
    github.forge.overrides[1] = {"closingIssuesReferences": Failure("FORBIDDEN", "No access")}
    assert github.case().issues == ()


@pytest.mark.slow
def test_a_gitlab_answer_of_another_shape_spoils_one_pr(gitlab):
    gitlab.reviewed(), gitlab.reviewed()
    gitlab.forge.discussions[2] = [{"notes": "none"}]
    assert gitlab().dropped == {"could not be read": 1}


@pytest.mark.slow
def test_an_outage_stops_the_run_and_keeps_what_was_read(github, project):
    pull = github.reviewed()
    for _ in range(8):
        project.copy(pull)
    github.forge.interfere = lambda r: r.json["variables"].get("number", 9) < 8 and BAD_GATEWAY
    with pytest.raises(Stopped, match="keeps failing"):
        github()
    assert github.numbers == [8, 9]
    github.forge.interfere = in_turn()
    github.forge.requests.clear()
    assert github().cases == 9
    assert [variables["number"] for variables in github.forge.asked("Pull")] == [*range(7, 0, -1)]


@pytest.mark.slow
def test_an_outage_of_git_is_not_taken_for_a_lost_commit(github):
    github.reviewed()
    github(clone=True)
    github.project.pull({"b.py": "new\n"}).thread("b.py", 1, "Wrong.")
    github.forge.git_down = True
    with pytest.raises(Stopped, match="git fetch failed"):
        github(clone=True)
    github.forge.git_down = False
    assert github(clone=True).new_cases == 1


def test_a_bad_token_says_what_is_needed_and_makes_no_folder(mine, monkeypatch):
    monkeypatch.setenv(mine.forge.variable, "a-wrong-token")
    with pytest.raises(SetupError, match=f"refused the token.*{mine.forge.variable} must hold"):
        mine()
    assert len(mine.forge.requests) == 1 and not mine.path.exists()


def test_an_unknown_repository_says_what_to_check(mine):
    with pytest.raises(InputError, match=r"no repository acme/rate-limit.*check its name.*private"):
        mine(repo="acme/rate-limit")
    assert not mine.path.exists()


def test_a_redirect_is_reported_and_not_followed(gitlab):
    moved = f"{gitlab.forge.api_url}/projects/7"
    gitlab.forge.interfere = in_turn((301, {}, {"Location": moved}))
    with pytest.raises(SetupError, match=f"moved to {moved}"):
        gitlab()
    assert len(gitlab.forge.requests) == 1
