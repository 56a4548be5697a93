"""Mining a mock forge from within the test's process."""

from reviewproof.engine.config import Config
from reviewproof.mining.mine import MineOptions, mine
from reviewproof.records.mining import Mining
from reviewproof.store import Benchmark


def numbered(count=60, **replaced):
    """A file of numbered lines. `l5="x"` replaces line 5, and `l5=None` removes it."""
    lines = (replaced.get(f"l{number}", f"line {number}") for number in range(1, count + 1))
    return "".join(f"{line}\n" for line in lines if line is not None)


class Miner:
    """Reads the project's own repository as `--repos`, unless told to clone."""

    def __init__(self, forge, folder):
        self.forge, self.project = forge, forge.project
        self.path, self.cache = folder / "bench", folder / "cache"

    def __call__(self, *, clone=False, repo=None, tables=None, **options):
        config = Config(repos=None if clone else self.project.root, cache=self.cache, jobs=1)
        config = config.model_copy(update=tables)
        options = MineOptions(**{"api_url": self.forge.api_url, **options})
        return mine(repo or self.project.name, self.path, config, options)

    def case(self, **options):
        self(**options)
        (case,) = self.bench.cases()
        return case

    def reviewed(self, **options):
        """A PR with one human comment."""
        pull = self.project.pull({"a.py": numbered(l5="new")}, **options)
        pull.thread("a.py", 5, "This is wrong.")
        return pull

    @property
    def bench(self):
        return Benchmark(self.path)

    @property
    def note(self):
        return self.bench.note("mining", Mining)

    @property
    def numbers(self):
        return sorted(case.change.pr_number for case in self.bench.cases())

    def record(self, pull):
        return self.note.repos[self.project.name].pulls[pull.number]
