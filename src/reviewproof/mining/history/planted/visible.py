"""Run the tests that a reviewer can see, nearest to the change first, for as long as is allowed."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from reviewproof.engine.related_tests import related_tests
from reviewproof.environments.base import Suite
from reviewproof.environments.junit import Reported
from reviewproof.environments.runner import Runner
from reviewproof.environments.steering import is_test_file
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped
from reviewproof.mining.history.miner import Miner, by_file
from reviewproof.mining.history.syntax import language_of

_GUESSED_SECONDS = 2  # for a file that has not run yet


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


def run_in_time(
    miner: Miner,
    runner: Runner,
    first: Sequence[str],
    others: Sequence[str],
    placed: Mapping[str, bytes | None],
) -> tuple[list[Reported], list[str]]:
    """Run the `first` files, and the others that fit in `suite_seconds` on an idle machine.

    Returns the tests that passed, and the files that were run.
    """
    left, waiting = miner.options.suite_seconds, list(others)
    passed: list[Reported] = []
    done: list[str] = []
    left_by_first = left - sum(miner.seconds.get(file, left) for file in first)
    chosen = [*first, *_fitting(waiting, miner.seconds, left_by_first)]
    while chosen:
        waiting = [file for file in waiting if file not in chosen]
        slowdown, limit = miner.slowdown, miner.context.test_limits.seconds + left
        ran = runner.run_own(Suite(chosen, placed=placed, seconds=limit * slowdown))
        if ran.problem and first and not done:
            raise Dropped("tests run", "its tests do not pass here", ran.problem)
        tests, files = ran.by_id, by_file([*ran.by_id], chosen)
        own = {file: sum(tests[t].seconds for t in files.get(file, ())) for file in chosen}
        loading = max(0, ran.finished.seconds - sum(own.values())) / len(chosen)
        miner.seconds |= {file: (own[file] + loading) / slowdown for file in chosen}
        passed += [test for test in tests.values() if test.status == "passed"]
        done += [] if ran.problem else chosen
        left -= ran.finished.seconds / slowdown
        chosen = _fitting(waiting, miner.seconds, left)
    return passed, done


def _fitting(files: Sequence[str], seconds: Mapping[str, float], left: float) -> list[str]:
    """The first files that should fit."""
    chosen = []
    for file in files:
        if (cost := seconds.get(file, _GUESSED_SECONDS)) <= left:
            chosen.append(file)
            left -= cost
    return chosen
