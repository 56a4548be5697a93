"""The gate passes only what it can vouch for."""

import pytest

from reviewproof.engine.config import Config
from reviewproof.records import Failure, Finding, Review
from reviewproof.report.load import compare
from tests.support.board import Board
from tests.support.cli import reviewproof, reviewproof_json

CRASH = Review(state="failed", failure=Failure(kind="crash", fault="reviewer", message="no"))
JUNK = Review(state="ok", findings=[Finding(message="x")] * 300)


def gate(board, **options):
    return compare(board.path, "old", "new", Config(**options), gate=True).gate


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("PPPPPPPF", "PFFFFFFF", "failed"),
        ("PPPPP", "FFFFF", "undecided"),
        ("PPF", "PPF", "passed"),
        ("PPF", "PPP", "passed"),
        ("PPF", "FPP", "undecided"),
        ("P" * 80, "F" + "P" * 79, "passed"),
        ("PPP", "PP.", "undecided"),
        ("PPP", "PP!", "undecided"),
    ],
)
def test_outcomes(tmp_path, old, new, outcome):
    assert gate(Board(tmp_path, len(old)).add("old", old).add("new", new)).outcome == outcome


@pytest.mark.slow
def test_exit_codes_and_the_margin(tmp_path):
    board = Board(tmp_path, 12).add("old", "P" * 12).add("worse", "F" * 10 + "PP")
    board.add("unlucky", "F" + "P" * 11).add("third", "PF" * 6)
    command = ("compare", board.path, "old")
    assert reviewproof_json(*command, "worse", "--fail-if-worse", expect=1)["worse"]
    undecided = reviewproof(*command, "unlucky", "--fail-if-worse", expect=3)
    assert "cases in all would decide it" in undecided.stderr
    reviewproof(*command, "unlucky", "--fail-if-worse", "--margin", "50")


def test_it_tests_its_pair_alone(tmp_path):
    board = Board(tmp_path, 8).add("old", "PPPPPPFF").add("new", "F" * 8).add("c", "PF" * 4)
    assert not compare(board.path, "old", "new").worse
    assert gate(board).outcome == "failed"


@pytest.mark.parametrize("crashes", [7, 8])
def test_a_candidate_that_crashes_fails_even_if_it_lost_nothing(tmp_path, crashes):
    board = Board(tmp_path, 8).add("old", "F" * 8).add("new", "F" * 8)
    board.add("new", "M" * crashes + "." * (8 - crashes), review=CRASH)
    assert gate(board).outcome == "failed"
    assert "much more often" in gate(board).reason


@pytest.mark.parametrize(("new", "outcome"), [("PF", "failed"), ("PP", "undecided")])
def test_junk_findings_need_a_proven_gain(tmp_path, new, outcome):
    found = gate(Board(tmp_path, 2).add("old", "PF").add("new", new, review=JUNK))
    assert (found.outcome, "300 times the findings" in found.reason) == (outcome, True)
