"""A worker's context: its own sandbox, cache and keys, and the driver's benchmark and budget."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.git import Checkout
from reviewproof.records import Case, Entrant, Oracle, Recipe
from reviewproof.store import Benchmark
from reviewproof.store.results import CaseResults
from reviewproof.trials.cluster.desk import Desk
from reviewproof.trials.cluster.line import Line
from reviewproof.trials.cluster.messages import Invitation, Parcel
from reviewproof.trials.cluster.mirror import Mirror
from reviewproof.util.budget import Budget
from reviewproof.util.interruption import check_interrupted


class RemoteContext(Context):
    def __init__(self, line: Line, invitation: Invitation, jobs: int) -> None:
        self.parcels: dict[str, Parcel] = {}  # of the cases under way
        own = Config(jobs=min(jobs, 256))
        shared = os.path.isdir(invitation.config.folder)  # noqa: PTH112 - no error if forbidden
        folder = invitation.config.folder if shared else own.folder
        config = invitation.config.model_copy(
            update={"jobs": own.jobs, "cache": own.cache, "folder": folder}
        )
        super().__init__(_Benchmark(line, self.parcels), config)
        self.budget = _Budget(line, config.budget)
        self.retried = _Retried(line)
        self._line = line
        self._drivers_hidden = invitation.hidden

    @cached_property
    def hidden(self) -> list[Path]:
        folders = [self.cache / "clones", *filter(os.path.isdir, self._drivers_hidden)]
        return [folder.resolve() for folder in folders]

    def open_case(self, case_id: str, *, save: bool = True) -> tuple[Case, Checkout]:
        self.parcels[case_id] = parcel = self._line.ask(Desk.parcel, case_id)
        clone = Mirror(self.cache / "clones", parcel.origin)
        clone.fill(partial(self._download, case_id))
        return parcel.case, self.checkout(parcel.case, clone)

    def _download(
        self, case_id: str, wanted: set[str], held: set[str]
    ) -> Iterator[tuple[str, Iterator[bytes]]]:
        folder, names = self._line.ask(Desk.pack, case_id, wanted, held)
        try:
            yield from ((name, self._chunks(folder, name)) for name in names)
        finally:
            self._line.tell(Desk.release, folder)

    def _chunks(self, folder: str, name: str) -> Iterator[bytes]:
        offset = 0
        while chunk := self._line.ask(Desk.chunk, folder, name, offset):
            check_interrupted()
            offset += len(chunk)
            yield chunk


class _Benchmark(Benchmark):
    """What a run needs of the driver's benchmark. It has no `path`, so all else fails."""

    def __init__(self, line: Line, parcels: dict[str, Parcel]) -> None:
        self._line = line
        self._parcels = parcels

    def check_room(self) -> None:
        self._line.ask(Desk.check_room)

    def case_ids(self, patterns: Sequence[str] = ()) -> list[str]:
        return self._line.ask(Desk.case_ids)

    def oracles(self, case: str, *, rejected: bool = False) -> list[Oracle]:
        return self._parcels[case].oracles

    def recipe(self, case: str) -> Recipe:
        return self._parcels[case].recipe

    def entrants(self) -> list[Entrant]:
        return self._line.ask(Desk.entrants)

    def entrant(self, name: str) -> Entrant | None:
        return self._line.ask(Desk.entrant, name)

    def results(self, case: str) -> CaseResults:
        return _Results(self._line, case)


class _Results(CaseResults):
    def __init__(self, line: Line, case: str) -> None:
        super().__init__(case, Path("results", case), Path())
        self._line = line

    def read_file(self, path: Path) -> str | None:
        return self._line.ask(Desk.read, self.case, path.relative_to(self.folder))

    def write_file(self, path: Path, text: str) -> None:
        self._line.ask(Desk.write, self.case, path.relative_to(self.folder), text)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        self._line.ask(Desk.lock, self.case, name)
        try:
            yield
        finally:
            self._line.tell(Desk.release, name)


class _Budget(Budget):
    def __init__(self, line: Line, limit: float | None) -> None:
        super().__init__(limit)
        self._line = line

    def check(self) -> None:
        """Asks even with no limit, so that nothing is bought for a driver that is gone."""
        self._line.ask(Desk.check_budget)

    def charge(self, dollars: float) -> None:
        self._line.tell(Desk.charge, dollars)


class _Retried(set[str]):
    """Kept by the driver, so that a case that moves to another worker is not retried again."""

    def __init__(self, line: Line) -> None:
        self._line = line

    def __contains__(self, review: object) -> bool:
        return self._line.ask(Desk.was_retried, review)

    def add(self, review: str) -> None:
        self._line.tell(Desk.mark_retried, review)
