"""A made-up benchmark whose stored results are written directly, for the report's tests."""

from reviewproof.engine.config import Config
from reviewproof.records import (
    Case,
    CaseAudit,
    Change,
    Comment,
    Entrant,
    Failure,
    Finding,
    Fix,
    Oracle,
    OracleAudit,
    Profile,
    Review,
    SetAside,
    Standing,
    Trial,
    Verdict,
)
from reviewproof.report.load import load_report
from reviewproof.store import Benchmark

FIXER = Profile(kind="made-up")
FAULT = Failure(kind="auth", fault="provider", message="the key was refused")
OUTCOMES = {"P": "passed", "F": "failed", "E": "errored"}


class Board:
    """Case n has `sizes[n]` oracles, named c0, c1 and so on. A number means that many of one."""

    def __init__(self, folder, sizes, *, notice=None, repositories=1, categories=(None,)):
        self.bench = Benchmark.create(folder / "bench", notice)
        self.path = self.bench.path
        self.ids = []
        for number, size in enumerate([1] * sizes if isinstance(sizes, int) else sizes):
            change = Change(
                repo=f"acme/r{number % repositories}", pr_number=number, head=f"{number + 1:07x}"
            )
            category = categories[number % len(categories)]
            comments = [
                Comment(id=f"c{n}", text=f"Remark {number:03}.{n}", category=category)
                for n in range(size or 1)
            ]
            self.ids.append(f"case-{number:03}")
            self.bench.save_case(Case(id=self.ids[-1], change=change, comments=comments))
            for n in range(size):
                self.set_oracle(number, f"c{n}")

    def set_oracle(self, case, name="c0", code="assert fixed()", **fields):
        oracle = Oracle(id=name, comment=name, filename="test_it.py", code=code, **fields)
        self.bench.save_oracle(self.ids[case], oracle)

    def add(self, name, *repeats, entrant=None, **trial):
        """Each repeat is a word for each case, or without spaces a letter for each.

        P, F and E are an oracle's outcomes; ! is our fault, M a missing review, and . no trial.
        """
        fields = {"name": name, "reviewer": Profile(kind="made-up"), "fixer": FIXER}
        entered = Entrant(**fields | {"repeats": len(repeats)} | (entrant or {}))
        self.bench.save_entrant(entered)
        for repeat, text in enumerate(repeats):
            for case, word in zip(self.ids, text.split() if " " in text else text, strict=True):
                if word != ".":
                    parts = self._parts(case, word)
                    made = Trial(case=case, reviewer=name, repeat=repeat, **parts | trial)
                    self.bench.results(case).import_trial(entered, made)
        return self

    def _parts(self, case, word):
        review = Review(state="ok", findings=[Finding(message="Something is off", file="a.py")])
        if word == "M":
            return {"review": Review(state="missing")}
        if word == "!":
            return {"review": review, "fault": FAULT}
        verdicts = [
            Verdict(oracle=o.id, oracle_digest=o.digest, outcome=OUTCOMES[letter], output="1 ran")
            for o, letter in zip(self.bench.oracles(case), word, strict=False)
        ]
        return {"review": review, "fix": Fix(patch="+fixed\n"), "verdicts": verdicts}

    def control(self, kind, *repeats):
        return self.add(f"control-{kind}", *repeats, entrant={"control": kind})

    def _first_oracle(self, case):
        oracle = self.bench.oracles(self.ids[case])[0]
        return {"oracle": oracle.id, "oracle_digest": oracle.digest}

    def set_aside(self, case):
        aside = SetAside(**self._first_oracle(case), reason="no environment")
        self.bench.results(self.ids[case]).save_note("standing", Standing(set_aside=[aside]))

    def audit(self, case, *flags, **fields):
        found = OracleAudit(**self._first_oracle(case), flags=flags, **fields)
        self.bench.results(self.ids[case]).save_note("audit", CaseAudit(oracles=[found]))

    def report(self, **options):
        return load_report(self.path, Config(**options))


def fractions(result):
    return {name: (line.passed, line.total) for name, line in result.entrants.items()}
