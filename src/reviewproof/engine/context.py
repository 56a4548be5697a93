"""What one command works with: a benchmark and its clones, on top of this machine."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.executor import Executor, Tool
from reviewproof.engine.machine import Machine
from reviewproof.git import Checkout, Clones, complete_case, local
from reviewproof.records import Case
from reviewproof.sandbox import Sandbox
from reviewproof.store import Benchmark
from reviewproof.util.errors import SetupError

log = logging.getLogger(__name__)


class Context(Machine):
    def __init__(self, benchmark: Benchmark | Path | str, config: Config | None = None) -> None:
        self.bench = benchmark if isinstance(benchmark, Benchmark) else Benchmark(benchmark)
        self.bench.upgrade()
        config = config or Config()
        hidden = [self.bench.path]  # what holds oracles or later commits
        hidden += local.folders_behind(self.bench.case_ids())
        if repos := config.repos:
            hidden += [repos, *(path for path in repos.glob("*/*") if path.is_symlink())]
        super().__init__(config, hidden)
        self.calls = threading.Semaphore(config.calls)  # steps that may wait on a model at once
        self._cluster: Executor | None = None

    @property
    def executor(self) -> Executor:
        return self._cluster or self

    @contextmanager
    def executing(self, tools: Sequence[Tool] = ()) -> Iterator[None]:
        """Check the sandbox, or the config's cluster, on which the block's work then runs."""
        if not self.config.cluster:
            _ = self.sandbox
            yield
            return
        if not find_spec("distributed"):
            raise SetupError("`--cluster` needs the extra: pip install 'reviewproof[cluster]'")
        from reviewproof.engine.cluster.driver import ClusterExecutor

        with closing(ClusterExecutor(self, self.config.cluster, tools)) as self._cluster:
            yield

    def width(self) -> int:
        """How many cases to work on at once. A backlog is what makes an adaptive cluster grow."""
        return 2 * self._cluster.cores() + 2 if self._cluster else self.config.jobs

    def tools_sandbox(self) -> Sandbox | None:
        with suppress(*[SetupError] if self.config.cluster else []):  # only the workers need one
            return self.sandbox
        return None

    @cached_property
    def clones(self) -> Clones:
        repos = self.config.repos or self.bench.repos
        return Clones(repos, self.cache / "clones", self.bench.bundle_path)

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
