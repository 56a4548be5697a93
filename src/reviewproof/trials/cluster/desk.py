"""The driver's answers to one worker. Results, locks and the budget stay on this side."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from reviewproof.engine.context import Context
from reviewproof.records import Entrant
from reviewproof.trials.cases import CaseRun
from reviewproof.trials.cluster import mirror
from reviewproof.trials.cluster.messages import Offer, Parcel
from reviewproof.util.errors import ReviewproofError
from reviewproof.util.files import owned_folder

log = logging.getLogger(__name__)

CHUNK_BYTES = 4 * 2**20

# A worker is ready, can't start, has finished a case, or has had to stop in one.
News = Offer | ReviewproofError | CaseRun | tuple[str, ReviewproofError]


class Desk:
    """Called from several threads at once."""

    def __init__(self, context: Context, worker: str, report: Callable[[News], None]) -> None:
        self.cases: SimpleQueue[str | None] = SimpleQueue()
        self._context = context
        self._bench = context.bench
        self._worker = worker
        self._report = report
        self._held: dict[str, ExitStack] = {}  # locks, and folders of packs

    def close(self) -> None:
        """Give up all that the worker holds. Call it once no answer is under way."""
        for name in list(self._held):
            self.release(name)

    def next_case(self) -> str | None:
        return self.cases.get()

    def report(self, news: News) -> None:
        self._report(news)

    def log(self, level: int, text: str) -> None:
        log.log(level, "%s: %s", self._worker, text)

    def case_ids(self) -> list[str]:
        return self._context.case_ids()

    def entrants(self) -> list[Entrant]:
        return self._bench.entrants()

    def entrant(self, name: str) -> Entrant | None:
        return self._bench.entrant(name)

    def parcel(self, case_id: str) -> Parcel:
        case, checkout = self._context.open_case(case_id)
        recipe = self._context.config.recipe_for(case, self._bench.recipe(case_id))
        origin = mirror.origin_of(case, checkout.clone)
        return Parcel(case, self._bench.oracles(case_id), recipe, origin)

    def pack(self, case_id: str, wanted: set[str], held: set[str]) -> tuple[str, list[str]]:
        """A folder, to be released, and the files in it."""
        clone = self._context.clones.for_case(self._bench.case(case_id))
        with ExitStack() as stack:
            folder = stack.enter_context(owned_folder(self._context.cache / "work"))
            mirror.pack(clone, wanted, held, folder)
            self._held[folder.name] = stack.pop_all()
        return folder.name, [path.name for path in folder.iterdir()]

    def chunk(self, folder: str, name: str, offset: int) -> bytes:
        with _inside(self._context.cache / "work", Path(folder, name)).open("rb") as file:
            file.seek(offset)
            return file.read(CHUNK_BYTES)

    def read(self, case_id: str, path: Path) -> str | None:
        results = self._bench.results(case_id)
        return results.read_file(_inside(results.folder, path))

    def write(self, case_id: str, path: Path, text: str) -> None:
        results = self._bench.results(case_id)
        results.write_file(_inside(results.folder, path), text)

    def lock(self, case_id: str, name: str) -> None:
        """The lock that a local run takes, so that the two can share a folder."""
        stack = ExitStack()
        stack.enter_context(self._bench.results(case_id).locked(Path(name).name))
        self._held[name] = stack

    def release(self, name: str) -> None:
        self._held.pop(name).close()

    def check_room(self) -> None:
        self._bench.check_room()

    def check_budget(self) -> None:
        self._context.budget.check()

    def charge(self, dollars: float) -> None:
        self._context.budget.charge(dollars)

    def was_retried(self, review: object) -> bool:
        return review in self._context.retried

    def mark_retried(self, review: str) -> None:
        self._context.retried.add(review)


def _inside(folder: Path, path: Path) -> Path:
    if path.is_absolute() or ".." in path.parts:
        raise ReviewproofError(f"a worker asked for {path}, which is outside {folder}")
    return folder / path
