"""`run`: review, fix and hidden tests, for every case and reviewer."""

import logging
import tempfile
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import dataclass, field
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader, prepare_case
from reviewproof.engine.leftovers import tidy_benchmark
from reviewproof.engine.parallel import MAX_THREADS, Threads, in_parallel
from reviewproof.records import Entrant, Failure, Fix, Record, digest
from reviewproof.store import TrialLinks
from reviewproof.trials.blame import fault_behind
from reviewproof.trials.lineup import LoadedEntrant, line_up
from reviewproof.trials.stopping import Stopping
from reviewproof.trials.trial import TrialSteps
from reviewproof.util.disk import check_room, is_full, no_room
from reviewproof.util.errors import InputError, SetupError, StepError

log = logging.getLogger(__name__)


class RunSummary(Record):
    """With `faults`, work remains: those trials are not scored, and the next run retries them."""

    cases: int
    trials: int
    oracles_set_aside: int
    faults: tuple[Failure, ...]
    dollars: float  # what this run is known to have spent
    # The reviewers that gave no usable review, each with its error. They have no score.
    unusable: dict[str, str]


@dataclass
class _CaseRun:
    trials: int = 0
    verified: int = 0
    set_aside: list[str] = field(default_factory=list)  # a reason for each oracle
    faults: list[Failure] = field(default_factory=list)


def run(benchmark: Path | str, config: Config | None = None) -> RunSummary:
    """Run the config's reviewers and fixer. Stored steps are reused, so this also resumes.

    New and edited oracles are run on every entrant's stored fixes.

    Args:
        benchmark: The benchmark's folder.
        config: The reviewers, the fixer and the other options of `reviewproof run`.

    Raises:
        Stopped: The budget is spent, the disk is full or the user interrupted.
        SetupError: Something is missing, or every oracle had to be set aside.

    Example:
        >>> run("bench", Config(reviewers={"lint": "ruff"}, fixer="suggestions")).trials
    """
    try:
        return _run(Context(benchmark, config))
    except OSError as error:
        if is_full(error):
            raise no_room(error) from error
        raise


def _run(context: Context) -> RunSummary:
    entrants = line_up(context)
    if not entrants and not context.bench.entrants():
        raise InputError(
            "no reviewer: pass `--reviewer NAME=SPEC`, or list some in reviewproof.toml"
        )
    case_ids = context.case_ids()
    tools = [tool for loaded in entrants for tool in loaded.tools]
    waiting = context.config.calls if any(tool.profile.paid for tool in tools) else 0
    with context.executing(tools), Threads(MAX_THREADS) as threads:
        # A seeded random order, so that a run that stops early has a fair sample.
        case_ids = sorted(context.with_clones(case_ids), key=digest)
        for tool in (tool for tool in tools if tool.profile.kind == "hosted"):
            for case_id in case_ids:  # before anything is sent or paid for
                tool.loaded.check_case(context.open_case(case_id)[1])
        tidy_benchmark(context.bench.path)
        stopping = None
        if context.config.until_decided:
            stopping = Stopping(context, [loaded.entrant for loaded in entrants], case_ids)
        for loaded in entrants:
            context.bench.save_entrant(loaded.entrant)

        def work(case_id: str) -> _CaseRun:
            due = entrants
            if stopping:
                names = stopping.reviewers_for(case_id)
                due = [e for e in entrants if e.entrant.control or e.entrant.name in names]
            return _run_case(context, due, threads, case_id)

        runs: list[_CaseRun] = []
        for batch in stopping.batches() if stopping else [case_ids]:
            title = f"cases after the first {len(runs)}" if runs else "cases"
            runs += in_parallel(
                title, work, batch, lambda: context.width() + waiting, context.budget
            )
    if len(runs) < len(case_ids):
        log.info("decided after %d of %d cases", len(runs), len(case_ids))
    reasons = [reason for case in runs for reason in case.set_aside]
    if reasons and not any(case.verified or case.faults for case in runs):
        reason = max(sorted(set(reasons)), key=reasons.count)
        raise SetupError(
            f"nothing could be scored: every oracle was set aside, most often because of this: "
            f"{reason}. `reviewproof audit` gives each one's reason"
        )
    return RunSummary(
        cases=len(runs),
        trials=sum(case.trials for case in runs),
        oracles_set_aside=len(reasons),
        faults=tuple(fault for case in runs for fault in case.faults),
        dollars=context.budget.spent,
        unusable={e.entrant.name: problem for e in entrants if (problem := e.history.problem)},
    )


def _run_case(
    context: Context, entrants: Sequence[LoadedEntrant], threads: Threads, case_id: str
) -> _CaseRun:
    """Run one case's trials. Our faults are stored; only Stopped and a full disk are raised."""
    try:
        grader = _prepare(context, case_id, {loaded.entrant.name for loaded in entrants})
    except StepError as error:
        check_room(Path(tempfile.gettempdir()))
        log.warning("%s: %s", case_id, error)
        for loaded in entrants:
            _store_fault(context, case_id, loaded.entrant, Failure.of(error))
        return _CaseRun(faults=[Failure.of(error)])
    # Nothing is spent on a case that can't be scored, or on a reviewer that never delivers.
    is_scorable = grader.verified or not (grader.oracles or grader.lacks_base)
    due = [loaded for loaded in entrants if is_scorable and not loaded.history.is_hopeless]
    trials = [TrialSteps(grader, e, repeat) for e in due for repeat in range(e.entrant.repeats)]
    futures = [threads.start(trial.run) for trial in trials]
    wait(futures, return_when=FIRST_EXCEPTION)
    started = [future for future in futures if not future.cancel()]
    wait(started)  # after an error nothing new starts, and trials under way finish
    done = [links for future in started if (links := future.result())]
    faults = [links.fault for links in done if links.fault]
    return _CaseRun(len(done), len(grader.verified), [*grader.set_aside.values()], faults)


def _prepare(context: Context, case_id: str, running: set[str]) -> Grader:
    """Verify the case's oracles, and update the verdicts of the entrants not `running`."""
    case, checkout = context.open_case(case_id)
    oracles = context.bench.oracles(case_id)
    checkout.require([comment.file for comment in case.with_bugs(oracles).comments])
    grader = prepare_case(context, case, oracles, checkout)
    context.bench.results(case_id).save_note("standing", grader.standing)
    for oracle, reason in grader.set_aside.items():
        log.warning("%s: oracle %s is set aside for every reviewer: %s", case_id, oracle, reason)
    for entrant in context.bench.entrants():
        for repeat in range(0 if entrant.name in running else entrant.repeats):
            _regrade(grader, entrant, repeat)
    return grader


def _regrade(grader: Grader, entrant: Entrant, repeat: int) -> None:
    """Grade a stored fix as this run grades. An imported verdict stays until its oracle changes."""
    results = grader.context.bench.results(grader.case.id)
    with results.changing(entrant, repeat) as links:
        if not links or not links.fix or links.fault:
            return
        trial, patch = (
            results.trial(entrant, repeat, links),
            results.get("fix", links.fix, Fix).patch,
        )
        keys = {v.oracle: key for key, v in zip(links.verdicts, trial.verdicts, strict=True)}
        earned_by, graded = links.earned_by, []
        for oracle in grader.verified:
            known = trial.verdict_for(oracle)
            if known is None or not (known.recorded or entrant.is_published):
                fresh = grader.grade(oracle, patch, repeat if patch else 0)
                keys[oracle.id] = fresh.key
                graded.append(fresh.value)
                earned_by = earned_by if known and known.outcome == fresh.value.outcome else None
        updated = links.model_copy(update={"verdicts": (*keys.values(),), "earned_by": earned_by})
        findings = trial.review.active if trial.review else ()
        if not entrant.is_published and (fault := fault_behind(grader, findings, patch, graded)):
            updated = TrialLinks(review=links.review, fix=links.fix, fault=fault)
        if updated != links:
            results.save_links(entrant, repeat, updated)


def _store_fault(context: Context, case_id: str, entrant: Entrant, fault: Failure) -> None:
    """Say why the entrant's trials could not start, unless an earlier run has their results."""
    results = context.bench.results(case_id)
    for repeat in range(entrant.repeats):
        with results.changing(entrant, repeat) as earlier:
            if earlier is None:
                results.save_links(entrant, repeat, TrialLinks(fault=fault))
