import signal
import threading

import pytest

from reviewproof.engine.parallel import in_parallel, time_left
from reviewproof.util.errors import Stopped
from reviewproof.util.interruption import stop_signal


def test_results_keep_the_order_of_the_items():
    second_is_done = threading.Event()

    def work(item):
        assert item or second_is_done.wait(60)
        if item == 2:
            second_is_done.set()
        return -item

    assert in_parallel("work", work, range(4), 2) == [0, -1, -2, -3]


def test_after_an_error_work_under_way_finishes_and_nothing_new_starts():
    finished = []

    def work(item):
        if item == 1:
            raise ValueError(item)
        if not stop_signal().wait(0.5):
            finished.append(item)

    with pytest.raises(ValueError, match="1"):
        in_parallel("work", work, range(4), 2)
    assert finished == [0]


def test_ctrl_c_is_seen_when_the_kernel_gives_it_to_a_worker():
    told_to_stop = []

    def work(_):
        stop_signal().wait(0.3)  # until the main thread is asleep
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        told_to_stop.append(stop_signal().wait(30))

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(Stopped, match="interrupted"):
            in_parallel("work", work, [1], 1)
    finally:
        signal.signal(signal.SIGINT, before)
    assert told_to_stop == [True]


@pytest.mark.parametrize(
    ("of_goal", "left"),
    [(None, "0:09:00"), (0, "None"), (0.5, "0:01:00"), (0.01, "0:09:00"), (1.2, "0:00:00")],
)
def test_the_time_left_ends_at_the_goal_or_the_last_item(of_goal, left):
    assert str(time_left(60, 0.1, of_goal)) == left
