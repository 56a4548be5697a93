"""`replay`: run stored fixes against the oracles again, and compare with the stored verdicts."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import PreparedCase, prepare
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
    """Execute every stored fix again. Reports are not changed, and no model is called."""
    context = Context(benchmark, config)
    case_ids = [case for case in context.case_ids() if any(_stored(context, case))]
    if case_ids:
        _ = context.sandbox
    lacking = context.lacking_clones(case_ids)
    if lacking and len(lacking) == len(case_ids):
        raise SetupError(f"nothing can be replayed: {next(iter(lacking.values()))}")
    work = partial(_replay_case, context, lacking)
    parts = in_parallel("replaying", work, case_ids, context.config.jobs)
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
            return _execute(prepare(context, case_id, save=False), stored)
        except StepError as error:
            log.warning("%s: %s", case_id, error)
            reason, faults = str(error), {case_id: Failure.of(error)}
    verdicts = tuple(one.replayed(None, reason) for one in stored)
    return ReplayResult(verdicts=verdicts, environments={}, faults=faults)


def _execute(prepared: PreparedCase, stored: list[_Stored]) -> ReplayResult:
    # Not `prepared.grade`, which would hand back the very verdicts that are being checked.
    observed: dict[tuple[str, str], Verdict] = {}
    verdicts = []
    for one in stored:
        oracle, patch = one.oracle, one.trial.fix.patch if one.trial.fix else ""
        if oracle.id in prepared.set_aside:
            verdicts.append(one.replayed(None, prepared.set_aside[oracle.id]))
        elif one.verdict.oracle_digest != oracle.digest:
            verdicts.append(one.replayed(None, "the oracle was edited after this verdict"))
        else:
            if (oracle.id, patch) not in observed:
                environment = prepared.environments[oracle.language]
                observed[oracle.id, patch] = environment.run(oracle, patch)
            verdict = observed[oracle.id, patch]
            verdicts.append(one.replayed(verdict.outcome, verdict.reason))
    rebuilt = {prepared.case.id: prepared.standing.environments} if prepared.verified else {}
    return ReplayResult(verdicts=tuple(verdicts), environments=rebuilt, faults={})
