from hypothesis import given
from hypothesis import strategies as st

from reviewproof.trials.cluster.placement import Seat, choose

PLACES = st.tuples(st.sampled_from("xyz"), st.sampled_from("123"))


def hand_out(seats, waiting):
    while choice := choose(seats, waiting):
        seat, case = choice
        seat.running.add(case)
        seat.places.add(waiting.pop(case))
    return [seat.running for seat in seats]


def test_a_worker_gets_its_own_case_and_then_its_own_repository():
    seats = [Seat(2, 2, {("x", "1")}), Seat(2, 2, {("y", "1")})]
    waiting = {repo + head: (repo, head) for repo in "zyx" for head in "21"}
    assert hand_out(seats, waiting) == [{"x1", "x2"}, {"y1", "y2"}]


def test_new_repositories_are_kept_together():
    waiting = {repo + head: (repo, head) for repo in "xy" for head in "12"}
    assert hand_out([Seat(2, 2, set()), Seat(2, 2, set())], waiting) == [{"x1", "x2"}, {"y1", "y2"}]


@given(
    st.lists(st.tuples(st.integers(1, 3), st.integers(0, 3), st.sets(PLACES)), max_size=4),
    st.lists(PLACES),
)
def test_no_worker_is_overfilled_and_no_core_idles_while_a_case_queues(workers, places):
    seats = [Seat(jobs, jobs + calls, held) for jobs, calls, held in workers]
    waiting = {str(number): place for number, place in enumerate(places)}
    given_out = [case for cases in hand_out(seats, waiting) for case in cases]
    assert len(set(given_out)) == len(given_out) == min(len(places), sum(s.width for s in seats))
    assert all(len(seat.running) <= seat.width for seat in seats)
    if any(len(seat.running) > seat.jobs for seat in seats):
        assert all(len(seat.running) >= seat.jobs for seat in seats)
