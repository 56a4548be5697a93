"""What a person does while curating. Every action is on disk when it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Literal

from reviewproof.authoring.audit import DEFAULT_REPEATS, audit_oracle, save_audit
from reviewproof.authoring.check import check_oracle
from reviewproof.authoring.languages import as_saved
from reviewproof.curate.case_files import CaseFiles, State
from reviewproof.curate.diffs import Diff, diffs_of, lacking_final
from reviewproof.curate.rows import Details, Row, details_of, rows_of
from reviewproof.curate.runs import Runs
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader
from reviewproof.records import Name, Record, digest
from reviewproof.store.authoring import OracleCheck, UnsavedText
from reviewproof.store.benchmark import MAX_ORACLE_BYTES
from reviewproof.util.errors import InputError, ReviewproofError, SetupError, Stopped
from reviewproof.util.files import locked

Outcome = Literal["verified", "not verified", "cancelled", "accepted", "accepted unrun"]


class Conflict(ReviewproofError):
    """The row is no longer as the page showed it."""


class Call(Record):
    """An action on one row. With `test` or `state`, it is done only if the row still has them."""

    action: Literal[
        "show",
        "stored_diffs",
        "diffs",
        "testable",
        "untestable",
        "keep",
        "draft",
        "discard",
        "reject",
        "undecide",
        "accept_again",
        "verify",
        "save",
        "accept",
        "cancel",
    ]
    case: Name
    name: Name
    test: str | None = None
    state: State | None = None
    code: str = ""
    typed: UnsavedText | None = None
    replaces: UnsavedText | None = None


class Actions:
    """Each action of a Call is the method of that name."""

    def __init__(self, context: Context, case_ids: list[str]) -> None:
        self.runs = Runs()
        self._context = context
        self._bench = context.bench
        self._case_ids = case_ids
        self._open_case = lru_cache(maxsize=8)(context.open_case)

    def rows(self) -> list[Row]:
        return [row for case in self._case_ids for row in rows_of(CaseFiles(self._bench, case))]

    def perform(self, call: Call) -> object:
        """Raises InputError for what can't be done, and StepError if a test could not be run."""
        if call.case not in self._case_ids:
            raise InputError(f"there is no case {call.case!r}")
        return getattr(self, call.action)(call)

    @contextmanager
    def _files(self, call: Call) -> Iterator[CaseFiles]:
        """Lock the case's files, so that no other tab changes them until the block ends."""
        with locked(self._bench.path / ".locks" / digest(["curate", call.case])):
            files = CaseFiles(self._bench, call.case)
            test, state = files.check(call.name).oracle.digest, files.state(call.name)
            if call.test not in (None, test) or call.state not in (None, state):
                raise Conflict(
                    "Conflict: this row was changed in another tab or on disk, so nothing was "
                    "done. The newer version is now shown."
                )
            yield files

    def show(self, call: Call) -> Details:
        running = self.runs.seconds(call.case, call.name)
        with self._files(call) as files:
            return details_of(files, call.name, running)

    def stored_diffs(self, call: Call, why: str = "Looking for the clone...") -> list[Diff]:
        """Return the diffs that need no clone, since cloning can take minutes."""
        files = CaseFiles(self._bench, call.case)
        oracle = files.check(call.name).oracle
        return diffs_of(files.case, files.comment(call.name), oracle, None, why)

    def diffs(self, call: Call) -> list[Diff]:
        try:
            case, checkout = self._open_case(call.case)
        except SetupError as error:
            return self.stored_diffs(call, f"Not known without the clone: {error}")
        files = CaseFiles(self._bench, call.case)
        return diffs_of(case, files.comment(call.name), files.check(call.name).oracle, checkout)

    def testable(self, call: Call, label: bool = True) -> None:
        with self._files(call) as files:
            files.notes.add_labels({files.comment(call.name).id: label})

    def untestable(self, call: Call) -> None:
        self.testable(call, False)

    def keep(self, call: Call) -> None:
        """Store typed text. The text that it came from goes, unless another tab has changed it."""
        with self._files(call) as files:
            texts = [text for text in files.unsaved(call.name) if text != call.replaces]
            if typed := call.typed:
                texts = [text for text in texts if text.id != typed.id]
                if as_saved(typed.code) != as_saved(files.check(call.name).oracle.code):
                    texts.append(typed)
            files.notes.save_unsaved(call.name, texts)

    def draft(self, call: Call) -> Details:
        """Store an edit as a draft. `save` makes it the oracle if it is verified."""
        if len(call.code.encode(errors="replace")) >= MAX_ORACLE_BYTES:
            raise InputError(f"A test may have up to {MAX_ORACLE_BYTES // 2**20} MB.")
        if not call.code.strip():
            raise InputError("The test is empty. To leave this row out, reject it.")
        code = as_saved(call.code)
        with self._files(call) as files:
            shown, stored = files.check(call.name).oracle, files.stored_test(call.name)
            others = [text for text in files.unsaved(call.name) if as_saved(text.code) != code]
            if stored and code == as_saved(stored.code):
                files.notes.save_check(OracleCheck(oracle=stored, saved=True))
            elif code != as_saved(shown.code):
                edited = {"code": code, "author": "person", "decision": None}
                files.notes.save_check(OracleCheck(oracle=shown.model_copy(update=edited)))
            files.notes.save_unsaved(call.name, others)
            return details_of(files, call.name, None)

    def discard(self, call: Call) -> None:
        with self._files(call) as files:
            stored = files.stored_test(call.name)
            if stored is None or files.check(call.name).saved:
                raise InputError("There is no edit of a stored test to discard.")
            files.notes.save_check(OracleCheck(oracle=stored, saved=True))

    def reject(self, call: Call) -> None:
        """Reject the row. With no test, an empty oracle is stored, so `build` writes none."""
        with self._files(call) as files:
            empty = files.check(call.name).oracle.model_copy(update={"code": ""})
            oracle = files.oracles.get(call.name, empty)
            self._bench.save_oracle(call.case, oracle.model_copy(update={"decision": "rejected"}))

    def undecide(self, call: Call, decision: Literal["accepted"] | None = None) -> None:
        with self._files(call) as files:
            if oracle := files.stored_test(call.name):
                self._bench.save_oracle(call.case, oracle.model_copy(update={"decision": decision}))
            elif call.name in files.oracles:
                self._bench.remove_oracle(call.case, call.name)

    def accept_again(self, call: Call) -> None:
        """Accept the stored test without running it, to undo a later decision."""
        self.undecide(call, "accepted")

    def cancel(self, call: Call) -> None:
        self.runs.cancel(call.case, call.name)

    def accept(self, call: Call) -> Outcome:
        """Verify the test and accept it. If it can't run here, `run` verifies it later."""
        try:
            return self.verify(call)
        except SetupError:
            with self._files(call) as files:
                check = files.check(call.name)
                if check.problem or not check.saved:
                    raise
                accepted = check.oracle.model_copy(update={"decision": "accepted"})
                self._bench.save_oracle(call.case, accepted)
            return "accepted unrun"

    def save(self, call: Call) -> Outcome:
        return self.verify(call)

    def verify(self, call: Call) -> Outcome:
        """Run the test that is shown. Meanwhile the row is not locked, and may change."""
        with self._files(call) as files:
            known = files.check(call.name)
        if not known.oracle.code.strip():
            raise InputError("There is no test yet. Press e to write one.")
        with self.runs.running(call.case, call.name) as cancelled:
            try:
                check, grader = self._run(files, known)
                with self._files(call.model_copy(update={"test": known.oracle.digest})) as files:
                    return self._store(call, files, check, grader)
            except Stopped:
                if not cancelled.is_set():
                    raise
                return "cancelled"

    def _run(self, files: CaseFiles, known: OracleCheck) -> tuple[OracleCheck, Grader]:
        try:
            case, checkout = self._open_case(files.case.id)
            _ = self._context.sandbox
        except SetupError as error:
            raise SetupError(f"The test can't be run here: {error}") from error
        if not known.oracle.reference_patch and (lacking := lacking_final(case, checkout)):
            raise SetupError(f"The test has no reference fix to run on. {lacking}")
        check, grader = check_oracle(Grader(self._context, case, checkout, []), known.oracle)
        audit, earlier = check.audit, files.stored_audit(known.oracle.id)
        if earlier and "flaky" in earlier.flags:
            if known.saved:
                audit = earlier
            elif audit:  # a repair must stand as many runs as found the fault
                audit = audit_oracle(grader, known.oracle, earlier.repeats or DEFAULT_REPEATS)
        kept = {"audit": audit, "saved": known.saved, "remarks": known.remarks}
        return check.model_copy(update=kept), grader

    def _store(self, call: Call, files: CaseFiles, check: OracleCheck, grader: Grader) -> Outcome:
        """Save an edited test. That takes back an acceptance, but not a rejection."""
        accepts = call.action == "accept"
        if not check.problem and (accepts or (call.action == "save" and not check.saved)):
            rejected = "rejected" if files.state(call.name) == "rejected" else None
            oracle = check.oracle.model_copy(
                update={"decision": "accepted" if accepts else rejected}
            )
            self._bench.save_oracle(call.case, oracle)
            check = check.model_copy(update={"oracle": oracle, "saved": True})
        files.notes.save_check(check)
        if check.saved and check.audit:
            save_audit(grader, [check.audit])
        return "not verified" if check.problem else "accepted" if accepts else "verified"
