"""A case's oracles, drafts, audits and labels, as they are on disk at one moment."""

from typing import Literal

from reviewproof.authoring.languages import as_saved, blank_oracle
from reviewproof.records import Comment, Oracle, OracleAudit
from reviewproof.store import Benchmark
from reviewproof.store.authoring import CaseNotes, OracleCheck, UnsavedText
from reviewproof.util.errors import InputError

State = Literal["undecided", "accepted", "rejected", "draft", "no test"]


class CaseFiles:
    """One case's tests and drafts. A `name` is an oracle's id, or else a comment's."""

    def __init__(self, bench: Benchmark, case_id: str) -> None:
        self.case = case = bench.case(case_id)
        self.notes = CaseNotes(bench, case_id)
        self.labels = self.notes.labels()
        self.oracles = {o.id: o for o in bench.oracles(case_id, rejected=True)}
        self._audits = bench.results(case_id).audits()
        tested = {oracle.comment for oracle in self.oracles.values()}
        self.comments = {c.id: c for c in case.comments if c.id not in tested} | {
            name: o.comment_in(case) or Comment(id=o.comment or o.id, text="(not in the case)")
            for name, o in self.oracles.items()
        }

    def comment(self, name: str) -> Comment:
        if name not in self.comments:
            raise InputError(f"{self.case.id} has no oracle or comment {name!r}")
        return self.comments[name]

    def stored_test(self, name: str) -> Oracle | None:
        """Return the saved oracle. None if there is none, or only a rejection's empty one."""
        oracle = self.oracles.get(name)
        return oracle if oracle and oracle.code.strip() else None

    def stored_audit(self, name: str) -> OracleAudit | None:
        oracle = self.stored_test(name)
        return self._audits.get((name, oracle.digest)) if oracle else None

    def check(self, name: str) -> OracleCheck:
        """The test that is shown: a person's draft, the stored one, a model's draft or a blank."""
        oracle, noted = self.stored_test(name), self.notes.check(name)
        if noted and not noted.saved and (oracle is None or noted.oracle.author == "person"):
            return noted
        if oracle is None:
            blank = blank_oracle(self.case, self.comment(name))
            return OracleCheck(oracle=self.oracles.get(name, blank))
        if noted is None or noted.oracle.digest != oracle.digest:
            noted = OracleCheck(oracle=oracle)
        audit = self.stored_audit(name) or noted.audit
        return noted.model_copy(update={"oracle": oracle, "audit": audit, "saved": True})

    def state(self, name: str) -> State:
        if oracle := self.oracles.get(name):
            return oracle.decision or "undecided"
        noted = self.notes.check(name)
        return "draft" if noted and not noted.saved else "no test"

    def unsaved(self, name: str) -> list[UnsavedText]:
        """The typed texts that differ from the test that is shown, the latest last."""
        texts = self.notes.unsaved(name)
        return [t for t in texts if as_saved(t.code) != as_saved(self.check(name).oracle.code)]
