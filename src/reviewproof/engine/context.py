"""What one command works with: a benchmark, options, a sandbox, clones and a budget."""

import logging
import weakref
from functools import cache, cached_property, partial
from pathlib import Path

from reviewproof.contracts import Services, Task
from reviewproof.engine.cache import hold_cache
from reviewproof.engine.config import Config
from reviewproof.engine.leftovers import tidy_cache
from reviewproof.engine.slots import Slots
from reviewproof.git import Checkout, Clone, Clones, complete_case
from reviewproof.records import Case
from reviewproof.records.journal import Journal
from reviewproof.sandbox import Limits, Sandbox, choose_sandbox
from reviewproof.store import Benchmark
from reviewproof.util.budget import Budget
from reviewproof.util.errors import SetupError

log = logging.getLogger(__name__)


class Context:
    def __init__(self, benchmark: Benchmark | Path | str, config: Config | None = None) -> None:
        self.bench = benchmark if isinstance(benchmark, Benchmark) else Benchmark(benchmark)
        self.config = config or Config()
        self.cache = self.config.cache.resolve()
        self.release_cache = weakref.finalize(self, hold_cache(self.cache).close)
        self.budget = Budget(self.config.budget)
        self.slots = Slots(self.config.jobs, self.config.calls)
        self.retried: set[str] = set()  # failed reviews that this command has asked for again
        self.test_limits = Limits(self.config.test_seconds, self.config.memory_mb)

    @cached_property
    def clones(self) -> Clones:
        bundled = self.bench.path / "repos"  # a benchmark may carry its clones, as the demo does
        repos = self.config.repos or (bundled if bundled.is_dir() else None)
        return Clones(repos, self.cache / "clones", self.bench.bundle_path)

    @cached_property
    def hidden(self) -> list[Path]:
        """Folders that hold oracles or later commits."""
        folders = [self.bench.path, self.cache / "clones"]
        if repos := self.config.repos:
            folders += [repos, *(path for path in repos.glob("*/*") if path.is_symlink())]
        return [folder.resolve() for folder in folders]

    @cached_property
    def sandbox(self) -> Sandbox:
        """Raises SetupError if there is none, so touch it before starting any work."""
        config = self.config
        sandbox = choose_sandbox(config.sandbox, self.cache / "work", self.hidden, config.image)
        tidy_cache(self.cache)
        return sandbox

    @cached_property
    def services(self) -> Services:
        config, this = self.config, weakref.proxy(self)  # a cycle would keep the cache held
        return Services(
            self.budget, config.folder, config.models, self.hidden, lambda: this.sandbox
        )

    def case_ids(self) -> list[str]:
        return self.bench.case_ids(self.config.case)

    def lacking_clones(self, case_ids: list[str]) -> dict[str, str]:
        """Why each case that has no clone with its head has none."""
        lacking = {}
        for case in map(self.bench.case, case_ids):
            try:
                self.clones.for_case(case)
            except SetupError as error:
                lacking[case.id] = str(error)
        return lacking

    def with_clones(self, case_ids: list[str]) -> list[str]:
        """The cases to work on. A missing clone or commit is an error, unless `skip_missing`."""
        lacking = self.lacking_clones(case_ids)
        if lacking and (not self.config.skip_missing or len(lacking) == len(case_ids)):
            raise SetupError(
                f"{next(iter(lacking.values()))} ({len(lacking)} of {len(case_ids)} cases lack a "
                "clone or commit; narrow with `--case`, or pass `--skip-missing`)"
            )
        if lacking:
            log.warning("skipping %d cases that lack a clone or commit", len(lacking))
        return [case for case in case_ids if case not in lacking]

    def open_case(self, case_id: str, *, save: bool = True) -> tuple[Case, Checkout]:
        """The case, completed from its clone, and its checkout."""
        stored = self.bench.case(case_id)
        clone = self.clones.for_case(stored)
        case = complete_case(stored, clone)
        if save and case != stored:
            self.bench.save_case(case)
        return case, self.checkout(case, clone)

    def checkout(self, case: Case, clone: Clone) -> Checkout:
        change = case.change
        return Checkout(clone, change.repo, change.head, change.base, self.cache / "checkouts")

    def task(self, case: Case, checkout: Checkout, journal: Journal, repeat: int = 0) -> Task:
        change = case.change.model_copy(update={"base": checkout.base})
        journal.in_code = cache(partial(checkout.clone.holds_text, checkout.head))
        return Task(change, checkout, self.sandbox, journal, repeat)
