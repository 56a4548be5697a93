"""The step runner: look up the key, check the budget, do the work, store it, classify the fault."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from reviewproof.engine.context import Context
from reviewproof.engine.executor import Tool
from reviewproof.records import Failure, StepResult
from reviewproof.records.journal import Journal
from reviewproof.store import Stored
from reviewproof.store.results import CaseResults
from reviewproof.util.disk import is_full
from reviewproof.util.errors import Fault, ReviewproofError, StepError, Stopped
from reviewproof.util.interruption import check_interrupted

S = TypeVar("S", bound=StepResult)


@dataclass(frozen=True)
class Step(Generic[S]):
    """Work that can cost money or go wrong, and where its result is stored.

    `inputs` hold everything that can change the result, and make its key. `blame` takes the place
    of the fault "reviewer" in every step but a review.
    """

    results: CaseResults
    name: str
    inputs: Mapping[str, object]
    result: type[S]
    tool: Tool | None = None  # None for a call to a model
    blame: Fault = "provider"

    def stored(self) -> Stored[S] | None:
        """The result of an earlier run, unless a fault of ours spoiled it."""
        return self.results.find(self.name, self.inputs, self.result)


def run_step(
    context: Context,
    step: Step[S],
    work: Callable[[Journal], S],
    redo: Callable[[S], bool] = lambda _: False,
) -> Stored[S]:
    """Return the step's stored result, doing the work first if there is none or `redo` refuses it.

    A failure is stored and returned like any result. Only Stopped and a full disk are raised.
    """

    def compute(journal: Journal) -> S:
        if step.tool and not step.tool.profile.paid:
            return _attempt(step, work, journal)
        kind = step.tool.name if step.tool else step.name
        with context.calls, context.budget.reserving(kind):
            check_interrupted()
            context.bench.check_room()  # nothing is paid for that there would be no room to store
            return _attempt(step, work, journal)

    return step.results.step(step.name, step.inputs, step.result, compute, redo)


def _attempt(step: Step[S], work: Callable[[Journal], S], journal: Journal) -> S:
    """Do the work, and give its result or failure the time, cost and notes of the attempt."""
    journal.restart_clock()
    try:
        value = work(journal)
    except StepError as error:
        fault = step.blame if error.fault == "reviewer" else error.fault
        value = step.result.failed(Failure(kind=error.kind, fault=fault, message=error.message))
    except Stopped:
        raise
    except Exception as error:  # a bug, ours or a plug-in's, must not end the run or score a miss
        if is_full(error):
            raise
        journal.log("traceback", traceback.format_exc())
        message = str(error) if isinstance(error, ReviewproofError) else repr(error)
        value = step.result.failed(Failure(kind="exception", fault="harness", message=message))
    if value.failure:
        check_interrupted()
    seconds = (value.seconds or 0) + journal.stop_clock()
    notes = (*value.notes, *journal.notes)
    return value.model_copy(
        update={"usage": journal.usage or value.usage, "seconds": seconds, "notes": notes}
    )
