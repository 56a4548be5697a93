import pytest

from reviewproof.records import Profile
from reviewproof.report.comparison_text import render_comparison
from reviewproof.report.load import compare
from reviewproof.util.errors import InputError
from tests.support.board import Board
from tests.support.cli import reviewproof, reviewproof_json


def test_gains_and_losses_are_listed_by_oracle(tmp_path):
    board = Board(tmp_path, [2, 1, 1]).add("old", "PF P F").add("new", "FP P P", "FP P F")
    board.audit(0, "flaky")
    result = compare(board.path, "old", "new")
    assert [(c.case, c.oracle, c.b) for c in result.gained] == [
        ("case-000", "c1", 1),
        ("case-002", "c0", 0.5),
    ]
    assert result.difference == 0.125
    text = render_comparison(result)
    assert "LOST BY NEW\n- case-000 c0 (flaky): Remark 000.0" in text
    assert "no gap however large" in text


def test_each_sides_noise_and_missing_reviews_are_shown(tmp_path):
    board = Board(tmp_path, 3).add("a", "PPF").add("b", "PMM").add("c", "PP!")
    text = " ".join(render_comparison(compare(board.path, "a", "b")).split())
    assert "b has no review on 2 cases, which counts as a miss." in text
    assert "0.3 1 ok, 2 missing" in text
    assert "b 1/3" in text  # a third reviewer's fault changes nothing


def test_a_reviewer_is_compared_with_its_earlier_versions(tmp_path):
    board = Board(tmp_path, 2)
    for prompt, verdicts in {"one": "FF", "two": "PF", "three": "PP"}.items():
        profile = Profile(kind="made-up", settings={"prompt": prompt})
        board.add("mine", verdicts, entrant={"reviewer": profile})
    assert compare(board.path, "mine@previous", "mine").difference == 0.5
    assert compare(board.path, "mine@1", "mine@3").difference == 1
    listed = reviewproof_json("reviewers", "list", board.path)
    assert [(v["name"], v["also"], v["changed"]) for v in listed] == [
        ("mine@1", None, ""),
        ("mine@2", "mine@previous", "prompt"),
        ("mine@3", "mine", "prompt"),
    ]
    with pytest.raises(InputError, match="it has 1, 2, 3, previous"):
        compare(board.path, "mine@4", "mine")


@pytest.mark.slow
def test_a_reviewer_is_left_out_or_removed(tmp_path):
    board = Board(tmp_path, 2).add("a", "PF").add("typo", "PP")
    assert [*reviewproof_json("report", board.path, "--reviewer", "a")["reviewers"]] == ["a"]
    reviewproof("reviewers", "remove", board.path, "typo")
    assert [*board.report().reviewers] == ["a"]
    assert not [*board.path.glob("results/*/trial/typo")]


@pytest.mark.parametrize(
    ("b", "problem"),
    [
        ("typo", "no reviewer is named 'typo'; this benchmark has a, apart, other, unfixed"),
        ("a", "two different"),
        ("other", "different fixers"),
        ("unfixed", "no verdicts yet"),
        ("apart", "no oracle on which both"),
    ],
)
def test_what_cannot_be_compared(tmp_path, b, problem):
    board = Board(tmp_path, 2).add("a", "P.").add("apart", ".P")
    board.add("other", "PP", entrant={"fixer": Profile(kind="other")})
    board.add("unfixed", "MM", entrant={"fixer": None})
    with pytest.raises(InputError, match=problem):
        compare(board.path, "a", b)
