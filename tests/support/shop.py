"""The smallest real benchmark: one made-up PR, one comment and one oracle."""

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.records import Case, Change, Comment, Oracle, Recipe, case_id
from reviewproof.records.journal import Journal
from reviewproof.store import Benchmark
from tests.support.repos import Repo

BASE = "def total(prices):\n    return sum(prices)\n"
HEAD = BASE + "\n\ndef mean(prices):\n    return total(prices) / len(prices)\n"
FINAL = HEAD.replace("/ len(prices)", "/ len(prices) if prices else 0")
ORACLE = "from shop import mean\n\n\ndef test_empty():\n    assert mean([]) == 0\n"
# A shell command that makes the oracle pass.
REPAIR = "sed -i 's|/ len(prices)$|/ (len(prices) or 1)|' shop.py"


class Shop:
    """`mean([])` divides by zero on line 6 of shop.py. A later commit of the clone fixes it."""

    def __init__(self, folder, files=None):
        self.folder = folder
        self.repos = folder / "repos"
        self.repo = Repo(self.repos / "acme/shop")
        self.base = self.repo.commit({"shop.py": BASE, "notes.txt": "notes\n", **(files or {})})
        self.head = self.repo.commit({"shop.py": HEAD}, "Add mean")
        self.final = self.repo.commit({"shop.py": FINAL}, "Guard against an empty list")
        self.id = case_id("acme/shop", 1, self.head)
        self.bench = Benchmark.create(folder / "bench")
        self.path = self.bench.path
        change = Change(repo="acme/shop", pr_number=1, head=self.head, base=self.base)
        text = "This divides by zero for an empty list; return 0."
        comment = Comment(id="c1", text=text, file="shop.py", start_line=6, end_line=6)
        self.bench.save_case(Case(id=self.id, change=change, comments=(comment,), final=self.final))
        self.bench.save_recipe(self.id, Recipe(python="current"))
        self.set_oracle(ORACLE)

    def add_case(self, name):
        """The same fault in a change with a head of its own."""
        self.repo.git("checkout", "-q", "-b", name, self.base)
        head = self.repo.commit({"shop.py": HEAD}, name)
        final = self.repo.commit({"shop.py": FINAL})
        self.repo.git("checkout", "-q", "main")
        case = self.bench.case(self.id)
        change = case.change.model_copy(update={"head": head, "title": name, "diff": None})
        self.bench.save_case(case.model_copy(update={"id": name, "change": change, "final": final}))
        self.bench.save_recipe(name, self.bench.recipe(self.id))
        self.bench.save_oracle(name, self.bench.oracles(self.id)[0])

    def set_oracle(self, code, name="c1", decision="accepted"):
        """An accepted oracle is spared the sham fixes, which would slow every run."""
        fields = {"filename": "test_oracle.py", "code": code, "decision": decision}
        oracle = Oracle(id=name, comment="c1", **fields)
        self.bench.save_oracle(self.id, oracle)
        return oracle

    def config(self, **options):
        return Config(**{"repos": self.repos, "sandbox": "bubblewrap", "jobs": 1, **options})

    def context(self, **options):
        return Context(self.path, self.config(**options))

    def task(self, **options):
        context = self.context(**options)
        return context.task(*context.open_case(self.id), Journal())
