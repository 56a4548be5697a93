"""What a person sees and does while curating. Every action is on disk when it returns."""

from functools import lru_cache
from typing import Literal

from reviewproof.authoring.audit import save_audit
from reviewproof.authoring.check import check_oracle
from reviewproof.authoring.evidence import CaseEvidence
from reviewproof.authoring.languages import as_saved, blank_oracle
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader
from reviewproof.records import (
    Case,
    CaseAudit,
    Comment,
    Oracle,
    OracleAudit,
    Record,
    digest,
)
from reviewproof.store.authoring import CaseBuild, CaseNotes, OracleCheck, Progress
from reviewproof.store.benchmark import MAX_ORACLE_BYTES
from reviewproof.util.errors import InputError
from reviewproof.util.files import locked


class Row(Record):
    """An oracle, or a comment that has none. `name` is the id of the one or the other."""

    case: str
    name: str
    summary: str
    state: Literal["undecided", "accepted", "rejected", "draft", "no test"]
    flagged: bool
    testable: bool | None


class Sheet(Record):
    """All that is shown for one row. `check` holds the test; it has no verdicts until it is run."""

    row: Row
    title: str
    place: str
    thread: str
    under_review: str
    later: str
    progress: Progress | None
    check: OracleCheck


class _Papers:
    """A case's files, as they are at one moment."""

    def __init__(self, context: Context, case: Case) -> None:
        self.case = case
        self.notes = CaseNotes(context.bench, case.id)
        self.oracles = {o.id: o for o in context.bench.oracles(case.id, rejected=True)}
        self._labels = self.notes.labels()
        stored = context.bench.results(case.id).note("audit", CaseAudit) or CaseAudit()
        self._audits = {(a.oracle, a.oracle_digest): a for a in stored.oracles}
        comments = {comment.id: comment for comment in case.comments}
        tested = {oracle.comment for oracle in self.oracles.values()}
        self.comments = {name: c for name, c in comments.items() if name not in tested} | {
            name: o.comment_in(case) or Comment(id=o.comment or o.id, text="(not in the case)")
            for name, o in self.oracles.items()
        }

    def comment(self, name: str) -> Comment:
        if name not in self.comments:
            raise InputError(f"{self.case.id} has no oracle or comment {name!r}")
        return self.comments[name]

    def check(self, name: str) -> OracleCheck:
        """A person's draft; else the stored oracle; else a model's draft; else a blank."""
        oracle, noted = self.oracles.get(name), self.notes.check(name)
        if noted and not noted.saved and (oracle is None or noted.oracle.author == "person"):
            return noted
        if oracle is None:
            return OracleCheck(oracle=blank_oracle(self.case, self.comment(name)))
        if noted is None or noted.oracle.digest != oracle.digest:
            noted = OracleCheck(oracle=oracle)
        audit = self._audit(oracle) or noted.audit
        return noted.model_copy(update={"oracle": oracle, "audit": audit, "saved": True})

    def _audit(self, oracle: Oracle) -> OracleAudit | None:
        return self._audits.get((oracle.id, oracle.digest))

    def row(self, name: str) -> Row:
        comment, oracle = self.comment(name), self.oracles.get(name)
        noted = self.notes.check(name)
        audit = oracle and self._audit(oracle)
        without = "draft" if noted and not noted.saved else "no test"
        return Row.model_validate(
            {
                "case": self.case.id,
                "name": name,
                "summary": " ".join(comment.request[:300].split())[:120],
                "state": (oracle.decision or "undecided") if oracle else without,
                "flagged": bool(audit and audit.flags),
                "testable": self._labels.get(comment.id),
            }
        )


class Actions:
    def __init__(self, context: Context, case_ids: list[str]) -> None:
        self._context = context
        self._case_ids = case_ids
        self._opened = lru_cache(maxsize=8)(self._open)

    def _open(self, case_id: str) -> tuple[Grader, CaseEvidence]:
        if case_id not in self._case_ids:
            raise InputError(f"there is no case {case_id!r}")
        case, checkout = self._context.open_case(case_id)
        return Grader(self._context, case, checkout, []), CaseEvidence(case, checkout)

    def _papers(self, case: str) -> _Papers:
        return _Papers(self._context, self._opened(case)[0].case)

    def rows(self) -> list[Row]:
        cases = (_Papers(self._context, self._context.bench.case(c)) for c in self._case_ids)
        return [
            papers.row(name)
            for papers in cases
            for name in sorted(papers.comments, key=lambda name: (len(name), name))
        ]

    def sheet(self, case: str, name: str) -> Sheet:
        papers = self._papers(case)
        comment = papers.comment(name)
        evidence = self._opened(case)[1].of(comment)
        check = papers.check(name)
        bug = check.oracle.bug
        message = bug.fix_message if bug else None
        fixed_by = message and f"The later fix's message:\n{message}"
        return Sheet(
            row=papers.row(name),
            title=papers.case.change.title,
            place=evidence.place,
            thread="\n\n".join(filter(None, [evidence.thread, fixed_by])),
            under_review=evidence.under_review,
            later=(bug and check.oracle.reference_patch) or evidence.later,
            progress=(papers.notes.build() or CaseBuild()).comments.get(comment.id),
            check=check,
        )

    def act(self, action: str, case: str, name: str, code: str = "") -> Sheet:
        """Raises InputError for what can't be done, and StepError if a test could not be run."""
        with locked(self._context.bench.path / ".locks" / digest(["curate", case])):
            papers = self._papers(case)
            comment = papers.comment(name)
            match action:
                case "testable" | "untestable":
                    papers.notes.add_labels({comment.id: action == "testable"})
                case "save":
                    self._save(papers, name, code)
                case "verify":
                    self._verify(papers, papers.check(name))
                case "accept":
                    self._accept(papers, name)
                case "reject":
                    self._reject(papers, name)
                case "discard":
                    self._discard(papers, name)
                case _:
                    raise InputError(f"unknown action {action!r}")
        return self.sheet(case, name)

    def _verify(self, papers: _Papers, known: OracleCheck) -> OracleCheck:
        if not known.oracle.code.strip():
            raise InputError("There is no test yet. Press e to write one.")
        grader = self._opened(papers.case.id)[0]
        check, _ = check_oracle(grader, known.oracle)
        check = check.model_copy(update={"saved": known.saved, "remarks": known.remarks})
        papers.notes.save_check(check)
        if check.saved and check.audit:
            save_audit(grader, [check.audit])
        return check

    def _save(self, papers: _Papers, name: str, code: str) -> None:
        """An edit becomes the oracle only if it is verified. Until then it is kept as a draft."""
        if len(code.encode(errors="replace")) >= MAX_ORACLE_BYTES:
            raise InputError(f"A test may have up to {MAX_ORACLE_BYTES // 2**20} MB.")
        if not code.strip():
            raise InputError("The test is empty. To leave this comment out, press r.")
        known, code = papers.check(name), as_saved(code)
        if code != as_saved(known.oracle.code):
            edited = {"code": code, "author": "person", "decision": None}
            known = OracleCheck(oracle=known.oracle.model_copy(update=edited))
            papers.notes.save_check(known)  # now, in case the run never ends
        check = self._verify(papers, known)
        if check.problem is None and not check.saved:
            self._store(papers, check, None)

    def _accept(self, papers: _Papers, name: str) -> None:
        check = self._verify(papers, papers.check(name))
        if check.problem:
            raise InputError(f"This test can't be accepted. {check.problem}")
        self._store(papers, check, "accepted")

    def _reject(self, papers: _Papers, name: str) -> None:
        """Even with no test, a rejected oracle is stored: it tells `build` to write none."""
        oracle = papers.oracles.get(name) or papers.check(name).oracle
        rejected = oracle.model_copy(update={"decision": "rejected"})
        self._context.bench.save_oracle(papers.case.id, rejected)

    def _discard(self, papers: _Papers, name: str) -> None:
        if papers.check(name).saved or name not in papers.oracles:
            raise InputError("There is no edit of a stored test to discard.")
        papers.notes.save_check(OracleCheck(oracle=papers.oracles[name], saved=True))

    def _store(self, papers: _Papers, check: OracleCheck, decision: str | None) -> None:
        case, bench = papers.case.id, self._context.bench
        oracle = check.oracle.model_copy(update={"decision": decision})
        bench.save_oracle(case, oracle)
        papers.notes.save_check(check.model_copy(update={"oracle": oracle, "saved": True}))
        save_audit(self._opened(case)[0], filter(None, [check.audit]))
