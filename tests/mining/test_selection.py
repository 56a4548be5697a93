"""Filters, and what a second run asks for."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.forge.pulls import Listed
from reviewproof.mining.comments.window import BEGINNING, END, find_window
from reviewproof.records import Labels
from reviewproof.records.mining import MinedPull, MinedRepo
from reviewproof.util.errors import InputError

pytestmark = pytest.mark.slow


@pytest.fixture
def daily(mine, project):
    """PRs 1 to 4, merged on 1 to 4 June. The first was commented on afterwards."""
    first = mine.reviewed()
    for _ in range(3):
        project.tick(days=1)
        project.copy(first)
    first.updated = project.tick(days=1)
    return mine


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({"since": "2026-06-02", "until": "2026-06-03"}, [2, 3]),
        ({"limit": 2}, [3, 4]),
        ({"limit": 1, "until": "2026-06-02"}, [2]),
        ({"pr": [1, 3, 99]}, [1, 3]),
    ],
)
def test_filters_and_then_a_wider_run(daily, options, numbers):
    daily(**options)
    assert daily.numbers == numbers
    assert daily(**options).new_cases == 0
    assert daily().new_cases == 4 - len(numbers)


def test_a_second_run_asks_only_for_what_is_new(mine, project):
    first = mine.reviewed()
    for _ in range(220):
        project.copy(first).threads.clear()
    mine()
    edited = next(mine.bench.cases()).model_copy(update={"labels": Labels(effort=3)})
    mine.bench.save_case(edited)
    opening = 2 if "v4" in mine.forge.api_path else 1
    assert mine().requests == opening + 1
    first.updated = project.tick()
    new = project.copy(first)
    mine.forge.requests.clear()
    done = mine()
    assert (done.pulls, done.cases, done.new_cases) == (222, 2, 1)
    rest = [r.path + r.text for r in mine.forge.requests[opening + 1 :] if "/users/" not in r.path]
    assert rest and all(str(new.number) in asked or new.head in asked for asked in rest)
    assert mine.bench.case(edited.id) == edited


def test_an_open_pr_is_mined_once_it_is_merged(mine, project):
    pull = mine.reviewed()
    pull.merged = None
    with pytest.raises(InputError, match="not merged: 1"):
        mine(pr=1)
    pull.merged = pull.updated = project.tick()
    assert mine().cases == 1


def test_no_usable_pr_says_why_and_what_to_try(github, project):
    with pytest.raises(InputError, match="no merged PR; try"):
        github()
    with pytest.raises(InputError, match="no merged PR in these dates"):
        github(since="2026-01-01")
    project.pull({"b.py": "x\n"}).thread("b.py", 1, "Lint", by="rob-bot")
    with pytest.raises(InputError, match=r"no human review comments: 1.*--human"):
        github()
    assert github(human="rob-bot").cases == 1


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


DAYS = st.integers(0, 12)
RUNS = st.tuples(DAYS, st.none() | DAYS, st.none() | DAYS, st.none() | st.integers(1, 5))


@given(st.lists(st.tuples(DAYS, DAYS), max_size=12), st.lists(RUNS, min_size=2, max_size=6))
def test_after_any_earlier_runs_the_window_is_what_a_full_listing_gives(times, runs):
    known = MinedRepo()
    for now, since, until, limit in sorted(runs, key=lambda run: run[0]):
        pulls = [
            Listed(number, day(merged), day(merged + later * (merged + later <= now)), True)
            for number, (merged, later) in enumerate(times)
            if merged <= now
        ]
        low, high = BEGINNING if since is None else day(since), END if until is None else day(until)
        listing = sorted(pulls, key=lambda pull: pull.updated_at, reverse=True)
        window = find_window(listing, known, low, high, limit)
        expected = sorted((p.merged_at, p.number) for p in pulls if low <= p.merged_at <= high)
        assert [(p.merged_at, p.number) for p in window.pulls] == expected[::-1][:limit]
        seen = {p.number: MinedPull(merged_at=p.merged_at.isoformat()) for p in window.pulls}
        update = {"pulls": known.pulls | seen}
        if window.covered:
            update["listed_from"], update["listed_until"] = (t.isoformat() for t in window.covered)
        known = known.model_copy(update=update)
