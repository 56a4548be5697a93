"""Comments, escaped and planted bugs measure different things."""

import pytest

from reviewproof.records import Finding, Place, Review, Twin
from reviewproof.report.load import compare
from reviewproof.report.render import render
from tests.support.board import Board
from tests.support.cli import reviewproof_json


@pytest.fixture
def board(tmp_path):
    """Ten planted bugs, then eight escaped ones."""
    board = Board(tmp_path, 18)
    for case in range(18):
        board.set_oracle(case, source="planted" if case < 10 else "escaped")
    return board.add("a", "P" * 10 + "F" * 8).add("b", "F" * 10 + "P" * 8)


def test_each_source_has_its_own_column_and_verdict(board):
    result = board.report()
    assert [(g.source, g.winner) for g in result.groups] == [("escaped", "b"), ("planted", "a")]
    assert result.summary[0] == "On planted bugs: a is better than b."
    assert result.sources_agree is False
    assert "different orders" in " ".join(result.summary)
    assert ["a", "0/8", "(0%)", "10/10", "(100%)", "1.0"] in map(
        str.split, render(result).splitlines()
    )
    assert "10/18" not in render(result, details=True).split("BY CATEGORY")[0]


@pytest.mark.slow
def test_sources_are_pooled_only_when_asked(board):
    report = reviewproof_json("report", board.path, "--pool")
    assert [(g["source"], g["winner"]) for g in report["groups"]] == [(None, None)]
    assert report["sources"]["planted"]["oracles"] == 10
    assert report["reviewers"]["a"]["by_source"]["planted"]["passed"] == 10
    assert {verdict["source"] for verdict in report["verdicts"]} == {"planted", "escaped"}


def test_a_gain_on_one_source_does_not_buy_a_loss_on_another(board):
    result = compare(board.path, "b", "a", gate=True)
    assert (result.difference > 0, result.worse, result.gate.outcome) == (True, True, "failed")


def test_each_source_has_its_own_lift(board):
    line = board.control("generic", "P" * 9 + "F" * 9).report().reviewers["a"]
    lifts = {source: rate.lift.difference for source, rate in line.by_source.items()}
    assert (line.lift, lifts) == (None, {"escaped": 0, "planted": 0.1})


def test_false_alarms_on_clean_twins(tmp_path):
    board = Board(tmp_path, [1, 0, 0])
    twin = Twin(places=[Place(file="a.py", start_line=n, end_line=n) for n in (5, 20)])
    for case in map(board.bench.case, board.ids[1:]):
        board.bench.save_case(case.model_copy(update={"twin": twin}))
    places = [("a.py", 4, 6), ("b.py", 20, 20), ("a.py", None, None)]
    findings = [Finding(message="x", file=f, start_line=s, end_line=e) for f, s, e in places]
    board.add("a", "PM.", review=Review(state="ok", findings=findings))
    result = board.add("a", "..M", review=Review(state="empty")).report()
    assert dict(result.reviewers["a"].false_alarms) == {
        "changes": 2,
        "findings_per_change": 1.5,
        "places": 4,
        "flagged": 1,
    }
    assert "FALSE ALARMS" in render(result, details=True)
