"""`replay`: run stored fixes against the oracles again, and compare with the stored verdicts."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import Grader, open_grader
from reviewproof.engine.parallel import in_parallel
from reviewproof.records import EnvironmentInfo, Failure, Oracle, Outcome, Record, Trial, Verdict
from reviewproof.util.errors import SetupError, StepError

log = logging.getLogger(__name__)


class ReplayedVerdict(Record):
    """`reason` says why nothing was observed, or else why the observed run did not pass."""

    case: str
    oracle: str
    reviewer: str
    repeat: int
    recorded: Outcome
    observed: Outcome | None
    reason: str | None

    @property
    def agrees(self) -> bool | None:
        """Only a pass earns credit, so `failed` and `errored` agree with each other."""
        if self.observed is None:
            return None
        return (self.observed == "passed") == (self.recorded == "passed")


class ReplayResult(Record):
    """`environments` has the cases that were rebuilt; `faults` those to try again."""

    verdicts: tuple[ReplayedVerdict, ...]
    environments: dict[str, tuple[EnvironmentInfo, ...]]
    faults: dict[str, Failure]


@dataclass(frozen=True)
class _Stored:
    trial: Trial
    oracle: Oracle
    verdict: Verdict

    def replayed(self, observed: Outcome | None, reason: str | None) -> ReplayedVerdict:
        return ReplayedVerdict(
            case=self.trial.case,
            oracle=self.oracle.id,
            reviewer=self.trial.reviewer,
            repeat=self.trial.repeat,
            recorded=self.verdict.outcome,
            observed=observed,
            reason=reason,
        )


def replay(benchmark: Path | str, config: Config | None = None) -> ReplayResult:
    """Run every stored fix against its oracles again. It changes no report, and calls no model.

    Args:
        benchmark: The benchmark's folder.
        config: The cases, the clones and the sandbox.

    Example:
        >>> replay("crab", Config(case=("sympy__*",))).verdicts
    """
    context = Context(benchmark, config)
    case_ids = [case for case in context.case_ids() if any(_stored(context, case))]
    lacking = context.lacking_clones(case_ids)
    if lacking and len(lacking) == len(case_ids):
        raise SetupError(f"nothing can be replayed: {next(iter(lacking.values()))}")
    with context.executing() if case_ids else nullcontext():
        work = partial(_replay_case, context, lacking)
        parts = in_parallel("replaying", work, case_ids, context.width)
    return ReplayResult(
        verdicts=tuple(verdict for part in parts for verdict in part.verdicts),
        environments={case: used for part in parts for case, used in part.environments.items()},
        faults={case: fault for part in parts for case, fault in part.faults.items()},
    )


def _stored(context: Context, case_id: str) -> Iterator[_Stored]:
    oracles = {oracle.id: oracle for oracle in context.bench.oracles(case_id)}
    for entrant in context.bench.entrants():
        for trial in context.bench.results(case_id).trials(entrant):
            for verdict in trial.verdicts:
                if verdict.oracle in oracles:
                    yield _Stored(trial, oracles[verdict.oracle], verdict)


def _replay_case(context: Context, lacking: dict[str, str], case_id: str) -> ReplayResult:
    stored = list(_stored(context, case_id))
    reason, faults = lacking.get(case_id), {}
    if reason is None:
        try:
            grader = open_grader(context, case_id, save=False)
            grader.choose_environments()
            return _execute(grader, stored)
        except StepError as error:
            log.warning("%s: %s", case_id, error)
            reason, faults = str(error), {case_id: Failure.of(error)}
    verdicts = tuple(one.replayed(None, reason) for one in stored)
    return ReplayResult(verdicts=verdicts, environments={}, faults=faults)


def _execute(grader: Grader, stored: list[_Stored]) -> ReplayResult:
    # Not `grader.grade`, which would hand back the very verdicts that are being checked.
    observed: dict[tuple[str, str], Verdict] = {}
    verdicts = []
    for one in stored:
        oracle, patch = one.oracle, one.trial.fix.patch if one.trial.fix else ""
        if oracle.id in grader.set_aside:
            verdicts.append(one.replayed(None, grader.set_aside[oracle.id]))
        elif one.verdict.oracle_digest != oracle.digest:
            verdicts.append(one.replayed(None, "the oracle was edited after this verdict"))
        else:
            if (oracle.id, patch) not in observed:
                environment = grader.environments[oracle.language]
                reference = {"reference_patch": grader.references[oracle.id]}
                observed[oracle.id, patch] = environment.run(
                    oracle.model_copy(update=reference), patch
                )
            verdict = observed[oracle.id, patch]
            verdicts.append(one.replayed(verdict.outcome, verdict.reason))
    rebuilt = {grader.case.id: grader.standing.environments} if grader.verified else {}
    return ReplayResult(verdicts=tuple(verdicts), environments=rebuilt, faults={})
