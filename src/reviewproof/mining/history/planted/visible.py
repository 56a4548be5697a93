"""Run the tests that a reviewer can see, nearest to the change first, for as long as is allowed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

from reviewproof.engine.related_tests import related_tests
from reviewproof.environments.base import Ran, Suite
from reviewproof.environments.junit import Reported
from reviewproof.environments.runner import Runner
from reviewproof.environments.steering import is_test_file
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.miner import Miner, begun_last, by_file
from reviewproof.mining.history.syntax import language_of

_MOST_STOPS = 3
_LEAST_GUESS = 0.5  # so that few files of unknown length run together
_GUESSED_SECONDS = 2  # the most that is assumed of a file that has not run


@dataclass(frozen=True)
class Passing:
    """The tests that passed, with the probes that each reached, and the files that hold them."""

    tests: tuple[Reported, ...] = ()
    files: tuple[str, ...] = ()

    @staticmethod
    def of(ran: Ran, files: Sequence[str]) -> "Passing":
        passed = {name: test for name, test in ran.by_id.items() if test.status == "passed"}
        return Passing(tuple(passed.values()), tuple(by_file([*passed], files)))


def other_test_files(change: MergedChange, paths: Sequence[str], done: Sequence[str]) -> list[str]:
    """The test files in the language of `done`, apart from those. The related ones come first."""
    language = language_of(done[0]) or ""
    family = {language} if language in ("python", "go") else {"javascript", "typescript"}
    files = [f for f in change.clone.files(change.merged.commit) if is_test_file(f)]

    def closeness(file: str) -> int:
        pairs = (zip(file.split("/"), p.split("/"), strict=False) for p in (*paths, *done))
        return max(len([*takewhile(lambda pair: pair[0] == pair[1], parts)]) for parts in pairs)

    ranked = [*related_tests(change.checkout, paths, language), *sorted(files, key=closeness)[::-1]]
    wanted = {file for file in files if language_of(file) in family} - {*done}
    return [file for file in dict.fromkeys(ranked) if file in wanted]


def run_files(
    miner: Miner,
    runner: Runner,
    files: Sequence[str],
    placed: Mapping[str, bytes | None],
    seconds: float,
) -> Ran:
    """Run the files whole, and note what each would take on an idle machine."""
    slowdown = miner.slowdown
    ran = runner.run_own(Suite(files, placed=placed, seconds=seconds * slowdown))
    if ran.finished.stopped:
        miner.seconds |= dict.fromkeys(begun_last(ran, files), seconds)
        return ran
    tests, held = ran.by_id, by_file([*ran.by_id], files)
    own = {file: sum(tests[test].seconds for test in held.get(file, ())) for file in files}
    loading = max(0, ran.finished.seconds - sum(own.values())) / len(files)
    miner.seconds |= {file: (own[file] + loading) / slowdown for file in files}
    return ran


def run_in_time(
    miner: Miner, runner: Runner, files: Sequence[str], placed: Mapping[str, bytes | None]
) -> Passing:
    """Run the first of the files, as many as fit in `suite_seconds` on an idle machine."""
    left, waiting, done = miner.options.suite_seconds, list(files), Passing()
    stops = 0
    while chosen := _fitting(waiting, miner.seconds, left):
        ran = run_files(miner, runner, chosen, placed, 2 * miner.slow_seconds)
        more = Passing.of(ran, chosen)
        done = Passing(done.tests + more.tests, done.files + more.files)
        if ran.finished.stopped and (stops := stops + 1) < _MOST_STOPS:
            continue  # without the file that was slow, which no longer fits
        left -= sum(miner.seconds.get(file, 0) for file in chosen)
        waiting = [file for file in waiting if file not in chosen]
        if left < _GUESSED_SECONDS:  # not worth another start
            break
    return done


def _fitting(files: Sequence[str], seconds: Mapping[str, float], left: float) -> list[str]:
    """The first files that should fit."""
    usual = median([*seconds.values(), _GUESSED_SECONDS])
    chosen, guess = [], min(max(usual, _LEAST_GUESS), _GUESSED_SECONDS)
    for file in files:
        if (cost := seconds.get(file, guess)) <= left:
            chosen.append(file)
            left -= cost
    return chosen
