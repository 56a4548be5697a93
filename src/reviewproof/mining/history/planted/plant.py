"""Turn one merged change into cases with a planted bug, and perhaps a clean twin.

All of the change's edits to its tests are hidden, whichever fault is planted, so that no gap
points at the fault. Only a test file that no longer passes in its old form is shown as it is now.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from reviewproof.environments.base import Suite
from reviewproof.environments.junit import Reported
from reviewproof.git import Clone
from reviewproof.git.bundle import Bundle, BundledClone
from reviewproof.git.rewrite import rewritten
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped, Postponed
from reviewproof.mining.history.edited_tests import edited_tests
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
from reviewproof.mining.history.places import suggestion
from reviewproof.mining.history.planted import candidates as choosing
from reviewproof.mining.history.planted.candidates import Candidate
from reviewproof.mining.history.planted.proposals import proposed_faults
from reviewproof.mining.history.planted.visible import (
    Passing,
    other_test_files,
    run_files,
    run_in_time,
)
from reviewproof.mining.history.syntax import language_of
from reviewproof.records import Bug, Case, Oracle, Twin
from reviewproof.records.mining import MinedChange
from reviewproof.util.files import remove_tree

MOST_LINES = 1500
MOST_FILES = 60
_FEW_STATEMENTS = 3  # about half give no case, and each change costs a run of the visible tests
_MOST_MISSES = 5  # faults of one change that are run and not kept, and one more for each that is
# Where a visible test reaches a fault of these kinds, it nearly always fails.
_BLUNT = {"inverted condition", "swapped arguments", "wrong variable", "wrong result"}
_BROKEN = re.compile(r"\b(Name|UnboundLocal|Import|ModuleNotFound|Syntax|Reference)Error\b")
_UNDOES = re.compile(
    r"(?i)\b(revert|re-?apply|re-?land|backport|cherry.?pick)|^merge (branch|\S+ into)\b"
)
# What would let a reader look the real change up.
_REFERENCES = re.compile(
    r" ?\((#|!|GH-)\d+\)|(#|\bGH-)\d+|https?://\S+|\b(?=\w*\d)[0-9a-f]{7,40}\b"
)

Files = Mapping[str, bytes | None]


def plant(miner: Miner, change: MergedChange, fates: Counter[str]) -> MinedChange:
    """Raises Dropped if the change gives no case. `fates` counts the faults that were not kept."""
    if not change.code:
        raise Dropped("with tests", "no code in a language that we read")
    if not change.test_files:
        raise Dropped("with tests", "no test file changed")
    if len(change.paths) > MOST_FILES or change.size > MOST_LINES:
        raise Dropped("with tests", "too large")
    if _UNDOES.search(change.title):
        raise Dropped("with tests", "its code may stand elsewhere in the history")
    miner.postpone_if_slow(change)
    if miner.postpones and change.rewrites_tests:  # the old ones may fail, so none could be hidden
        raise Postponed
    written = choosing.fair_candidates(change, choosing.written_faults(change), fates)
    if miner.postpones and len({candidate.probe for candidate in written}) <= _FEW_STATEMENTS:
        raise Postponed
    proposed = choosing.fair_candidates(change, proposed_faults(miner, change), fates)
    seed = f"{miner.options.seed} {change.merged.commit}"
    if not (candidates := [*proposed, *choosing.spread(written, seed)]):
        raise Dropped("with a fault", "no place for a fair fault")
    planter = _Planter(miner, change, candidates, fates)
    return planter.plant(with_twin=random.Random(f"twin {seed}").random() < miner.options.twins)


class _Planter:
    def __init__(
        self,
        miner: Miner,
        change: MergedChange,
        candidates: Sequence[Candidate],
        fates: Counter[str],
    ) -> None:
        self._miner, self._change, self._candidates, self._fates = miner, change, candidates, fates
        self._probed, self._probes = choosing.with_probes(candidates)
        suffix = language_of(change.test_files[0])
        self._files = [file for file in change.test_files if language_of(file) == suffix]
        self._edited = edited_tests(change, self._files)
        suite = Suite(self._files, placed=self._probed, tests=self._edited)
        self._runner, self._new = miner.runner(change, "planted", suite)
        miner.note_time(change, self._new)
        self._seconds = 3 * self._new.finished.seconds + 5 * miner.slowdown  # a fault may hang
        self._hidden = {path: change.before(path) for path in change.of_tests}

    @property
    def _shown_files(self) -> list[str]:
        return [file for file in self._files if self._hidden.get(file, True)]

    @cached_property
    def _near(self) -> Passing:
        """The change's own test files as a reviewer sees them, run with no fault.

        A file whose old form fails on the change is taken out of the hidden ones.
        """
        miner = self._miner
        seconds = 2 * miner.slow_seconds if miner.postpones else miner.context.test_limits.seconds
        failing = {name for name, test in self._new.by_id.items() if test.status != "passed"}
        for _ in range(2):
            if not (files := self._shown_files):
                return Passing()
            ran = run_files(miner, self._runner, files, self._hidden | self._probed, seconds)
            if ran.finished.stopped:
                miner.postpone_if_slow(self._change)
                raise Dropped("tests run", "its tests take too long", ran.problem or "")
            broken = {*with_status(ran, "failed"), *with_status(ran, "errored")} - failing
            edited = sorted(test for test in broken if self._may_be_edited(test))
            if not (outdated := files if ran.problem else by_file(edited, files)):
                return Passing.of(ran, files)
            self._hidden = {p: old for p, old in self._hidden.items() if p not in outdated}
            if not any(file in self._hidden for file in self._files):
                break
        raise Dropped("tests run", "its new tests can't be hidden: the old ones fail without them")

    def _may_be_edited(self, test: str) -> bool:
        """A file that did not load is reported under an id with no `::`."""
        return self._edited is None or "::" not in test or test.partition("[")[0] in self._edited

    @cached_property
    def _other_files(self) -> list[str]:
        paths = sorted({candidate.path for candidate in self._candidates})
        return other_test_files(self._change, paths, self._files)

    @cached_property
    def _far(self) -> Passing:
        """As many of the other test files as there is time for, run with no fault."""
        placed = self._hidden | self._probed
        return run_in_time(self._miner, self._runner, self._other_files, placed)

    def plant(self, *, with_twin: bool) -> MinedChange:
        """Plant faults in different statements, until there are enough or the tries run out."""
        kept: dict[str, Candidate] = {}
        failure = Dropped("fault caught", "no fault that only the hidden tests catch")
        misses = 0
        for candidate in self._worth_trying(kept.values()):
            try:
                kept[self._keep(candidate, self._catching(candidate))] = candidate
            except Dropped as dropped:
                if dropped.stage == "tests run":
                    raise
                self._fates[dropped.reason] += 1
                failure = dropped if dropped.stage == "verified" else failure
                misses += 1
            if len(kept) == self._miner.options.variants or misses >= _MOST_MISSES + len(kept):
                break
        if not kept:
            raise failure
        twin = self._keep_twin(kept.values()) if with_twin else None
        total = len(self._shown_files) + len(self._other_files)
        run = len(self._near.files) + len(self._far.files)
        detail = f"{run} of the {total} visible test files were run"
        return MinedChange(cases=tuple(kept), twin=twin, detail=detail)

    def _worth_trying(self, kept: Iterable[Candidate]) -> Iterator[Candidate]:
        """Those that visible tests are likely to catch come last."""
        exposed = []
        for candidate in self._candidates:
            if not self._reaching(candidate, self._new.tests):
                self._fates["no test reaches it"] += 1
            elif self._reaching(candidate, self._near.tests):
                exposed.append(candidate)
            elif self._is_open(candidate, kept):
                yield candidate
        exposed.sort(key=lambda candidate: candidate.fault.kind in _BLUNT)
        yield from (candidate for candidate in exposed if self._is_open(candidate, kept))

    def _is_open(self, candidate: Candidate, kept: Iterable[Candidate]) -> bool:
        """Whether its statement has no fault yet, and no tool or search would show it."""
        if any(candidate.probe == other.probe for other in kept):
            return False
        if choosing.is_reported_by_a_tool(candidate):
            self._fates["a linter reports it"] += 1
        elif choosing.can_be_looked_up(candidate, self._change, self._miner.branch.tip):
            self._fates["the original line can be seen"] += 1
        else:
            return True
        return False

    def _catching(self, candidate: Candidate) -> list[str]:
        """The hidden tests that catch the fault. Raises Dropped unless only such tests do."""
        self._check_passes(self._near, candidate)  # first, as most faults end here
        faulty = {candidate.path: candidate.faulty}
        reaching = [test.id for test in self._reaching(candidate, [*self._new.by_id.values()])]
        ran = run_chosen(self._runner, reaching, self._files, faulty, self._seconds)
        failed = [test for test in ran.by_id.values() if test.status == "failed"]
        is_crude = any(_BROKEN.search(test.message) for test in failed)
        if ran.problem or is_crude or with_status(ran, "errored"):
            raise Dropped("fault caught", "it hangs, or breaks the code outright")
        if not failed:
            raise Dropped("fault caught", "no test catches it")
        if not self._own_tests:
            raise Dropped("tests run", "its tests pass without it")
        self._check_passes(self._far, candidate)
        return [test.id for test in failed][:MOST_TESTS]

    def _reaching(self, candidate: Candidate, tests: Sequence[Reported]) -> list[Reported]:
        """Where probes can't tell, as when the tests start the program anew, any test may."""
        can_tell = candidate.probe in self._probes and any(t.reached for t in self._new.tests)
        passing = (test for test in tests if test.status == "passed")
        return [test for test in passing if not can_tell or candidate.probe in test.reached]

    def _check_passes(self, visible: Passing, candidate: Candidate) -> None:
        """Raises Dropped if the fault breaks one of these tests."""
        if not (reaching := self._reaching(candidate, visible.tests)):
            return
        seconds = self._seconds + 5 * sum(test.seconds for test in reaching) + len(visible.files)
        placed, ids = {**self._hidden, candidate.path: candidate.faulty}, [t.id for t in reaching]
        ran = run_chosen(self._runner, ids, visible.files, placed, seconds, until_failure=True)
        if {*with_status(ran, "passed")} != {*ids}:
            raise Dropped("fault caught", "a visible test catches it")

    @cached_property
    def _own_tests(self) -> list[str]:
        """Those that fail without the change. Where many could, only those that meet a probe."""
        passing = with_status(self._new, "passed")
        if self._edited is None:
            passing = [test for test in passing if self._new.by_id[test].reached] or passing
        return needing_the_change(self._runner, passing, self._files, self._change.revert)

    def _keep(self, candidate: Candidate, catching: Sequence[str]) -> str:
        miner = self._miner
        case, clone = self._commit({candidate.path: candidate.faulty})
        if not miner.context.bench.has_case(case.id):
            try:
                checkout = miner.context.checkout(case, clone)
                reference = checkout.patch_for({candidate.path: candidate.original})
                oracle = self._oracle(candidate, catching, reference)
                miner.verify(case, clone, oracle)
            except Dropped:
                remove_tree(miner.context.bench.case_folder(case.id))
                raise
            miner.save(case, clone, oracle)
        return case.id

    def _keep_twin(self, planted: Iterable[Candidate]) -> str:
        case, clone = self._commit({})
        twin = Twin(places=tuple(candidate.places[1] for candidate in planted))
        self._miner.save(case.model_copy(update={"twin": twin}), clone, None)
        return case.id

    def _commit(self, faulty: Files) -> tuple[Case, Clone]:
        """A case for the change with its tests hidden, and a clone that holds its new head."""
        miner, merged = self._miner, self._change.merged
        message = re.sub(r"(?m) +$", "", _REFERENCES.sub("", self._change.message)).strip()
        head, bundle = rewritten(miner.clone, merged, {**self._hidden, **faulty}, message)
        case, context = miner.case("planted", merged, head, message), miner.context
        context.bench.save_bundle(case.id, bundle)
        stored = Bundle.read(context.bench.bundle_path(case.id))
        return case, BundledClone(miner.clone, stored, context.cache / "clones")

    def _oracle(self, candidate: Candidate, catching: Sequence[str], reference: str) -> Oracle:
        change, fault = self._change, candidate.fault
        tests = by_file([*dict.fromkeys([*catching, *self._own_tests])], self._files)
        main = next(iter(tests))
        code = b"\n".join(change.after(file) or b"" for file in tests)
        support = {
            path: change.after(path)
            for path in self._hidden
            if path in tests or path not in self._files or PurePosixPath(path).stem.encode() in code
            if path != main
        }
        place, original = candidate.places
        text = fault.text + suggestion(candidate.original, original)
        bug = Bug(**dict(place), text=text, kind=fault.kind)
        more = {"bug": bug, "support": as_texts(support), "reference_patch": reference}
        return oracle_of("planted", "planted", main, change.after(main) or b"", tests, **more)
