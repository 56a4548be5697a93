"""The grader: finds a case's environments, verifies its oracles, and runs them on fixes."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reviewproof.engine.context import Context
from reviewproof.engine.executor import EnvironmentRequest, Tool
from reviewproof.engine.shams import passes_as_comment, passes_when_emptied
from reviewproof.engine.subject import CannotCheck, Subject
from reviewproof.environments import BuildFailure, Environment
from reviewproof.git import Checkout
from reviewproof.records import Case, Oracle, Recipe, SetAside, Standing, Verdict, digest
from reviewproof.store import Stored

log = logging.getLogger(__name__)

# Raise it when a change to grading could change a verdict. Stored fixes are then graded again.
GRADING_VERSION = 2
NO_BASE = "the base is unknown, so no reviewer can be shown the change"
_REMOVAL = re.compile(
    r"\b(remov|delet|drop|revert|unused|unnecessar|redundant|leftover|not needed|no need)", re.I
)


@dataclass(frozen=True)
class Verification:
    """An oracle's verdicts on the head and on a reference fix: the one that passed, if any."""

    on_head: Verdict
    on_reference: Verdict | None
    reference: str | None

    @property
    def reference_passed(self) -> bool:
        return self.on_reference is not None and self.on_reference.outcome == "passed"

    @property
    def problem(self) -> str | None:
        if self.on_head.outcome == "passed":
            return "passes on the untouched head"
        if self.on_reference is None:
            return "no reference fix: the clone lacks the PR's final commit"
        why = self.on_reference.reason or self.on_reference.outcome
        return None if self.reference_passed else f"does not pass on the reference fix ({why})"


@dataclass
class Grader:
    """Grades one case. Neither the case nor its oracles need to be saved."""

    context: Context
    case: Case
    checkout: Checkout
    oracles: list[Oracle]
    environments: dict[str, Environment] = field(default_factory=dict)  # by language
    references: dict[str, str] = field(default_factory=dict)  # by oracle: the patch that passed
    set_aside: dict[str, str] = field(default_factory=dict)  # by oracle: the reason

    @property
    def verified(self) -> list[Oracle]:
        """The oracles that count."""
        return [o for o in self.oracles if o.id in self.references and o.id not in self.set_aside]

    @property
    def lacks_base(self) -> bool:
        return self.checkout.base is None and not self.case.change.diff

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

    def environment_for(self, tool: Tool) -> Environment | None:
        """The environment of the first oracle that counts, for a fixer that asks for one."""
        languages = [*(oracle.language for oracle in self.verified), *self.environments]
        wanted = languages and getattr(tool.loaded, "uses_environment", False)
        return self.environments.get(languages[0]) if wanted else None

    def grade(
        self,
        oracle: Oracle,
        patch: str,
        repeat: int = 0,
        environment: Environment | None = None,
        reference: str | None = None,
    ) -> Stored[Verdict]:
        """Return the oracle's verdict on a patch. An equal patch in one repeat is run only once."""
        chosen = environment or self.environments[oracle.language]
        reference = (reference or self.references.get(oracle.id)) if patch else None
        limits = self.context.test_limits
        inputs = {
            "grading": GRADING_VERSION,
            "head": self.checkout.head + self.checkout.gaps,
            "environment": chosen.info.key,
            "oracle": [oracle.id, oracle.digest],
            "patch": digest(patch),
            "reference": digest(reference),
            "limits": [limits.seconds, limits.memory_mb],
            "repeat": repeat,
        }
        test = oracle.model_copy(update={"reference_patch": reference})
        return self.context.bench.results(self.case.id).step(
            "verdict",
            inputs,
            Verdict,
            lambda _: chosen.run(test, patch),
            redo=lambda verdict: verdict.cut_short and patch == reference,  # a busy machine's
        )

    def verify(self, oracle: Oracle, environment: Environment | None = None) -> Verification:
        """Run the oracle on the head, and on its own reference and then the PR's final commit."""
        on_head = self.grade(oracle, "", environment=environment).value
        found = Verification(on_head, None, None)
        for patch in filter(None, self._reference_patches(oracle)):
            verdict = self.grade(oracle, patch, environment=environment, reference=patch).value
            found = Verification(on_head, verdict, patch)
            if found.reference_passed:
                break
        return found

    def _reference_patches(self, oracle: Oracle) -> Iterator[str | None]:
        yield oracle.reference_patch
        clone = self.checkout.clone
        if self.case.final and (final := clone.commit(self.case.final)):
            yield clone.patch(self.checkout.head, final)

    def subject(self, oracle: Oracle, reference: str | None) -> Subject:
        """The oracle, ready for sham fixes and the audit's other checks."""

        def run(test: Oracle, patch: str, repeat: int) -> Verdict:
            return self.grade(test, patch, repeat, reference=reference).value

        return Subject(oracle, oracle.comment_in(self.case), self.checkout, reference, run)

    def candidates(
        self, language: str, oracles: Sequence[Oracle], recipe: Recipe | None = None
    ) -> Iterator[Environment | BuildFailure]:
        context = self.context
        recipe = recipe or context.config.recipe_for(self.case, context.bench.recipe(self.case.id))
        request = EnvironmentRequest(self.case, language, oracles, recipe)
        return context.executor.environments(request, self.checkout)

    def choose_environments(self, recipe: Recipe | None = None) -> None:
        """Verify every oracle, and set aside those that no environment verifies.

        Raises StepError for a fault of ours.
        """
        for language in sorted({oracle.language for oracle in self.oracles}):
            self._choose_environment(language, recipe)

    def _choose_environment(self, language: str, recipe: Recipe | None) -> None:
        """Take the first candidate that verifies every oracle, else the one that verifies most."""
        oracles = [oracle for oracle in self.oracles if oracle.language == language]
        best: dict[str, str] | None = None
        reasons: dict[str, str | None] = {}
        for candidate in self.candidates(language, oracles, recipe):
            if isinstance(candidate, BuildFailure):
                reasons = reasons or {o.id: f"no environment: {candidate.reason}" for o in oracles}
                continue
            checks = {oracle.id: self.verify(oracle, candidate) for oracle in oracles}
            passed = {name: c.reference or "" for name, c in checks.items() if not c.problem}
            if best is None or len(passed) > len(best):
                best, reasons = passed, {name: check.problem for name, check in checks.items()}
                self.environments[language] = candidate
            if len(passed) == len(oracles):
                break
            name, why = next((name, c.problem) for name, c in checks.items() if c.problem)
            place = candidate.info.description
            log.info(
                "%s: in %s, %s %s; looking for another environment", self.case.id, place, name, why
            )
        self.references |= best or {}
        for oracle in oracles:
            if oracle.id not in self.references:
                self.set_aside[oracle.id] = reasons.get(oracle.id) or "no environment was built"

    def set_aside_weak_oracles(self) -> None:
        """Try the sham fixes, except on accepted oracles and the project's own tests."""
        for oracle in self.verified:
            is_written = oracle.source == "comments" or oracle.author == "person"
            if is_written and oracle.decision != "accepted" and (how := self._sham(oracle)):
                self.set_aside[oracle.id] = f"a sham fix passes: the test {how}"

    def _sham(self, oracle: Oracle) -> str | None:
        subject = self.subject(oracle, self.references[oracle.id])
        asks_for_removal = subject.comment and _REMOVAL.search(subject.comment.request)
        for check in (passes_as_comment, *([] if asks_for_removal else [passes_when_emptied])):
            try:
                if how := check(subject):
                    return how
            except CannotCheck:
                continue
        return None


def open_grader(context: Context, case_id: str, *, save: bool = True) -> Grader:
    """A stored case's grader, before anything is run. With `save`, its base and diff are stored."""
    case, checkout = context.open_case(case_id, save=save)
    return Grader(context, case, checkout, context.bench.oracles(case_id))


def prepare_case(
    context: Context, case: Case, oracles: Sequence[Oracle], checkout: Checkout
) -> Grader:
    """A grader whose `verified` oracles are those that `run` scores."""
    grader = Grader(context, case, checkout, list(oracles))
    if grader.lacks_base:
        grader.set_aside = {oracle.id: NO_BASE for oracle in oracles}
    else:
        grader.choose_environments()
        grader.set_aside_weak_oracles()
    return grader
