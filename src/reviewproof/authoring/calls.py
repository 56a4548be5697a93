"""Calls to the model and the fixer, each stored under its inputs and so paid for once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from reviewproof.engine.executor import Call, Tool
from reviewproof.engine.grader import Grader
from reviewproof.engine.steps import Step, run_step
from reviewproof.llm import Model, count_tokens, render_prompt
from reviewproof.records import Comment, Fix, StepResult, Usage, digest
from reviewproof.records.journal import Journal
from reviewproof.reviewers.controls import control_review
from reviewproof.store.authoring import Stage
from reviewproof.util.errors import SetupError, StepError

A = TypeVar("A", bound=BaseModel)
S = TypeVar("S", bound=StepResult)


@dataclass(frozen=True)
class Question(Generic[A]):
    """A prompt and its answer's shape. In the key, `identity` stands for a prompt that varies."""

    name: str
    prompt: str
    answer: type[A]
    identity: str | None = None


def render(name: str, **values: object) -> str:
    return render_prompt(f"authoring/prompts/{name}.md", **values).strip() + "\n"


class _Answered(StepResult):
    answer: dict[str, Any] | None = None


@dataclass
class Calls:
    """The paid calls of `build`. One that fails raises StepError; costs add up in `usage`."""

    grader: Grader
    model: Model
    fixer: Tool
    usage: dict[Stage, Usage] = field(default_factory=dict)

    def ask(self, stage: Stage, question: Question[A]) -> A:
        inputs = {
            "model": [self.model.name, self.model.settings],
            "prompt": digest(question.identity or question.prompt),
            "answer": digest(question.answer.model_json_schema()),
        }

        def work(journal: Journal) -> _Answered:
            needed = count_tokens(question.prompt) + self.model.overhead(question.answer)
            if needed > self.model.room:  # some servers would cut it silently
                message = (
                    f"a prompt of about {needed} tokens is too long for {self.model.name}; "
                    "if it takes more, set `window` in its [models] table"
                )
                raise StepError("too-long", "provider", message)
            journal.in_code = question.prompt.__contains__
            answer = self.model.ask(question.prompt, question.answer, journal)
            return _Answered(answer=answer.model_dump(mode="json"))

        answered = self._step(stage, question.name, inputs, _Answered, work)
        return question.answer.model_validate(answered.answer)

    def fix(self, comment: Comment) -> str:
        """The fixer's patch for what the reviewers wrote, without the author's replies."""
        case, context = self.grader.case, self.grader.context
        alone = case.model_copy(update={"comments": (comment,)})
        findings = control_review("human", alone).findings
        inputs = {
            "change": digest(case.change),
            "findings": digest(findings),
            "fixer": self.fixer.profile,
        }

        def work(journal: Journal) -> Fix:
            call = Call(self.fixer, case, 0, (findings,), self.grader.environment_for(self.fixer))
            return Fix(patch=context.executor.call(call, self.grader.checkout, journal))

        return self._step("validation", "validation", inputs, Fix, work).patch

    def _step(
        self,
        stage: Stage,
        name: str,
        inputs: dict[str, Any],
        result: type[S],
        work: Callable[[Journal], S],
    ) -> S:
        context = self.grader.context
        results = context.bench.results(self.grader.case.id)
        tool = self.fixer if stage == "validation" else None
        value = run_step(context, Step(results, f"build/{name}", inputs, result, tool), work).value
        is_free = stage == "validation" and not self.fixer.profile.paid
        usage = value.usage or Usage(dollars=0 if is_free or value.failure else None)
        self.usage[stage] = self.usage[stage] + usage if stage in self.usage else usage
        if value.failure and value.failure.kind == "auth":  # so would every other call
            raise SetupError(value.failure.message)
        value.raise_if_unsettled()
        return value
