"""Steps in flight reserve what they are likely to cost."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from reviewproof.util.budget import Budget
from reviewproof.util.errors import Stopped


def spend(budget, steps, while_running):
    def step(_):
        with suppress(Stopped), budget.reserving("review"):
            budget.check()
            while_running()
            budget.charge(1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(step, range(steps)))
    return budget.spent


@pytest.mark.parametrize(("limit", "spent"), [(0.5, 1), (3, 3), (3.5, 4)])
def test_eight_steps_at_once_pass_the_budget_by_less_than_one(limit, spent):
    assert spend(Budget(limit), 16, lambda: threading.Event().wait(0.02)) == spent


def test_steps_that_the_budget_covers_run_together():
    budget = Budget(9)
    spend(budget, 1, lambda: None)
    assert spend(budget, 8, threading.Barrier(8, timeout=60).wait) == 9
