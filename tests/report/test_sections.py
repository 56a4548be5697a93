"""What the tables and lists tell a reader who has only the terminal."""

from reviewproof.records import Failure, Harm, Profile, Review
from reviewproof.report.render import render
from tests.support.board import Board


def shown(board):
    return " ".join(render(board.report(), details=True).split())


def test_a_failed_review_says_why_once(tmp_path):
    why = Failure(kind="crash", fault="reviewer", message="exit code 1: no module openai")
    board = Board(tmp_path, 3).add("a", "MMM", review=Review(state="failed", failure=why))
    board.add("a", "..F")
    assert shown(board).count("no module openai") == 1
    assert "a, 2 reviews such as case-000: exit code 1" in shown(board)
    assert len(board.report().unusable) == 2
    assert "--retry-failed" in shown(board)


def test_repeats_list_the_same_harm_and_credit_once(tmp_path):
    trial = {"harm": Harm(broken=["test_old"]), "earned_by": {"c0": (0,)}}
    text = shown(Board(tmp_path, 1).add("a", "P", "P", **trial))
    assert text.count("broke test_old") == 1
    assert text.count("case-000 c0, a: Something is off") == 1


def test_the_table_says_whose_fixer_the_controls_had(tmp_path):
    board = Board(tmp_path, 2).add("a", "PF").control("generic", "FF")
    assert "share a fixer" not in shown(board)
    board.add("b", "PP", entrant={"fixer": Profile(kind="other")})
    assert "made-up for a and control-generic" in shown(board)


def test_a_low_ceiling_is_not_called_high(tmp_path):
    board = Board(tmp_path, 3).add("a", "FFF").control("human", "PFF")
    assert "fails most oracles even when given the human comments" in shown(board)
    assert "high by construction" not in shown(board)
    assert "high by construction" in shown(board.control("human", "PPF"))


def test_more_cases_from_the_same_repository_are_not_promised_to_settle_a_gap(tmp_path):
    board = Board(tmp_path, 4).add("a", "PPPF").add("b", "PFFF")
    by_repository = board.report(report={"cluster_by": "repository"})
    assert "from new repositories" in " ".join(by_repository.summary)
    assert "from new repositories" not in shown(board)


def test_harm_has_one_denominator_whether_or_not_there_was_a_fix(tmp_path):
    board = Board(tmp_path, 3).add("loud", "PPP", harm=Harm(tests=1))
    board.add("quiet", "MMM", review=Review(state="empty"))
    text = shown(board.add("quiet", "P..", harm=Harm(tests=1, broken=["test_old"])))
    assert "acting on quiet (1 of 3 cases)" in text
    assert "1.0 1.0 0/3" in text
    assert "0.3 1.0 1/3" in text


def test_rejected_oracles_are_mentioned(tmp_path):
    board = Board(tmp_path, 3).add("a", "PPF")
    board.set_oracle(0, decision="rejected")
    assert "2 oracles (1 more rejected by a person)" in render(board.report())


def test_the_best_pair_need_not_hold_the_best_reviewer(tmp_path):
    board = (
        Board(tmp_path, 8).add("best", "FPPPPPFF").add("left", "PPPPFFFF").add("right", "FFFFPPPF")
    )
    (overlap,) = board.report().overlaps
    assert overlap.alone == {"best": 0, "left": 1, "right": 1}
    assert "The best pair is left and right: they caught 7 of 8" in shown(board)
    assert "2 more than best alone" in shown(board)
    assert board.add("late", "PPPPPP..").report().overlaps[0].problems == 6


def test_a_short_report_keeps_every_verdict_and_its_warnings(tmp_path):
    board = Board(tmp_path, 9)
    for case in range(3, 9):
        board.set_oracle(case, source="planted" if case < 6 else "escaped")
    text = " ".join(render(board.add("a", "PPF" * 3).add("b", "PFM" * 3).report()).split())
    assert text.count("No clear winner") == 3
    assert "no review at all count as misses: b (3 of 9)" in text
