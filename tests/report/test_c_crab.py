"""c-CRAB's published figures, from its raw results."""

import pytest

from tests.support.cli import reviewproof, reviewproof_json


@pytest.fixture(scope="module")
def figures(c_crab):
    return reviewproof_json("report", c_crab)


@pytest.mark.slow
def test_published_counts(figures):
    assert (figures["cases"], figures["oracles"], figures["repositories"]) == (184, 234, 67)
    lines = figures["reviewers"]
    assert {
        name: (line["passed"], line["total"], line["findings"], line["reviews"]["missing"])
        for name, line in lines.items()
    } == {
        "claude-code": (75, 234, 1336, 0),
        "devin": (58, 234, 1344, 0),
        "pr-agent": (54, 234, 524, 6),
        "codex": (47, 234, 324, 20),
    }
    per_case = [round(line["pass_rate_per_case"], 3) for line in lines.values()]
    assert per_case == [0.337, 0.251, 0.254, 0.216]
    assert figures["union"]["passed"] == 97
    assert len(figures["verdicts"]) == 4 * 234
    assert figures["controls"] == {}


def test_only_two_of_the_six_gaps_hold(figures):
    assert figures["reviewers"]["claude-code"]["interval"] == pytest.approx(
        [0.255, 0.389], abs=0.01
    )
    p = {(pair["a"], pair["b"]): pair["p_adjusted"] for pair in figures["pairs"]}
    assert len(p) == 6
    assert p["claude-code", "devin"] == pytest.approx(0.06, abs=0.005)
    held = [(pair["a"], pair["b"]) for pair in figures["pairs"] if pair["distinguishable"]]
    assert held == [("claude-code", "pr-agent"), ("claude-code", "codex")]
    assert figures["groups"][0]["winner"] is None


@pytest.mark.slow
def test_the_table_opens_with_the_conclusion(c_crab):
    text = " ".join(reviewproof("report", c_crab).stdout.split())
    assert text.startswith("No clear winner: claude-code is better than")
    assert "better than pr-agent and codex, but can't be told apart from devin; but each" in text
    assert "claude-code 75/234 (32%)" in text
    assert "codex (20 of 184)" in text
