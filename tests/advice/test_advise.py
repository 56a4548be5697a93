import json

import pytest

from reviewproof.advice.advise import advise
from reviewproof.advice.text import render_advice
from reviewproof.engine.config import Config
from reviewproof.report.load import load_report
from reviewproof.util.errors import InputError
from tests.support.board import Board
from tests.support.cli import reviewproof
from tests.support.model_server import ModelServer
from tests.support.runs import REPAIRS, run_shop

LESSON = "Check what happens with an empty list."
# It finds the bug only when told where to look.
LISTENS = (
    'cmd:case "$RB_CONFIG_INSTRUCTIONS" in *empty*) echo \'{"findings": [{"message": "zero"}]}\';; '
    "*) echo '{\"findings\": []}';; esac"
)


def quoted(board, text):
    return {case for case in board.ids if f"Remark {case[-3:]}" in text}


def test_the_split_ignores_results_and_the_draft_ignores_the_held_out_half(tmp_path):
    board = Board(tmp_path, 10, categories=("security", "design"))
    board.add("blind", "F" * 10).add("half", "FP" * 5)
    blind, half = advise(board.path, "blind"), advise(board.path, "half")
    assert sorted(blind.drawn_from + blind.held_out) == board.ids
    assert (len(blind.held_out), blind.held_out) == (5, half.held_out)
    assert quoted(board, half.instructions) == set(half.drawn_from) & set(board.ids[::2])
    assert [misses.category for misses in half.misses] == ["security"]
    assert "untrusted input" in half.instructions


@pytest.mark.slow
def test_a_model_sees_only_instructive_misses_and_is_asked_once(tmp_path):
    board = Board(tmp_path, 10).add("a", "F" * 10)
    weak, crashed, *sound = advise(board.path, "a").drawn_from
    board.audit(board.ids.index(weak), "unguessable")
    board.add("a", "".join("M" if case == crashed else "." for case in board.ids))
    with ModelServer({"instructions": []}, {"instructions": [LESSON]}) as server:
        drafts = [advise(board.path, "a", model=server.spec()).instructions for _ in range(2)]
    assert drafts == [f"- {LESSON}"] * 2
    assert len(server.requests) == 2  # one of them the repair
    assert quoted(board, server.requests[0].text) == set(sound)


def test_the_listed_misses_leave_the_held_out_half_unseen(tmp_path):
    board = Board(tmp_path, 10).add("a", "F" * 10)
    advice = advise(board.path, "a")
    assert [miss.case for miss in advice.missed] == list(advice.drawn_from)
    assert quoted(board, render_advice(advice, draft=True, details=True)) == set(advice.drawn_from)


@pytest.mark.slow
def test_without_a_model_misses_are_grouped_with_their_case_and_code(c_crab):
    text = " ".join(reviewproof("advise", c_crab, "claude-code").stdout.split())
    assert text.startswith("claude-code missed 159 of 234 known problems")
    for part in ("functional correctness 106/152", "ansible/ansible 13/19", "dask/base.py 3/3"):
        assert part in text
    assert "OpenHands-8343@9d4e2af c3 openhands/llm/llm.py: Not a behavior change" in text
    assert "'127.0.0.10.0.0.0'" in text
    assert "INSTRUCTIONS" not in text


def test_what_cannot_be_advised(tmp_path):
    board = Board(tmp_path, 4).add("perfect", "PPPP").add("once", "F...").add("a", "FFFF")
    with pytest.raises(InputError, match="nothing to advise"):
        advise(board.path, "perfect")
    with pytest.raises(InputError, match="more than one case"):
        advise(board.path, "once")
    with pytest.raises(InputError, match="must be a reviewer that can be run"):
        advise(board.path, "a", measure=True)
    with pytest.raises(InputError, match="other reviewer or fixer settings"):
        config = Config(reviewers={"a": LISTENS}, fixer=REPAIRS, sandbox="none")
        advise(board.path, "a", config, measure=True)


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_advice_is_measured_by_execution_on_the_held_out_case(shop):
    shop.add_case("twin")
    run_shop(shop, reviewers={"mine": LISTENS, "ruff": "ruff"})
    with pytest.raises(InputError, match="ruff can't be given instructions"):
        advise(
            shop.path, "ruff", shop.config(reviewers={"ruff": "ruff"}, fixer=REPAIRS), measure=True
        )
    saved = shop.folder / "advice.md"
    done = reviewproof(
        *("advise", shop.path, "mine", "--measure", "--spec", LISTENS, "--fixer", REPAIRS),
        *("--repos", shop.repos, "--output", saved, "--format", "json"),
    )
    advice = json.loads(done.stdout)
    assert [gain["case"] for gain in advice["comparison"]["gained"]] == advice["held_out"]
    assert not advice["comparison"]["distinguishable"]
    assert saved.read_text() == advice["instructions"] + "\n"
    advised = load_report(shop.path).reviewers["mine+advice"]
    assert (advised.passed, advised.total, advised.partial) == (1, 1, True)
