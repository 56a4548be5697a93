"""What has been mined from a repository, so that the next run reads only what is new."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from reviewproof.engine.parallel import progress
from reviewproof.forge.pulls import Listed, Repository
from reviewproof.forge.speakers import plain_login
from reviewproof.mining.comments.cases import Mined
from reviewproof.mining.comments.harvest import Harvester
from reviewproof.mining.comments.window import BEGINNING
from reviewproof.mining.options import MineOptions
from reviewproof.records import digest
from reviewproof.records.mining import MinedPull, MinedRepo, Mining
from reviewproof.store import Benchmark

log = logging.getLogger(__name__)

_SAVE_EVERY_SECONDS = 5


class Progress:
    """One repository's part of the note `mining`, kept in step with the cases."""

    def __init__(self, bench: Benchmark, repo: str, settings: str) -> None:
        self._bench = bench
        self._note = bench.note("mining", Mining) or Mining()
        self._known = self._note.repos.get(repo, MinedRepo(settings=settings))
        self._settings = settings
        self._saved = time.monotonic()
        self.repo = repo
        self.pulls = dict(self._known.pulls)
        self.covered: tuple[datetime, datetime] | None = None
        self.new_cases = 0
        if self._known.settings != settings:
            self._reconsider()

    def _reconsider(self) -> None:
        if kept := sum(pull.case is not None for pull in self.pulls.values()):
            log.warning(
                "%d cases were mined with another --bot, --human or --linked-issue, and stay as "
                "they are; mine into a new folder to apply these options to all",
                kept,
            )
        for number, pull in self.pulls.items():
            if pull.threads and not pull.case:
                self.pulls[number] = pull.model_copy(update={"retry": True})

    def has_case(self, number: int) -> bool:
        case = self.pulls.get(number, MinedPull()).case
        return case is not None and self._bench.has_case(case)

    def lacks(self, pull: Listed) -> bool:
        return pull.number not in self.pulls or self.pulls[pull.number].retry

    def fill(self, harvester: Harvester, wanted: dict[int, Listed | None]) -> None:
        with progress("mining", len(wanted)) as advance:
            for number, mined in harvester.harvest(wanted):
                self._store(number, mined)
                advance()
                if time.monotonic() - self._saved > _SAVE_EVERY_SECONDS:
                    self.save()

    def _store(self, number: int, mined: Mined) -> None:
        if case := mined.case:
            for name, review in mined.reviews.items():
                entrant = self._bench.entrant(name)
                taken = entrant is not None and entrant.reviewer.settings.get("origin") != "mine"
                self._bench.add_reviews(f"{name}-bot" if taken else name, {case.id: review}, "mine")
            if not self._bench.has_case(case.id):
                self._bench.save_case(case)
                self.new_cases += 1
            if mined.bundle and not self._bench.bundle_path(case.id).exists():
                self._bench.save_bundle(case.id, mined.bundle)
        self.pulls[number] = mined.record

    def state(self) -> MinedRepo:
        # A PR that is not merged, or does not exist, is no part of the funnel.
        pulls = {number: pull for number, pull in sorted(self.pulls.items()) if pull.merged_at}
        update: dict[str, object] = {"pulls": pulls, "settings": self._settings}
        if self.covered:
            start, end = self.covered
            update["listed_from"] = None if start == BEGINNING else start.isoformat()
            update["listed_until"] = end.isoformat()
        return self._known.model_copy(update=update)

    def save(self) -> None:
        self._bench.save_note("mining", Mining(repos=self._note.repos | {self.repo: self.state()}))
        self._saved = time.monotonic()


@contextmanager
def open_progress(
    bench: Benchmark, repository: Repository, options: MineOptions
) -> Iterator[Progress]:
    accounts = [sorted(set(map(plain_login, logins))) for logins in (options.bot, options.human)]
    progress = Progress(bench, repository.name, digest([options.linked_issue, accounts]))
    try:
        yield progress
    finally:
        progress.save()
