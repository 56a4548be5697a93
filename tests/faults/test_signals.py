"""Ctrl-C and kills, through the real command."""

import os
import random
import signal
import threading

import pytest

from tests.support.drill import stops, until

pytestmark = pytest.mark.slow

NAP = "sleep 2.01"


@pytest.fixture
def stuck(drill, service):
    """Starts a run, and returns once a review waits on the model and a test will never end."""
    asked, released = threading.Event(), threading.Event()

    def hold(call):
        if call == ("review", 2, "wrong"):
            asked.set()
            released.wait()

    def start(*options):
        service.before, service.extra = hold, NAP
        run = drill.start(*options)
        naps = until(lambda: [pid for pid, words in drill.processes().items() if words == NAP])
        os.kill(naps[0], signal.SIGSTOP)
        until(asked.is_set)
        return run

    yield start
    released.set()


def test_ctrl_c_ends_tests_and_calls_and_stores_neither_as_a_failure(
    drill, service, expected, stuck
):
    run = stuck()
    sockets = drill.socket_folders()
    os.killpg(run.pid, signal.SIGINT)  # as a terminal does
    assert stops(run) == "error: interrupted; run the same command again to go on"
    assert drill.leftovers() == [] and sockets and not any(path.exists() for path in sockets)
    drill.check_resumes(service, expected)


def test_sigterm_is_as_clean_a_stop_even_with_another_signal_on_its_heels(drill, stuck):
    (run := stuck()).terminate()
    run.send_signal(signal.SIGINT)
    assert "interrupted" in stops(run)
    drill.check_no_process_is_left()
    assert drill.leftovers() == []


def test_after_sigkill_the_processes_end_and_the_next_run_tidies_up(
    drill, service, expected, stuck
):
    run = stuck()
    sockets = drill.socket_folders()
    run.kill()
    run.communicate()
    assert drill.leftovers() and drill.steps()
    drill.check_resumes(service, expected)
    assert sockets and not any(path.exists() for path in sockets)


def test_with_no_sandbox_sigkill_leaves_no_process_either(drill, stuck):
    (run := stuck("--sandbox=none")).kill()
    run.communicate()
    drill.check_no_process_is_left()


@pytest.mark.parametrize("seed", [1, 5, 10])
def test_a_kill_at_a_random_moment_resumes_to_the_same_report(drill, service, reference, seed):
    # The last answer is held back, so that a quick run can't end before its kill.
    killed = threading.Event()
    service.before = lambda call: call != ("fix", 2, "wrong") or killed.wait()
    try:
        assert drill.kill_at(random.Random(seed).random(), reference, everything=seed % 2)
    finally:
        killed.set()
    drill.check_resumes(service, reference.report)
