import re
import shlex
import subprocess

import pytest

from reviewproof.cli.app import build_app
from reviewproof.records import Failure, Profile, Review
from reviewproof.report.comparison import render_comparison
from reviewproof.report.load import compare
from reviewproof.util.errors import InputError
from tests.support.board import Board
from tests.support.cli import reviewproof, reviewproof_json
from tests.support.outside import ROOT, program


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


def test_the_gate(tmp_path):
    board = Board(tmp_path, 12).add("old", "P" * 12).add("worse", "F" * 10 + "PP")
    board.add("unlucky", "F" + "P" * 11).add("unfinished", "P" * 6 + "." * 6)
    gate = ("compare", board.path, "old")
    assert reviewproof_json(*gate, "worse", "--fail-if-worse", expect=1)["worse"]
    assert reviewproof(*gate, "worse").stdout.startswith("worse is worse than old: -83.3 points")
    reviewproof(*gate, "unlucky", "--fail-if-worse")
    assert "undecided" in reviewproof(*gate, "unfinished", "--fail-if-worse", expect=3).stderr
    assert not compare(board.path, "worse", "old").worse


def test_a_candidate_that_always_crashes_does_not_pass_the_gate(tmp_path):
    crash = Review(state="failed", failure=Failure(kind="crash", fault="reviewer", message="no"))
    board = Board(tmp_path, 3).add("old", "PPF").add("new", "MMM", review=crash)
    gate = ("compare", board.path, "old", "new", "--fail-if-worse")
    done = reviewproof(*gate, expect=3)
    assert "new: 3 of 3 reviews failed" in done.stdout
    assert "no usable review" in done.stderr
    board.add("new", "P..")
    assert reviewproof_json(*gate)["unusable"] == {"old": 0, "new": 2 / 3}


def test_a_third_reviewers_fault_does_not_hold_the_gate(tmp_path):
    board = Board(tmp_path, 3).add("a", "PPF").add("b", "PFF").add("c", "PP!")
    result = compare(board.path, "a", "b")
    assert (result.unpaired, result.rates["a"].total) == (0, 2)
    assert compare(board.path, "a", "b", planned=True).rates["a"].total == 3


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


def test_the_documented_workflow(tmp_path):
    actionlint = program("actionlint", "run .ci/install-actionlint.sh; add .ci/tools/bin to PATH")
    (workflow,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci-gate.md").read_text(), re.S)
    linted = subprocess.run([actionlint, "-"], input=workflow, text=True, capture_output=True)
    assert (linted.returncode, linted.stdout) == (0, "")
    commands = re.findall(r"(?:run: |^ +)reviewproof ([^>\n]+)", workflow.replace("\\\n", ""), re.M)
    parsed = [build_app().parse_args(shlex.split(c), exit_on_error=False)[0] for c in commands]
    assert [command.__name__ for command in parsed] == ["run", "compare", "report"]
