"""Find the change that brought a bug in, by running the fix's tests on older code."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

from reviewproof.environments.base import Ran

# bug: a test fails as it did just before the fix. other: it fails in another way, or can't run.
State = Literal["bug", "passes", "other"]

_STRIDES = (16, 128, 1024)
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|/tmp/\S+|(?<=\.go:)\d+|\bpytest-\d+")


def reasons(ran: Ran) -> dict[str, str]:
    """How each test failed, without what differs from run to run."""
    failed = (test for test in ran.by_id.values() if test.status == "failed")
    return {test.id: _INCIDENTAL.sub("", test.message) for test in failed}


def failing_alike(ran: Ran, known: Mapping[str, str]) -> list[str]:
    return [name for name, reason in reasons(ran).items() if known.get(name) == reason]


def first_with_bug(
    state: Callable[[int], State], last: int, oldest: int, suspects: Sequence[int]
) -> int | None:
    """A step of the history that has the bug while the one before does not.

    Steps are counted from the root, and `last` has the bug. None means that `oldest` has it too.
    The suspects are tried first. All other steps tried are round numbers, so that searches for
    different bugs share compiled code.
    """
    without = None
    for step in _steps_back(last, oldest, suspects):
        if step < last:
            if state(step) != "bug":
                without = step
                break
            last = step
    if without is None:
        return None
    if without + 1 in suspects and state(without + 1) == "bug":
        return without + 1
    while last - without > 1:
        middle = _roundest(without + 1, last - 1)
        without, last = (without, middle) if state(middle) == "bug" else (middle, last)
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
