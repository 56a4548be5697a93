"""Read PRs, fetch their commits and make their cases, a batch at a time."""

import logging
import re
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

from pydantic_core import to_json

from reviewproof.forge.client import reading_answers
from reviewproof.forge.pulls import Check, Forge, ForgeError, Listed, Pull
from reviewproof.git import Clone, Clones, GitError
from reviewproof.git.bundle import bundle_of
from reviewproof.mining.comments.cases import NO_COMMIT, NO_THREADS, CaseMaker, Mined
from reviewproof.records.mining import MinedPull
from reviewproof.util.errors import StepError, Stopped

log = logging.getLogger(__name__)

UNREADABLE = "could not be read"
_BATCH = 25  # PRs held in memory, and fetched by one `git fetch`
_FAILURES_IN_A_ROW = 5
_COMMIT = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")


class Harvester:
    def __init__(
        self, forge: Forge, maker: CaseMaker, clones: Clones, token: str, jobs: int
    ) -> None:
        self._forge = forge
        self._maker = maker
        self._clones = clones
        self._token = token
        self._jobs = jobs
        self._failures = 0
        self._warned = False
        self._may_read_checks = True
        self._asking = threading.Lock()
        if clones.repos is not None:  # a missing clone is reported before any work
            clones.users(maker.repository.name)

    @cached_property
    def _clone(self) -> Clone:
        repository = self._maker.repository
        if self._clones.repos is not None:
            return self._clones.users(repository.name)
        return self._clones.cached(repository.name, repository.clone_url, self._token)

    def harvest(self, wanted: Mapping[int, Listed | None]) -> Iterator[tuple[int, Mined]]:
        """What each PR gives, by number. One that fails is a result like any other."""
        batch: list[Pull] = []
        for number, listed in wanted.items():
            try:
                read = self._read(number, listed)
            except Stopped:
                yield from self._finish(batch)
                raise
            if isinstance(read, Mined):
                yield number, read
            else:
                batch.append(read)
            if len(batch) == _BATCH:
                yield from self._finish(batch)
                batch = []
        yield from self._finish(batch)

    def _read(self, number: int, listed: Listed | None) -> Pull | Mined:
        merged_at = listed.merged_at.isoformat() if listed else None
        if listed and not listed.discussed:
            return Mined(MinedPull(reason=NO_THREADS, merged_at=merged_at))
        try:
            with reading_answers():
                pull = self._forge.pull(number)
                if pull and not all(map(_COMMIT.fullmatch, pull.commits)):
                    raise ForgeError("bad", "a commit id that is none")
        except ForgeError as error:
            return self._unread(number, merged_at, error)
        self._failures = 0
        if pull is None:
            log.warning("PR %d is not merged", number)
            return Mined(MinedPull(reason="not merged"))
        return self._maker.refusal(pull) or pull

    def _unread(self, number: int, merged_at: str | None, error: ForgeError) -> Mined:
        log.warning("PR %d %s: %s", number, UNREADABLE, error)
        if error.kind == "not-found" and merged_at is None:
            return Mined(MinedPull(reason="not found"))
        self._failures = self._failures + 1 if error.kind == "unavailable" else 0
        if self._failures == _FAILURES_IN_A_ROW:
            raise Stopped(f"the forge keeps failing ({error}); run the same command later to go on")
        record = MinedPull(reason=UNREADABLE, detail=str(error), retry=True, merged_at=merged_at)
        return Mined(record)

    def _finish(self, batch: list[Pull]) -> Iterator[tuple[int, Mined]]:
        if not batch:
            return
        missing = self._fetch(batch)
        with ThreadPoolExecutor(self._jobs) as pool:
            yield from pool.map(lambda pull: (pull.number, self._make(pull, missing)), batch)

    def _fetch(self, batch: list[Pull]) -> set[str]:
        """Bring the batch's commits into our own clone, and return those still missing."""
        missing = self._clone.lacking({commit for pull in batch for commit in pull.commits})
        if missing and self._clones.repos is None:
            url = self._maker.repository.clone_url
            refs = [pull.ref for pull in batch if pull.commits & missing]
            try:
                self._clones.fetch(self._clone, url, refs, self._token, check=True)
                by_id = sorted(self._clone.lacking(missing))  # force-pushed away, as a rule
                self._clones.fetch(self._clone, url, by_id, self._token, check=True)
            except GitError as error:
                raise Stopped(f"{error}; run the same command again to go on") from error
        elif missing and not self._warned:
            self._warned = True
            refs_of_all = re.sub(r"\d+", "*", batch[0].ref)
            log.warning(
                "%s lacks commits of some PRs; run `git fetch origin '+%s:%s'` in it, "
                "or leave --repos out",
                *(self._clone.path, refs_of_all, refs_of_all),
            )
        return self._clone.lacking(missing)

    def _checks(self, commit: str) -> list[Check] | None:
        with self._asking, reading_answers():
            try:
                return self._forge.checks(commit) if self._may_read_checks else None
            except ForgeError as error:
                if error.kind != "forbidden":
                    raise
                self._may_read_checks = False
                log.warning("the token can't read checks, so bots that answer there are left out")
                return None

    def _make(self, pull: Pull, missing: set[str]) -> Mined:
        try:
            mined = self._maker.make(pull, self._clone, missing, self._checks)
            to_json([mined.case, mined.reviews])  # text that can't be stored spoils this PR alone
            if mined.case:
                mined = replace(mined, bundle=bundle_of(mined.case, self._clone))
        except (StepError, ValueError) as error:
            log.warning("PR %d %s: %s", pull.number, UNREADABLE, error)
            mined = self._maker.dropped(pull, UNREADABLE, str(error))
        # The user can still fetch into their own clone what it lacks.
        fetchable = mined.record.reason == NO_COMMIT and self._clones.repos is not None
        retry = fetchable or mined.record.reason == UNREADABLE
        return replace(mined, record=mined.record.model_copy(update={"retry": retry}))
