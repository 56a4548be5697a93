"""`run`: review, fix and hidden tests, for every case and reviewer."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.leftovers import tidy_benchmark
from reviewproof.records import Failure, Record
from reviewproof.trials.cases import CaseRunner, Runner
from reviewproof.trials.lineup import Contestant, line_up
from reviewproof.util.disk import is_full, no_room
from reviewproof.util.errors import InputError, SetupError


class RunSummary(Record):
    """With `faults`, work remains: those trials are not scored, and the next run retries them."""

    cases: int
    trials: int
    oracles_set_aside: int
    faults: tuple[Failure, ...]
    dollars: float  # what this run is known to have spent


def run(benchmark: Path | str, config: Config | None = None) -> RunSummary:
    """Run the config's reviewers and fixer. Stored steps are reused, so this also resumes.

    New and edited oracles are run on every entrant's stored fixes. Raises Stopped when the budget
    is spent, the disk is full or the user interrupts.
    """
    try:
        return _run(Context(benchmark, config))
    except OSError as error:
        if is_full(error):
            raise no_room(error) from error
        raise


def _run(context: Context) -> RunSummary:
    if context.config.cluster:
        try:
            _ = context.sandbox
        except SetupError:  # only the workers need one
            context.services = replace(context.services, sandbox=lambda: None)
    contestants = line_up(context)
    if not contestants and not context.bench.entrants():
        raise InputError(
            "no reviewer: pass `--reviewer NAME=SPEC`, or list some in reviewproof.toml"
        )
    case_ids = context.case_ids()
    with _runner(context, contestants) as runner:
        case_ids = context.with_clones(case_ids)
        tidy_benchmark(context.bench.path)
        for contestant in contestants:
            context.bench.save_entrant(contestant.entrant)
        runs = runner.run_all(case_ids)
    return RunSummary(
        cases=len(runs),
        trials=sum(case.trials for case in runs),
        oracles_set_aside=sum(case.set_aside for case in runs),
        faults=tuple(fault for case in runs for fault in case.faults),
        dollars=context.budget.spent,
    )


def _runner(context: Context, contestants: list[Contestant]) -> AbstractContextManager[Runner]:
    if not context.config.cluster:
        return CaseRunner(context, contestants)
    from reviewproof.trials.cluster.driver import ClusterRunner

    return ClusterRunner(context, contestants, context.config.cluster)
