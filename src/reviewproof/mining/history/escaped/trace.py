"""Turn one fix into an oracle on the change that brought its bug in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import cache
from pathlib import PurePosixPath

from reviewproof.environments.base import Ran, Suite
from reviewproof.git.merged import Merged, renamed
from reviewproof.git.rewrite import merge_file
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped, Postponed
from reviewproof.mining.history.edited_tests import edited_tests
from reviewproof.mining.history.escaped import fixes
from reviewproof.mining.history.escaped.extract import new_tests
from reviewproof.mining.history.escaped.origin import State, failing_alike, first_with_bug, reasons
from reviewproof.mining.history.miner import (
    MOST_TESTS,
    Miner,
    as_texts,
    by_file,
    needing_the_change,
    oracle_of,
    run_chosen,
    with_status,
)
from reviewproof.mining.history.places import differing, largest_edit, suggestion
from reviewproof.mining.history.syntax import language_of
from reviewproof.records import Bug
from reviewproof.records.mining import MinedChange

MOST_LINES = 3000  # of code, in the change that is to be reviewed
HORIZON = timedelta(days=4 * 365)
_MOST_SUSPECTS = 4
_RECENT = timedelta(days=60)


def trace(miner: Miner, fix: MergedChange, fates: Counter[str]) -> MinedChange:
    """Raises Dropped if the fix gives no oracle."""
    fixes.check_is_a_fix(fix)
    miner.postpone_if_slow(fix)
    likely = _recent_suspects(miner, fix) if miner.postpones else None
    if likely == []:
        raise Postponed
    return _Tracer(miner, fix).trace(likely)


def _recent_suspects(miner: Miner, fix: MergedChange) -> list[Merged]:
    """Changes with tests that wrote half the fixed lines shortly before. They are cheap to try."""
    since, found = fix.merged.date - _RECENT, []
    blamed = fixes.blamed(fix, fix.merged.base, since)
    for step in miner.branch.line(fix.merged.base)[:0:-1]:
        if 2 * blamed[step.commit] >= max(1, blamed.total()) and step.date > since:
            with miner.open(step) as change:
                found += [step] if change.test_files and not miner.is_slow(change) else []
    return found


def _test_files(fix: MergedChange) -> dict[str, bytes]:
    """The fix's tests, by the path at which they run. Python's are lifted out of their file."""
    files = {}
    for path in fix.test_files:
        place, source = PurePosixPath(path), fix.after(path) or b""
        if place.suffix != ".py":
            files[path] = source
        elif code := new_tests(source, fix.added(path)):
            name = f"test_{place.stem.removeprefix('test_')}_{fix.merged.commit[:7]}.py"
            files[str(place.with_name(name))] = code
    language = language_of(next(iter(files), ""))
    return {path: code for path, code in files.items() if language_of(path) == language}


class _Tracer:
    def __init__(self, miner: Miner, fix: MergedChange) -> None:
        self._miner, self._fix = miner, fix
        if not (tests := _test_files(fix)):
            raise Dropped("a fix", "it adds no test")
        if fixes.asks_for_new_words(fix, self._new_test_lines()):
            raise Dropped("a fix", "its test asks for a name or message that only the fix has")
        data = (path for path in fix.of_tests if path not in fix.test_files)
        support = {p: new for p in data if fix.before(p) is None and (new := fix.after(p))}
        self._files, self._placed = list(tests), {**support, **tests}
        self._runner, ran = miner.runner(fix, "escaped", Suite(self._files, placed=self._placed))
        miner.note_time(fix, ran)
        compiling = 60 * miner.slowdown  # older code is met for the first time
        self._seconds = 10 * ran.finished.seconds + compiling
        passing, placed = with_status(ran, "passed"), {**self._placed, **fix.revert}
        self._known = reasons(run_chosen(self._runner, passing, self._files, placed, self._seconds))
        if not self._known:
            raise Dropped("tests run", "no new test fails without the fix")
        self._run_at = cache(self._run)

    def _new_test_lines(self) -> bytes:
        hunks = (hunk for path in self._fix.test_files for hunk in self._fix.hunks.get(path, ()))
        return "\n".join(row for hunk in hunks for row in hunk.lines if row[0] == "+").encode()

    def _run(self, commit: str) -> Ran:
        """The tests on an older commit's code, in the fix's environment."""
        fix = self._fix
        folders = {PurePosixPath(path).parts[0] for path in (*fix.code, *fix.test_files)}
        paths = [] if any(map(language_of, folders)) else sorted(folders)
        patch = fix.clone.patch(fix.merged.commit, commit, paths)
        files = [*by_file([*self._known], self._files)]
        return self._runner.run_own(
            Suite(files, patch, self._placed, {*self._known}, seconds=self._seconds)
        )

    def _state(self, commit: str) -> State:
        ran = self._run_at(commit)
        if failing_alike(ran, self._known):
            return "bug"
        return "passes" if with_status(ran, "passed") else "other"

    def _first_with_bug(self, last: str) -> Merged:
        line, since = self._miner.branch.line(last), self._fix.merged.date - HORIZON
        blamed = fixes.blamed(self._fix, last, since)
        suspects = [n for n, step in enumerate(line) if step.commit in blamed][-_MOST_SUSPECTS:]
        oldest = next((n for n, step in enumerate(line) if step.date >= since), len(line) - 1)
        return line[
            first_with_bug(lambda n: self._state(line[n].commit), len(line) - 1, oldest, suspects)
        ]

    def _brought_it_in(self, step: Merged) -> bool:
        return self._state(step.base) != "bug" and self._state(step.commit) == "bug"

    def trace(self, likely: list[Merged] | None) -> MinedChange:
        """Given `likely` changes, it raises Postponed rather than search beyond them."""
        if likely is None:
            found: Merged | None = self._first_with_bug(self._fix.merged.base)
        else:
            found = next(filter(self._brought_it_in, likely), None)
        if found is None:
            raise Postponed
        while found.commit in self._miner.branch.batches:
            if self._state(found.parents[1]) != "bug":
                raise Dropped("traced", "the bug came from joining two branches")
            found = self._first_with_bug(found.parents[1])
        with self._miner.open(found) as change:
            try:
                return self._confirm(change, self._run_at(found.base))
            except Dropped as dropped:
                dropped.detail = f"at {change.merged.commit[:10]}. {dropped.detail}".strip()
                raise

    def _confirm(self, change: MergedChange, on_base: Ran) -> MinedChange:
        """Check everything again at the change itself, in an environment of its own time."""
        miner = self._miner
        if change.size > MOST_LINES:
            raise Dropped("traced", "the change that brought the bug in is too large")
        is_regression = bool(with_status(on_base, "passed"))
        ports = list(self._ports(change))
        if not ports:
            raise Dropped("traced", "the fix does not port back")
        if not is_regression:
            self._check_is_new(change, ports[0])
        miner.postpone_if_slow(change)
        own_files = [f for f in change.test_files if language_of(f) == language_of(self._files[0])]
        if not own_files and is_regression:
            raise Dropped("traced", "the change has no tests, so reverting it would pass")
        files = [*dict.fromkeys([*self._files, *own_files])]
        edited = edited_tests(change, own_files)
        chosen = None if edited is None else {*edited, *self._known}
        suite = Suite(files, placed=self._placed, tests=chosen)
        runner, on_head = miner.runner(change, "escaped", suite, self._known)
        catching = failing_alike(on_head, self._known)
        reverted = {**self._placed, **change.revert}
        if catching:
            on_base = run_chosen(runner, catching, files, reverted)
            still = set(failing_alike(on_base, self._known))
            passed = with_status(on_base, "passed")
            catching = [t for t in catching if (t in passed if is_regression else t not in still)]
        if not catching:
            raise Dropped("traced", "in the change's own environment, the bug is not new")
        passing = [test for test in with_status(on_head, "passed") if test not in self._known]
        own = needing_the_change(runner, passing, files, reverted)
        for port in ports:
            ran = run_chosen(runner, [*catching, *own], files, {**self._placed, **port})
            passed = with_status(ran, "passed")
            if fixed := [test for test in catching if test in passed][:MOST_TESTS]:
                if is_regression and not any(test in passed for test in own):
                    raise Dropped("verified", "reverting the change passes")
                kind = "regression" if is_regression else "bug in new code"
                tests = by_file([*fixed, *(test for test in own if test in passed)], files)
                return self._keep(change, port, tests, kind, self._known[fixed[0]])
        raise Dropped("traced", "the test fails with the ported fix too")

    def _ports(self, change: MergedChange) -> Iterator[dict[str, bytes]]:
        """The fix on the change's files: with its conflicting parts left out, then forced in."""
        fix = self._fix
        seen: list[dict[str, bytes]] = [{}]
        is_moved = any(fix.before(path) and not change.after(path) for path in fix.code)
        moved = renamed(fix.clone, change.merged.commit, fix.merged.base) if is_moved else {}
        for winner in ("ours", "theirs"):
            port = {}
            for path in fix.code:
                place, before, after = moved.get(path, path), fix.before(path), fix.after(path)
                ours = change.after(place)
                if ours and before and after:
                    after = merge_file(fix.clone, ours, before, after, winner)
                if after and after != ours and (ours or not before):
                    port[place] = after
            if port not in seen:
                seen.append(port)
                yield port

    def _check_is_new(self, change: MergedChange, port: Mapping[str, bytes]) -> None:
        """The test can't pass on the base, so the faulty lines must be the change's own."""
        if fixes.may_be_a_feature(self._fix):
            raise Dropped("traced", "it may be a later feature")
        if fixes.uses_mocks(self._new_test_lines()):
            raise Dropped("traced", "its test uses mocks, so it may ask for one way of fixing")
        if not fixes.mends_new_lines(change, port):
            raise Dropped("traced", "the fix mends older code than the change's")

    def _keep(
        self,
        change: MergedChange,
        port: Mapping[str, bytes],
        tests: dict[str, tuple[str, ...]],
        kind: str,
        reason: str,
    ) -> MinedChange:
        miner, fix, merged = self._miner, self._fix, change.merged
        case = miner.case("escaped", merged, merged.commit, change.message)
        path = max(port, key=lambda path: (path in change.code, bool(change.after(path))))
        faulty = change.after(path) or b""
        place, mended = differing(path, faulty, port[path])
        suggested = suggestion(port[path], mended) if len(port) == 1 else ""
        place = place if suggested else largest_edit(path, faulty, port[path])
        text = f"This has a bug that was fixed later: {fix.title}\n\nA test fails with: {reason}"
        fixed_by = {"fix_commit": fix.merged.commit, "fix_message": fix.message}
        bug = Bug(**dict(place), text=text + suggested, kind=kind, **fixed_by)
        main = next(iter(tests))
        needed = {p: c for p, c in self._placed.items() if p in tests or p not in self._files}
        code = needed.pop(main, None) or change.after(main) or b""
        reference = change.checkout.patch_for(port)
        more = {"bug": bug, "support": as_texts(needed), "reference_patch": reference}
        oracle = oracle_of("escaped", f"fix-{fix.merged.commit[:7]}", main, code, tests, **more)
        miner.verify(case, miner.clone, oracle)
        miner.save(case, miner.clone, oracle)
        return MinedChange(cases=(case.id,), detail=f"{kind}, from {merged.commit[:10]}")
