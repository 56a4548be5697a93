"""The environment stage: find one in which the commented code loads, or have a model repair it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from reviewproof.authoring.calls import Calls
from reviewproof.authoring.repair import probe, repair_question
from reviewproof.engine.grader import Grader
from reviewproof.environments import BuildFailure, Environment
from reviewproof.records import Oracle, Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Found:
    """With both, tests run in `environment` but the commented code does not load there."""

    environment: Environment | None
    failure: BuildFailure | None


def find_environment(calls: Calls, language: str, files: Sequence[str], repairs: int) -> Found:
    """Find or repair an environment. A working repair is saved if the case has no recipe."""
    grader = calls.grader
    case, context = grader.case, grader.context
    test = probe(language, grader.checkout, files)
    stored = context.bench.recipe(case.id)
    recipe = context.config.recipe_for(case, stored)
    first = _try(grader, language, test, recipe)
    if first.failure is None or stored is not None:
        return first
    attempts = [(recipe, first.failure)]
    for _ in range(repairs):
        repair = calls.ask("environment", repair_question(language, grader.checkout, attempts))
        proposed = repair.as_recipe()
        recipe = context.config.recipe_for(case, proposed)
        found = _try(grader, language, test, recipe)
        if found.failure is None:
            context.bench.save_recipe(case.id, proposed)
            log.info("%s: saved a repaired environment.toml", case.id)
            return found
        attempts.append((recipe, found.failure))
    return first


def _try(grader: Grader, language: str, test: Oracle | None, recipe: Recipe) -> Found:
    """The first candidate in which the probe passes; else the first in which it runs at all."""
    unbuilt: BuildFailure | None = None
    limited: Found | None = None
    for candidate in grader.candidates(language, [test] if test else [], recipe):
        if isinstance(candidate, BuildFailure):
            unbuilt = unbuilt or candidate
            continue
        if test is None:
            return Found(candidate, None)
        verdict = grader.grade(test, "", environment=candidate).value
        # The head may fail to load through the very fault that a comment points out.
        if verdict.outcome == "passed" or grader.verify(test, candidate).reference_passed:
            return Found(candidate, None)
        reason = f"the commented code does not load in {candidate.info.description}"
        failure = BuildFailure(reason, verdict.output)
        if verdict.outcome == "failed":
            limited = limited or Found(candidate, failure)
        else:
            unbuilt = unbuilt or failure
    if limited and limited.failure and unbuilt:
        told = f"{unbuilt.reason}\n{unbuilt.log}\n{limited.failure.log}"
        return Found(limited.environment, BuildFailure(limited.failure.reason, told))
    return limited or Found(None, unbuilt or BuildFailure("there is nothing to build it from"))
