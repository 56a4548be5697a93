"""Hand cases to a cluster's workers, and again to others when a worker is lost."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from queue import Empty, SimpleQueue
from typing import Self

from reviewproof.engine.context import Context
from reviewproof.engine.parallel import progress
from reviewproof.records import Entrant, Failure, Profile
from reviewproof.trials.cases import CaseRun, give_up
from reviewproof.trials.cluster import scheduler
from reviewproof.trials.cluster.desk import News
from reviewproof.trials.cluster.link import Link
from reviewproof.trials.cluster.messages import Offer
from reviewproof.trials.cluster.placement import Place, Seat, choose, place_of
from reviewproof.trials.cluster.scheduler import Scheduler, Unreachable
from reviewproof.trials.lineup import Contestant
from reviewproof.util.errors import InputError, ReviewproofError, SetupError, Stopped
from reviewproof.util.files import remove_abandoned
from reviewproof.util.interruption import INTERRUPTED, check_interrupted

log = logging.getLogger(__name__)

MAX_LOSSES = 3  # of workers under one case, which may be what ends them
_LOOK_SECONDS = 1
_AGAIN = "run the same command again to go on"


class ClusterRunner:
    """Entering it checks every worker, and raises SetupError for the first that is unfit."""

    def __init__(self, context: Context, contestants: Sequence[Contestant], address: str) -> None:
        self._context = context
        self._contestants = contestants
        self._scheduler = Scheduler(address)
        self._news: SimpleQueue[tuple[Link, News | None]] = SimpleQueue()
        self._links: dict[str, Link] = {}
        self._seats: dict[Link, Seat] = {}  # of the workers that are ready
        self._unfit: dict[str, str] = {}  # by address: the reason
        self._silent: set[str] = set()  # they are invited again, with no further warning
        self._looked = 0.0
        self._started = False
        self._places: dict[str, Place] = {}
        self._waiting: dict[str, Place] = {}
        self._done: dict[str, CaseRun] = {}
        self._losses: Counter[str] = Counter()
        self._error: ReviewproofError | None = None

    def __enter__(self) -> Self:
        try:
            self._check_workers()
        except BaseException:
            self._close()
            raise
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._close()
        if kind is KeyboardInterrupt:
            raise Stopped(INTERRUPTED) from None

    def _close(self) -> None:
        """Interrupt what still runs, and give it time to store the steps that it has finished."""
        self._error = self._error or Stopped(INTERRUPTED)
        deadline = time.monotonic() + scheduler.CONNECT_SECONDS
        try:
            while self._links and time.monotonic() < deadline:
                for link in self._links.values():
                    link.interrupt()
                    if link not in self._seats or not self._seats[link].running:
                        link.end()
                self._listen()
        finally:
            for link in self._links.values():
                link.end()
            self._scheduler.close()

    def run_all(self, case_ids: Sequence[str]) -> list[CaseRun]:
        """After an error nothing new starts, work under way finishes, and it is raised."""
        self._started = True
        self._places = {case: place_of(self._context.bench.case(case).change) for case in case_ids}
        self._waiting = dict(self._places)
        remove_abandoned(self._context.cache / "work")  # the packs of a driver that was killed
        log.info("workers: %d", len(self._seats))
        shown, staffed = 0, time.monotonic()
        with progress("cases", len(case_ids)) as advance:
            while self._busy or (self._waiting and not self._error):
                check_interrupted()
                if self._seats:
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > self._scheduler.patience:
                    raise Stopped(f"lost every worker of {self._scheduler.address}; {_AGAIN}")
                if not self._error:
                    self._hand_out()
                    self._look_for_workers()
                self._listen()
                for _ in range(shown, shown := len(self._done)):
                    advance()
        if self._error:
            raise self._error
        return [self._done[case] for case in case_ids]

    @property
    def _busy(self) -> bool:
        return any(seat.running for seat in self._seats.values())

    def _check_workers(self) -> None:
        deadline = time.monotonic() + scheduler.CONNECT_SECONDS
        while not self._seats or len(self._seats) < len(self._links):
            check_interrupted()
            if time.monotonic() < deadline:
                self._look_for_workers()
            elif not self._links:
                address = self._scheduler.address
                raise SetupError(
                    f"no worker answers at {address}; start some with `dask worker {address}`"
                )
            self._listen()
            for address, reason in self._unfit.items():
                raise SetupError(f"worker {address}: {reason}")

    def _look_for_workers(self) -> None:
        if time.monotonic() - self._looked < _LOOK_SECONDS:
            return
        with suppress(Unreachable):  # the links notice too
            for address in sorted(self._scheduler.workers() - {*self._links, *self._unfit}):
                self._links[address] = Link(self._scheduler, address, self._context, self._hear)
        self._looked = time.monotonic()

    def _hear(self, link: Link, news: News | None) -> None:
        self._news.put((link, news))

    def _hand_out(self) -> None:
        links = {seat: link for link, seat in self._seats.items()}
        while choice := choose(list(links), self._waiting):
            seat, case = choice
            seat.running.add(case)
            seat.places.add(self._waiting.pop(case))
            links[seat].give(case)

    def _listen(self) -> None:
        try:
            link, news = self._news.get(timeout=_LOOK_SECONDS / 4)
        except Empty:
            return
        match news:
            case None:
                self._lose(link)
            case Offer():
                if problem := _difference([c.entrant for c in self._contestants], news.entrants):
                    self._refuse(link, problem)
                else:
                    self._seats[link] = Seat(news.jobs, news.width, news.checkouts)
            case ReviewproofError():
                self._refuse(link, str(news))
            case CaseRun():
                self._seats[link].running.remove(news.case)
                self._done[news.case] = news
            case (case, error):
                self._seats[link].running.remove(case)
                self._error = self._error or _naming(link, error)

    def _refuse(self, link: Link, reason: str) -> None:
        self._unfit[link.address] = reason
        link.end()
        if self._started and not self._error:
            log.warning("worker %s is left out: %s", link.address, reason)

    def _lose(self, link: Link) -> None:
        del self._links[link.address]
        seat = self._seats.pop(link, None)
        if self._error or (seat is None and link.address in self._unfit):
            return
        if seat is None:
            if link.address not in self._silent:
                log.warning("worker %s does not answer", link.address)
            self._silent.add(link.address)
            return
        self._silent.add(link.address)
        log.warning("lost worker %s; cases to hand out again: %d", link.address, len(seat.running))
        self._losses.update(seat.running)
        for case in sorted(seat.running):
            if self._losses[case] < MAX_LOSSES:
                self._waiting[case] = self._places[case]
            else:
                message = f"{MAX_LOSSES} workers were lost while running this case"
                fault = Failure(kind="lost-worker", fault="harness", message=message)
                self._done[case] = give_up(self._context, self._contestants, case, fault)


def _difference(ours: list[Entrant], theirs: list[Entrant]) -> str | None:
    """Results of another script, prompt or tool version must not stand under our settings."""
    for our, their in zip_longest(ours, theirs):
        if our is None or their is None:
            return "it lines up other reviewers or controls than this machine"
        for role in ("reviewer", "filter", "fixer"):
            here, there = (_settings(getattr(entrant, role)) for entrant in (our, their))
            if names := sorted(k for k in {*here, *there} if here.get(k) != there.get(k)):
                return (
                    f"the {role} of {our.name} differs from this machine's in `{names[0]}`; "
                    "give the worker the same scripts, programs and variables"
                )
    return None


def _settings(profile: Profile | None) -> dict[str, object]:
    return {**profile.model_dump(exclude={"settings"}), **profile.settings} if profile else {}


def _naming(link: Link, error: ReviewproofError) -> ReviewproofError:
    kind = type(error) if isinstance(error, InputError | SetupError) else Stopped
    return kind(f"worker {link.address}: {error}")
