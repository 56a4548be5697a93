"""Find an environment in which a case's oracles fail on the head and pass on a reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reviewproof import environments
from reviewproof.engine.context import Context
from reviewproof.environments import BuildFailure, BuildRequest, Environment
from reviewproof.git import Checkout
from reviewproof.records import Case, Oracle, Recipe, SetAside, Standing, Verdict, digest
from reviewproof.store import Stored
from reviewproof.util.errors import StepError


@dataclass
class PreparedCase:
    """A case with the best environment found for each language."""

    context: Context
    case: Case
    checkout: Checkout
    oracles: list[Oracle]
    environments: dict[str, Environment] = field(default_factory=dict)  # by language
    references: dict[str, str] = field(default_factory=dict)  # by oracle: the patch that passed
    set_aside: dict[str, str] = field(default_factory=dict)  # by oracle: the reason
    # Environments and oracles that were seen to pass here, and not only in a stored verdict.
    _working: set[tuple[str, str]] = field(default_factory=set)

    @property
    def verified(self) -> list[Oracle]:
        return [oracle for oracle in self.oracles if oracle.id in self.references]

    @property
    def standing(self) -> Standing:
        return Standing(
            environments=tuple(environment.info for environment in self.environments.values()),
            set_aside=tuple(
                SetAside(oracle=o.id, oracle_digest=o.digest, reason=self.set_aside[o.id])
                for o in self.oracles
                if o.id in self.set_aside
            ),
        )

    def grade(
        self, oracle: Oracle, patch: str, repeat: int = 0, environment: Environment | None = None
    ) -> Stored[Verdict]:
        """The oracle's verdict on a patch. An equal patch in the same repeat is run only once."""
        chosen = environment or self.environments[oracle.language]
        limits = self.context.test_limits
        inputs = {
            "head": self.checkout.head,
            "environment": chosen.info.key,
            "oracle": [oracle.id, oracle.digest],
            "patch": digest(patch),
            "limits": [limits.seconds, limits.memory_mb],
            "repeat": repeat,
        }
        results = self.context.bench.results(self.case.id)
        return results.step("verdict", inputs, Verdict, lambda _: self._run(chosen, oracle, patch))

    def _run(self, environment: Environment, oracle: Oracle, patch: str) -> Verdict:
        """The environment may have been verified long ago, or on another machine.

        So before a fix is blamed, the reference must pass here too, once.
        """
        verdict = environment.run(oracle, patch)
        pair, reference = (environment.info.key, oracle.id), self.references.get(oracle.id)
        if verdict.outcome != "passed":
            if pair in self._working or not reference or patch in ("", reference):
                return verdict
            check = environment.run(oracle, reference)
            if check.outcome != "passed":
                why = check.reason or check.outcome
                message = f"oracle {oracle.id} no longer passes on its reference fix ({why})"
                raise StepError("reference", "environment", message)
        self._working.add(pair)
        return verdict

    def reference_patches(self, oracle: Oracle) -> Iterator[str]:
        """Patches that should pass the oracle: its own, then the PR's final commit."""
        if oracle.reference_patch:
            yield oracle.reference_patch
        clone = self.checkout.clone
        if self.case.final and (final := clone.commit(self.case.final)):
            yield clone.patch(self.checkout.head, final)

    def candidates(
        self, language: str, oracles: Sequence[Oracle], recipe: Recipe | None = None
    ) -> Iterator[Environment | BuildFailure]:
        context = self.context
        recipe = recipe or context.config.recipe_for(self.case, context.bench.recipe(self.case.id))
        cache = context.cache / "environments"
        request = BuildRequest(
            self.checkout, oracles, recipe, context.sandbox, cache, context.test_limits
        )
        return environments.candidates(language, request)


def prepare(context: Context, case_id: str, *, save: bool = True) -> PreparedCase:
    """Raises StepError for a fault of ours. What can't be verified is set aside with a reason.

    With `save`, what the clone adds to the case (its base and diff) is stored.
    """
    case, checkout = context.open_case(case_id, save=save)
    prepared = PreparedCase(context, case, checkout, context.bench.oracles(case_id))
    for language in sorted({oracle.language for oracle in prepared.oracles}):
        _choose_environment(prepared, language)
    return prepared


def _choose_environment(prepared: PreparedCase, language: str) -> None:
    """Take the first candidate that verifies every oracle, else the one that verifies most."""
    oracles = [oracle for oracle in prepared.oracles if oracle.language == language]
    best: dict[str, str] | None = None
    reasons: dict[str, str] = {}
    for candidate in prepared.candidates(language, oracles):
        if isinstance(candidate, BuildFailure):
            reasons = reasons or {o.id: f"no environment: {candidate.reason}" for o in oracles}
            continue
        references, problems = _verify(prepared, candidate, oracles)
        if best is None or len(references) > len(best):
            best, reasons = references, problems
            prepared.environments[language] = candidate
        if not problems:
            break
    prepared.references |= best or {}
    for oracle in oracles:
        if oracle.id not in prepared.references:
            prepared.set_aside[oracle.id] = reasons.get(oracle.id, "no environment could be built")


def _verify(
    prepared: PreparedCase, environment: Environment, oracles: Sequence[Oracle]
) -> tuple[dict[str, str], dict[str, str]]:
    references, problems = {}, {}
    for oracle in oracles:
        if prepared.grade(oracle, "", environment=environment).value.outcome == "passed":
            problems[oracle.id] = "passes on the untouched head"
            continue
        problem = "no reference fix: the clone lacks the PR's final commit"
        for patch in prepared.reference_patches(oracle):
            verdict = prepared.grade(oracle, patch, environment=environment).value
            if verdict.outcome == "passed":
                references[oracle.id] = patch
                break
            problem = f"does not pass on the reference fix ({verdict.reason or verdict.outcome})"
        else:
            problems[oracle.id] = problem
    return references, problems
