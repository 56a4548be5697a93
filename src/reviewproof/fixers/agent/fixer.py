"""`agent:MODEL`: a small tool loop. The model is called from the host; tools run in the sandbox."""

import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from reviewproof.contracts import Services, Spec, Task
from reviewproof.fixers.agent.tools import TOOLS, Workbench
from reviewproof.fixers.prompt import MAX_DIFF_TOKENS, fix_prompt, fix_prompt_version
from reviewproof.llm import (
    Request,
    ToolResult,
    Turn,
    count_tokens,
    model_named_in,
    render_prompt,
    turn_text,
)
from reviewproof.records import Finding, Profile, Record, digest
from reviewproof.records.journal import Journal
from reviewproof.util.errors import InputError, StepError
from reviewproof.util.text import error_line

_DEFAULT_DOLLARS = 2.0
_MAX_OUTPUT_TOKENS = 6000
_FORGOTTEN = "(Removed to make room. Call the tool again if you need this.)"
_LOOK_FIRST = "Read the code with a tool before you answer, even if nothing needs to change."


class _Options(Record):
    model: str | dict[str, object] | None = None
    max_steps: int = Field(default=40, ge=1, le=1000)
    timeout: float = Field(default=600, gt=0, le=86_400)
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)


class AgentFixer:
    uses_environment = True

    def __init__(self, spec: Spec, services: Services) -> None:
        self._options = options = spec.parse_options(_Options)
        self._model = model = model_named_in(spec, options.model, services, fault="fixer")
        if options.max_cost is not None and not model.priced:
            raise InputError(
                f"{spec.name}: max_cost can't count {model.name}, which has no known price; "
                "set input_price and output_price in its [models] table"
            )
        self._dollars = options.max_cost or _DEFAULT_DOLLARS
        self._system = render_prompt("fixers/agent/system.md", steps=options.max_steps)
        self._room = model.room - count_tokens(f"{self._system}{TOOLS}")
        self.profile = Profile(
            kind="agent",
            model=model.name,
            settings={
                "model": model.settings,
                "max_steps": options.max_steps,
                "timeout": float(options.timeout),
                "max_cost": self._dollars,
                "prompt": digest([self._system, TOOLS, fix_prompt_version()]),
            },
            paid=True,
            confined=model.confined,
        )

    def fix(self, task: Task, findings: Sequence[Finding]) -> str:
        self._model.check_budget()  # once: a fix that stopped halfway would be paid for twice
        diff_tokens = min(MAX_DIFF_TOKENS, self._room // 4)
        prompt = fix_prompt(task.change, findings, diff_tokens=diff_tokens)
        if count_tokens(prompt) > self._room:
            message = f"the findings don't fit the window of {self._model.name}"
            raise StepError("too-long", "fixer", message)
        if count_tokens(task.change.diff or "") > diff_tokens:
            task.journal.note("the fixer's prompt holds only the start of the diff")
        task.journal.log("system prompt", self._system)
        task.journal.log("prompt", prompt)
        with task.session() as session:
            bench = Workbench(session, task.dependencies, min(_MAX_OUTPUT_TOKENS, self._room // 4))
            limit = self._work([prompt], bench, task.journal)
            patch = task.capture(session)
        if limit and not patch:  # that says nothing about the review
            raise StepError("no-edit", "fixer", f"the fixer reached its {limit} with no edit")
        if limit:
            task.journal.note(f"the fixer was stopped at its {limit}")
        return patch

    def _work(self, turns: list[Turn], bench: Workbench, journal: Journal) -> str | None:
        """The limit that ended the work, or None if the model did."""
        deadline, spent = time.monotonic() + self._options.timeout, 0.0
        for step in range(self._options.max_steps):
            if not _make_room(turns, self._room):
                return f"window of {self._model.window} tokens"
            request = Request(self._system, tuple(turns), tools=TOOLS)
            reply = self._model.send(request, journal)
            self._model.check_ending(reply)
            if not reply.calls and any(isinstance(turn, ToolResult) for turn in turns):
                return None
            turns.append(reply)
            if not reply.calls:
                self._check_words(reply.text, is_first=step == 0)
                journal.log("prompt", _LOOK_FIRST)
                turns.append(_LOOK_FIRST)
            for call in reply.calls:
                turns.append(result := bench.use(call, deadline - time.monotonic()))
                journal.log(f"result of {call.name}", result.text)
            if (spent := spent + (self._model.cost_of(request, reply) or 0)) >= self._dollars:
                return f"cost limit of ${self._dollars:g}"
            if time.monotonic() >= deadline:
                return f"time limit of {self._options.timeout:g} s"
        return f"limit of {self._options.max_steps} steps"

    def _check_words(self, text: str, *, is_first: bool) -> None:
        """Words may be a fair refusal to change anything, or an error. Only a model then looks."""
        if not text.strip():
            raise StepError("malformed", "fixer", f"{self._model.name} gave a blank answer")
        if not is_first:
            said = error_line(text, 200)
            raise StepError("no-tool", "fixer", f"{self._model.name} used no tool; it said: {said}")


def _make_room(turns: list[Turn], room: int) -> bool:
    """Forget the oldest tool results until the conversation fits."""
    excess = sum(count_tokens(turn_text(turn)) for turn in turns) - room
    for index, turn in enumerate(turns[:-1]):
        if excess > 0 and isinstance(turn, ToolResult) and len(turn.text) > len(_FORGOTTEN):
            excess -= count_tokens(turn.text) - count_tokens(_FORGOTTEN)
            turns[index] = replace(turn, text=_FORGOTTEN)
    return excess <= 0
