"""Mine a repository's history, change by change, and keep a record of what became of each."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.parallel import in_parallel
from reviewproof.git import Clones
from reviewproof.git.merged import Branch, Merged
from reviewproof.llm import open_model
from reviewproof.mining.history.drops import Dropped, Postponed
from reviewproof.mining.history.escaped.trace import trace
from reviewproof.mining.history.miner import Miner
from reviewproof.mining.history.planted.plant import plant
from reviewproof.mining.history.repository import open_repository
from reviewproof.mining.options import MineOptions
from reviewproof.records import digest
from reviewproof.records.mining import (
    History,
    HistoryResult,
    HistorySource,
    MinedChange,
    MinedSource,
)
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError, StepError
from reviewproof.util.files import locked

log = logging.getLogger(__name__)

_METHOD = 1  # raise it when a change here could give a case where there was none
_SAVE_EVERY_SECONDS = 5
_WORK = {"escaped": trace, "planted": plant}


def mine_history(
    repo: str, into: Path | str, config: Config, options: MineOptions
) -> tuple[str, dict[HistorySource, HistoryResult]]:
    """The repository's name, and what each source has given for the changes that are selected."""
    found = open_repository(repo, Clones(config.repos, config.cache.resolve() / "clones"))
    branch = Branch(found.clone, found.tip)
    chosen = _chosen(branch.changes, options)
    if not chosen:
        advice = "; check --since, --until and --commit" if branch.changes else ""
        raise InputError(f"{found.name} has no change to mine{advice}")
    context = Context(Benchmark.create(into), config)
    model = open_model(options.model, context.services) if options.model else None
    _ = context.sandbox
    miner = Miner(context, options, found.name, found.clone, found.clone_url, branch, model)
    with locked(context.bench.path / ".locks/history"):
        sources = [source for source in dict.fromkeys(options.source) if source != "comments"]
        return found.name, {source: _Run(miner, source).mine(chosen) for source in sources}


def _chosen(history: Sequence[Merged], options: MineOptions) -> list[Merged]:
    """Newest first."""
    since, until = options.since or date.min, options.until or date.max
    wanted = tuple(commit.lower() for commit in options.commit) or ("",)
    for commit in filter(None, wanted):
        if not any(merged.commit.startswith(commit) for merged in history):
            message = "is not a step of the default branch; for a merged PR, name its merge"
            raise InputError(f"{commit} {message}")
    changes = (m for m in reversed(history) if m.commit.startswith(wanted))
    return [merged for merged in changes if since <= merged.date.date() <= until][: options.limit]


class _Run:
    """One source. A change that was mined before with the same settings is not mined again."""

    def __init__(self, miner: Miner, source: HistorySource) -> None:
        self._miner, self._source, self._bench = miner, source, miner.context.bench
        options, config = miner.options, miner.context.config
        inputs = [_METHOD, config.environments, config.test_seconds]
        if source == "planted":
            inputs += [options.seed, options.variants, options.model]
        self._settings = digest(inputs)
        self._note = self._bench.note("history", History) or History()
        stored = self._note.repos.get(miner.repo, {}).get(source) or MinedSource()
        self._changes = {
            commit: mined
            for commit, mined in stored.changes.items()
            if mined.cases or (stored.settings == self._settings and not mined.retry)
        }
        self._lock = threading.Lock()
        self._saved_at = time.monotonic()
        self._oracles = 0

    def mine(self, chosen: Sequence[Merged]) -> HistoryResult:
        known = [self._changes[m.commit] for m in chosen if m.commit in self._changes]
        self._oracles = before = sum(len(mined.cases) for mined in known)
        enough = self._miner.options.enough
        reached = (lambda: self._oracles / enough) if enough else None
        try:
            for postpones in (True, False) if enough else (False,):
                self._miner.postpones = postpones
                waiting = [merged for merged in chosen if merged.commit not in self._changes]
                if not self._has_enough:
                    jobs = self._miner.context.config.jobs
                    which = "slower changes" if enough and not postpones else "changes"
                    title = f"looking for {self._source} bugs in {which}"
                    in_parallel(title, self._mine_one, waiting, jobs, reached=reached)
        finally:
            self._save()
        mined = {m.commit: self._changes[m.commit] for m in chosen if m.commit in self._changes}
        return HistoryResult(
            oracles=self._oracles,
            new_oracles=self._oracles - before,
            twins=sum(change.twin is not None for change in mined.values()),
            unfinished=sum(bool(change.retry) for change in mined.values()),
            stages=MinedSource(changes=mined).stages(self._source),
            faults=dict(sum((Counter(c.faults) for c in mined.values()), Counter()).most_common()),
            changes=mined if self._miner.options.commit else {},
        )

    @property
    def _has_enough(self) -> bool:
        enough = self._miner.options.enough
        return enough is not None and self._oracles >= enough

    def _mine_one(self, merged: Merged) -> None:
        if self._has_enough:
            return
        fates: Counter[str] = Counter()
        try:
            with self._miner.open(merged) as change:
                mined = _WORK[self._source](self._miner, change, fates)
        except Postponed:
            return
        except Dropped as why:
            mined = MinedChange(stage=why.stage, reason=why.reason, detail=why.detail[:300] or None)
        except StepError as error:
            log.warning("%s: %s", merged.commit[:10], error)
            reason = "a fault that may pass; mine again to retry"
            mined = MinedChange(stage="tests run", reason=reason, detail=str(error), retry=True)
        with self._lock:
            self._changes[merged.commit] = mined.model_copy(update={"faults": dict(fates) or None})
            self._oracles += len(mined.cases)
            if mined.cases and (enough := self._miner.options.enough):
                log.info("%s bugs: %d found, of the %d wanted", self._source, self._oracles, enough)
            if mined.cases or time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
                self._save()

    def _save(self) -> None:
        repos, mined = self._note.repos, MinedSource(settings=self._settings, changes=self._changes)
        own = {**repos.get(self._miner.repo, {}), self._source: mined}
        self._bench.save_note("history", History(repos={**repos, self._miner.repo: own}))
        self._saved_at = time.monotonic()
