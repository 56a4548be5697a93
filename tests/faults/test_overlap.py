"""`--calls` and `--jobs` are separate limits."""

import threading
import time

import pytest

from tests.support.drill import finish, until


@pytest.mark.slow
def test_tests_run_on_the_only_core_while_other_trials_wait_on_the_model(drill, service, expected):
    released = threading.Event()
    service.before = lambda call: call[1:] == (1, "wrong") or released.wait()
    run = drill.start("--jobs=1", "--calls=4")
    try:
        until(lambda: list(drill.folder.glob("bench/results/*/trial/wrong/*.json")))
        until(lambda: len(service.calls) == 5)  # that trial's two, and three reviews that wait
    finally:
        released.set()
    assert finish(run) == expected


@pytest.mark.slow
def test_no_more_calls_wait_at_once_than_allowed(drill, service, expected):
    waiting, most, enough = [], [], threading.Event()

    def count(call):
        waiting.append(call)
        most.append(len(waiting))
        if len(most) == 2:
            time.sleep(1)  # for a third to come, if it could
            enough.set()
        enough.wait(60)
        waiting.remove(call)

    service.before = count
    assert finish(drill.start("--calls=2")) == expected
    assert max(most) == 2
