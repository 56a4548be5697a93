"""`run --until-decided`."""

import numpy as np
import pytest

from reviewproof import Config, compare, load_report
from reviewproof.engine.context import Context
from reviewproof.stats.sequential import is_decided, sequential_interval
from reviewproof.trials.stopping import Stopping
from tests.support.board import Board
from tests.support.runs import FINDS, run_shop


def due(board, **options):
    """How many cases each reviewer would be given, with the board's results."""
    context = Context(board.path, Config(jobs=1, **options))
    stopping = Stopping(context, board.bench.entrants(), board.ids)
    names = [n for batch in stopping.batches() for c in batch for n in stopping.reviewers_for(c)]
    return {name: names.count(name) for name in names}


def test_a_reviewer_stops_once_each_of_its_pairs_is_decided(tmp_path):
    board = Board(tmp_path, 40).add("a", "P" * 40).add("b", "P" * 40).add("poor", "F" * 40)
    assert due(board) == {"a": 40, "b": 40, "poor": 10}
    assert due(board, margin=40) == {"a": 20, "b": 20, "poor": 10}


def test_false_alarms_stay_rare_under_a_look_at_every_case():
    draws = np.random.default_rng(0).choice([-1, 0, 1], size=(200, 100))
    alarms = [any(is_decided(row[:n], 0) for n in range(10, 101, 10)) for row in draws[:40]]
    assert sum(alarms) <= 2
    assert sum(low <= 0 <= high for low, high in map(sequential_interval, draws)) >= 190


@pytest.mark.slow
def test_a_run_stops_early_and_its_report_allows_for_that(shop, sandbox):
    for number in range(11):
        shop.add_case(f"more-{number}")
    reviewers = {"mine": FINDS, "silent": "cmd:echo []"}
    assert run_shop(shop, reviewers=reviewers, until_decided=True, jobs=2).cases == 10
    result = load_report(shop.path)
    assert (result.groups[0].winner, result.pairs[0].sequential) == ("mine", True)
    assert result.pairs[0].p > 2 / 2**10
    assert compare(shop.path, "silent", "mine", gate=True).gate.outcome == "passed"
