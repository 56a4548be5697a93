"""Find the change that brought a bug in, by running the fix's tests on older code."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Literal

from reviewproof.environments.base import Ran
from reviewproof.mining.history.drops import Dropped

# bug: a test fails as it did just before the fix. other: it fails in another way, or can't run.
State = Literal["bug", "passes", "other"]

_STRIDES = (16, 128, 1024)
_MOST_BLIND_STEPS = 2
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|/tmp/\S+|(?<=\.go:)\d+|\bpytest-\d+")


def reasons(ran: Ran) -> dict[str, str]:
    """How each test failed, without what differs from run to run."""
    failed = (test for test in ran.by_id.values() if test.status == "failed")
    return {test.id: _INCIDENTAL.sub("", test.message) for test in failed}


def failing_alike(ran: Ran, known: Mapping[str, str]) -> list[str]:
    return [name for name, reason in reasons(ran).items() if known.get(name) == reason]


def first_with_bug(
    state: Callable[[int], State], last: int, oldest: int, suspects: Sequence[int]
) -> int:
    """A step of the history that has the bug while the one before does not.

    Steps are counted from the root, and `last` has the bug. The suspects are tried first. All other
    steps tried are round numbers, so that searches for different bugs share compiled code.

    Only a suspect can have written the faulty lines. Any other step must have broken a test that
    passed, so the search soon ends, by raising Dropped, if it sees no pass.
    """
    without = None
    for step in _steps_back(last, oldest, suspects):
        if step < last:
            if state(step) != "bug":
                without = step
                break
            last = step
    if without is None:
        raise Dropped("traced", "the bug is older than the search goes")
    has_passed = state(without) == "passes"
    if without + 1 in suspects and state(without + 1) == "bug":
        return without + 1
    for tried in count():
        if last - without == 1:
            break
        if tried >= _MOST_BLIND_STEPS and not has_passed:
            raise Dropped("traced", "older code fails the test in another way")
        middle = _roundest(without + 1, last - 1)
        found = state(middle)
        has_passed |= found == "passes"
        without, last = (without, middle) if found == "bug" else (middle, last)
    return last


def _steps_back(last: int, oldest: int, suspects: Sequence[int]) -> Iterator[int]:
    recent = sorted((step - 1 for step in suspects if step > oldest), reverse=True)
    yield from recent
    start = min([last, *recent]) - 1
    yield from (max(oldest, start - start % stride) for stride in _STRIDES)
    yield oldest


def _roundest(low: int, high: int) -> int:
    """The number between the two, both included, with the most trailing zero bits."""
    bits = ((low - 1) ^ high).bit_length() - 1
    return high >> bits << bits
