"""`llm:MODEL`: one question to a model, with the diff and some of the repository."""

from importlib.resources import files
from typing import Annotated

from pydantic import Field, StringConstraints, model_validator

from reviewproof.contracts import Services, Spec, Task
from reviewproof.formats import admitted_failure, normalise_path
from reviewproof.formats.places import in_checkout, line_range
from reviewproof.llm import Form, Shape, count_tokens, model_named_in
from reviewproof.records import Edit, Finding, Profile, digest
from reviewproof.reviewers.agent_prompt import Instructions
from reviewproof.reviewers.excerpts import Page, describe, show_diff
from reviewproof.reviewers.llm.context import ContextOptions, show_context
from reviewproof.util.errors import InputError, StepError

# Raise it when code changes what the model is shown, so that stored reviews are made again.
_LAYOUT = 1
_USUAL_ANSWER_TOKENS = 2000
# The share of the room to fill, each time that the service calls the prompt too long.
_SHARES = (1, 0.6, 0.3)


class _Options(ContextOptions, Instructions):
    model: str | dict[str, object] | None = None


class _Remark(Form, sent_as="_Remark"):
    file: str | None = Field(None, description="The path, as in the diff's headings")
    start_line: int | None = None
    end_line: int | None = None
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        description="What is wrong, why, and what to do"
    )
    replacement: str | None = Field(
        None, description="New code for exactly those lines, indented, without line numbers"
    )


class Answer(Shape, sent_as="Answer"):
    findings: list[_Remark]

    @model_validator(mode="before")
    @classmethod
    def _is_no_failure(cls, answer: object) -> object:
        empty = isinstance(answer, dict) and answer.get("findings") == []
        if empty and (reason := admitted_failure(answer)):
            raise ValueError(f"it reports a failure in place of a review: {reason}")
        return answer


class LlmReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._options = options = spec.parse_options(_Options)
        self._model = model_named_in(spec, options.model, services, fault="reviewer")
        self._system = _system(options.read_instructions(services))
        self._room = self._model.room - self._model.overhead(Answer, self._system)
        if self._room < self._model.room // 4:
            raise InputError(
                f"{spec.name}: the instructions take {count_tokens(self._system)} tokens, which "
                f"leaves too little of the window of {self._model.name} ({self._model.window})"
            )
        self.profile = Profile(
            kind="llm",
            model=self._model.name,
            settings={
                "model": self._model.settings,
                "context": options.source,
                "k": options.most_files,
                "skeleton": options.skeletons,
                "prompt": digest([self._system, Answer.model_json_schema(), _LAYOUT]),
            },
            paid=True,
            sees_future=options.source == "oracle",
            confined=self._model.confined,
        )

    def review(self, task: Task) -> list[Finding]:
        self._model.check_budget()
        shares = list(_SHARES)
        while True:
            page, notes = self._page(task, shares.pop(0))
            try:
                answer = self._model.ask(str(page), Answer, task.journal, system=self._system)
                return [_finding(remark) for remark in answer.findings]
            except StepError as error:
                if error.kind != "too-long" or not shares:
                    raise
                notes = ["the service found the prompt too long; check the model's `window`"]
            finally:
                for note in notes:
                    task.journal.note(note)

    def estimate(self, task: Task) -> float | None:
        """Dollars for the real prompt and an answer of the usual length."""
        if not self._model.priced:
            return None
        page, _ = self._page(task, 1)
        answer = min(_USUAL_ANSWER_TOKENS, self._model.window - self._model.room)
        return self._model.price(self._model.room - page.room, answer)

    def _page(self, task: Task, share: float) -> tuple[Page, list[str]]:
        if not task.change.diff:
            raise StepError("no-diff", "environment", "the case has no diff to review")
        page = Page(int(self._room * share))
        describe(page, task.change)
        if not show_diff(page, task.change.diff):
            raise StepError("no-diff", "environment", "no part of the diff could be shown")
        notes = show_context(page, task, self._options)
        return page, [*notes, *(f"to fit the window, {cut}" for cut in page.cuts)]


def _system(instructions: str) -> str:
    own = files(__package__).joinpath("review.md").read_text(encoding="utf-8").strip()
    bridge = "The team's instructions follow. Where they differ from the above, they win."
    return "\n\n".join([own, bridge, instructions]) if instructions else own


def _finding(remark: _Remark) -> Finding:
    file = normalise_path(remark.file or "") or None
    start, end = line_range(remark.start_line, remark.end_line) if file else (None, None)
    edits = []
    if file and start and end and remark.replacement and in_checkout(file):
        text = remark.replacement.removesuffix("\n") + "\n"
        edits.append(Edit(file=file, start_line=start, end_line=end, text=text))
    return Finding(
        message=remark.message,
        file=file,
        start_line=start,
        end_line=end,
        edits=tuple(edits),
    )
