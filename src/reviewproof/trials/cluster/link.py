"""The driver's end of the connection to one worker."""

import pickle
import threading
import uuid
from collections.abc import Callable
from functools import partial

from reviewproof.engine.context import Context
from reviewproof.engine.parallel import Threads
from reviewproof.trials.cluster import worker
from reviewproof.trials.cluster.desk import Desk, News
from reviewproof.trials.cluster.line import fit_to_send
from reviewproof.trials.cluster.messages import Invitation, Request, release
from reviewproof.trials.cluster.scheduler import Scheduler, Unloadable, Unreachable
from reviewproof.util.errors import SetupError

_MAX_ANSWERS = 2048  # at once. Each of a worker's threads may be waiting for one.


class Link:
    """Invites the worker and serves it, on threads of its own.

    Its last report is None. By then the worker's locks are free and nothing more of its work will
    be stored, so its cases can go to another.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        address: str,
        context: Context,
        report: Callable[["Link", News | None], None],
    ) -> None:
        self.address = address
        self._scheduler = scheduler
        self._context = context
        self._report = partial(report, self)
        self._desk = Desk(context, f"worker {address}", self._report)
        self._run = uuid.uuid4().hex
        self._interrupted = threading.Event()
        self._ending = threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    def give(self, case: str) -> None:
        self._desk.cases.put(case)

    def interrupt(self) -> None:
        self._interrupted.set()

    def end(self) -> None:
        self._ending.set()

    def _call(self, function: Callable[..., object], *args: object) -> bytes | None:
        answer: bytes | None = self._scheduler.call(self.address, function, self._run, *args)
        return answer

    def _serve(self) -> None:
        threads = Threads(_MAX_ANSWERS)
        try:
            self._invite()
            while not self._ending.is_set():
                pickled = self._call(worker.collect_requests, self._interrupted.is_set())
                if pickled is None:
                    break
                for request in pickle.loads(pickled):
                    self._take(request, threads)
            self._call(worker.leave)
        except Unreachable:
            pass
        except Exception as error:
            self._report(fit_to_send(error))
        finally:
            self.end()
            self.interrupt()
            self._desk.cases.put(None)
            threads.shutdown()
            self._desk.close()
            self._report(None)

    def _invite(self) -> None:
        try:
            theirs = f"reviewproof {self._scheduler.call(self.address, release)}"
        except Unloadable as error:
            theirs = f"no reviewproof that it can load ({error})"
        if theirs != f"reviewproof {release()}":
            raise SetupError(
                f"it has {theirs}, and this machine has {release()}; "
                "install the same there, and restart the worker"
            )
        # Recipes go with each case, and the other tables belong to other commands.
        unused = ("environments", "scorers", "mine", "build", "report")
        config = self._context.config.model_copy(update={name: {} for name in unused})
        invitation = Invitation(config, self._context.hidden, self._scheduler.patience)
        self._call(worker.join, pickle.dumps(invitation))

    def _take(self, request: Request, threads: Threads) -> None:
        number, method, args = request
        work = partial(getattr(self._desk, method), *args)
        if number is None:
            work()
        else:
            threads.start(partial(self._answer, number, work), self._interrupted)

    def _answer(self, number: int, work: Callable[[], object]) -> None:
        try:
            outcome = work()
        except Exception as error:
            outcome = fit_to_send(error)
        if not self._ending.is_set():
            try:
                self._call(worker.deliver_answer, number, pickle.dumps(outcome))
            except (Unreachable, Unloadable):
                self.end()
