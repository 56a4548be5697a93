"""The conclusion never claims more than the tests support."""

import pytest

from reviewproof.records import Failure, Finding, Profile, Review, Usage
from reviewproof.report import sections
from reviewproof.report.render import render
from tests.support.board import Board


def test_a_clear_winner_is_named(tmp_path):
    result = Board(tmp_path, 12).add("good", "P" * 11 + "F").add("bad", "F" * 12).report()
    assert result.groups[0].winner == "good"
    assert result.summary[0] == "good is better than bad."


def test_a_clean_sweep_of_five_cases_is_not_enough(tmp_path):
    result = Board(tmp_path, 5).add("a", "PPPPP").add("b", "FFFFF").report()
    assert result.groups[0].winner is None
    assert result.summary[0] == "No clear winner: there are too few cases to tell a apart from b."
    assert result.pairs[0].cases_needed >= 6
    assert f"roughly {result.pairs[0].cases_needed} cases" in result.summary[2]
    assert sections.pairs(result).rows[0][1] == "leans somewhat to a, unproven"
    assert "leans somewhat to a, but is no proof: a caught 5 that b missed" in result.summary[2]


@pytest.mark.parametrize(
    ("cases", "said", "advice"),
    [(8, "too few cases to tell", "would take"), (60, "tied, within 5 points", "likely under")],
)
def test_a_tie_needs_enough_cases_to_rule_out_a_gap(tmp_path, cases, said, advice):
    alike = "PF" * (cases // 2)
    result = Board(tmp_path, cases).add("a", alike).add("b", alike).report()
    assert sections.pairs(result).rows[0][1] == said
    assert advice in result.summary[2]


def test_many_oracles_in_few_cases_are_not_enough(tmp_path):
    result = Board(tmp_path, [8, 8]).add("a", "PPPPPPPP PPPPPPPP").add("b", "M M").report()
    assert result.pairs[0].p == 0.5


def test_a_dead_heat_is_left_to_noise_and_cost(tmp_path):
    def review(findings, dollars):
        said = [Finding(message="x")] * findings
        return Review(state="ok", findings=said, usage=Usage(dollars=dollars))

    board = Board(tmp_path, 2).add("a", "PF", review=review(5, 0.1))
    board.add("b", "FP", review=review(1, 2)).add("idle", "FF", review=review(0, 0))
    summary = board.report().summary
    assert summary[1].startswith("a is level with b. It caught 1 of 2 problems")
    assert summary[3] == (
        "Of a and b, b has the fewest findings per catch (2.0) and a costs least ($0.10 a review)."
    )


def test_nobody_passing_is_said_plainly(tmp_path):
    result = Board(tmp_path, 2).add("a", "FF").add("b", "FF").report()
    assert result.summary[0].startswith("No winner: nobody caught any of 2 problems")


@pytest.mark.parametrize(
    ("entrant", "why"),
    [
        ({"reviewer": Profile(kind="llm", sees_future=True)}, "saw which files"),
        ({"reviewer": Profile(kind="cmd", confined=False)}, "ran outside our sandbox"),
        ({"outside": "may reach github.com"}, "may reach github.com"),
    ],
)
def test_a_winner_that_could_look_the_fix_up_is_named_in_the_same_sentence(tmp_path, entrant, why):
    result = Board(tmp_path, 8).add("a", "P" * 8, entrant=entrant).add("b", "F" * 8).report()
    assert result.summary[0].startswith(f"a is better than b; but a {why}")
    assert result.summary[0].endswith("so it could have looked the fix up.")


def test_a_lead_with_several_times_the_findings_says_so(tmp_path):
    loud = Review(state="ok", findings=[Finding(message="x")] * 41)
    result = Board(tmp_path, 8).add("a", "P" * 8, review=loud).add("b", "P" + "F" * 7).report()
    assert result.summary[0] == "a is better than b; but a makes 41 times the findings of b."


def test_the_headline_shows_the_lift_over_the_fixer_alone(tmp_path):
    board = Board(tmp_path, 2).add("nit", "PP").control("generic", "PP")
    assert "no more than the fixer finds with no review" in board.report().summary[0]
    board = Board(tmp_path / "more", 8).add("a", "P" * 8).add("noise", "F" * 8)
    said = " ".join(board.control("generic", "P" * 7 + "F").report().summary)
    assert "12 points more than the fixer finds with no review, which could be chance" in said
    assert "more by itself than with the reviews of noise" in said


def test_unusable_reviews_are_named_beside_the_rate(tmp_path):
    failure = Failure(kind="malformed", fault="reviewer", message="not JSON")
    board = Board(tmp_path, 2).add("a", "MM", review=Review(state="unparsed", failure=failure))
    assert "a gave no usable review, so it has no score: not JSON" in board.report().summary
    assert board.add("a", "P.").report().summary[-1].endswith("count as misses: a (1 of 2).")


def test_the_terminal_gets_a_verdict_one_table_and_the_next_step_in_25_lines(tmp_path):
    board = Board(tmp_path, 12, notice="Made up")
    for n in range(6):
        board.add(f"reviewer-{n}", "P" * (8 - n) + "F" * (n + 2) + "M!")
    board.set_aside(0)
    text = render(board.report())
    assert len(text.splitlines()) <= 25
    assert text.count("\n---") == 1
    assert "Next: `run` again" in text
    assert "more notes" in text
    assert "Set aside for every reviewer" in render(board.report(), details=True)


@pytest.mark.parametrize(("settings", "is_due"), [({}, True), ({"origin": "mine"}, False)])
def test_nobody_is_told_to_run_a_mined_bot_on_other_cases(tmp_path, settings, is_due):
    reviewer = Profile(kind="imported", settings=settings)
    result = Board(tmp_path, 2).add("bot", "P.", entrant={"reviewer": reviewer}).report()
    assert any("remaining cases" in step for step in result.next_steps) == is_due


def test_a_reviewer_that_never_speaks_and_a_fixer_that_cannot_follow_the_answers(tmp_path):
    human = {"control": "human", "reviewer": Profile(kind="control-human")}
    board = Board(tmp_path, 10).add("mute", "F" * 10, review=Review(state="empty"))
    board.add("told", "P" * 6 + "F" * 4, entrant=human).add("other", "PF" * 5)
    said = " ".join(board.report().cautions)
    assert "mute made no finding on any case" in said
    assert "Told the answers, the fixer itself passed only 6 of 10" in said
