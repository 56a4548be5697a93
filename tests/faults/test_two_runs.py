"""Two runs at once on one benchmark and one cache."""

import threading

import pytest

from tests.support.drill import finish, until


@pytest.mark.slow
def test_they_share_the_work_and_print_the_same_report(drill, service, expected):
    both_are_going = threading.Event()
    service.before = lambda call: both_are_going.wait()
    runs = [drill.start()]
    try:
        until(lambda: service.calls)
        runs.append(drill.join())
    finally:
        both_are_going.set()
    assert [finish(run) for run in runs] == [expected, expected]
    assert len(service.calls) == len(set(service.calls)) == 8
    drill.check_no_process_is_left()
    assert drill.leftovers() == []


@pytest.mark.slow
def test_one_takes_over_the_steps_of_the_other_when_that_is_killed(drill, service, expected):
    killed = threading.Event()
    service.before = lambda call: call[0] == "review" or killed.wait()
    first = drill.start()
    try:
        until(lambda: len(service.calls) == 8)
        second = drill.join()
        first.kill()
        first.communicate()
    finally:
        killed.set()
    assert finish(second) == expected
    assert [step for step, *_ in service.calls[8:]] == ["fix"] * 4
