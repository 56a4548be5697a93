"""A model that gives typed answers and accounts for every call."""

import json
import logging
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from reviewproof.contracts import Services, Spec
from reviewproof.llm.answers import BadAnswer, read_answer
from reviewproof.llm.command import CommandTransport
from reviewproof.llm.endpoint import Endpoint, find_endpoint
from reviewproof.llm.messages import Reply, Request, Tokens, Transport, Turn, turn_text
from reviewproof.llm.options import ModelOptions, ModelSpec, read_options
from reviewproof.llm.prices import Prices
from reviewproof.llm.prompts import render_prompt
from reviewproof.llm.text import count_tokens
from reviewproof.records import Usage, digest
from reviewproof.records.journal import Journal
from reviewproof.util import secrets
from reviewproof.util.errors import Fault, InputError, StepError

log = logging.getLogger(__name__)

A = TypeVar("A", bound=BaseModel)

DEFAULT_WINDOW = 32_768
_ANSWER_ROOM = 32_000
_RESULT_OPTIONS = {"max_tokens", "temperature", "thinking", "constrain", "repairs"}


def open_model(spec: ModelSpec, services: Services, *, fault: Fault = "provider") -> "Model":
    """Raises InputError or SetupError for a wrong spec or a missing key or program. Sends nothing.

    `fault` is who answers for a truncated, refused or malformed answer.
    """
    return Model(read_options(spec, services.models), services, fault)


def model_named_in(
    entry: Spec, option: ModelSpec | None, services: Services, *, fault: Fault
) -> "Model":
    """The model of `kind:MODEL`, or of the entry's `model` option."""
    if entry.argument and option:
        raise InputError(f"{entry.name}: a model is named both in `spec` and in `model`")
    if not (spec := entry.argument or option):
        raise InputError(f"{entry.name}: name a model, as in {entry.kind}:openai:NAME")
    return open_model(spec, services, fault=fault)


class Model:
    """Safe to share between threads.

    `settings` holds all that can change an answer, and no key. `room` is how many tokens a prompt
    may have. `confined` is false for a command, which could look anything up.
    """

    def __init__(self, options: ModelOptions, services: Services, fault: Fault) -> None:
        is_command = options.kind == "cmd"
        endpoint = None if is_command else find_endpoint(options, dry_run=services.dry_run)
        self._options = options
        self._budget = services.budget
        self._fault: Fault = fault
        self._prices = Prices(options, endpoint)
        self.name = options.name or (endpoint.model if endpoint else f"cmd:{options.argument}")
        self.confined = endpoint is not None
        self.window = options.window or self._prices.window or DEFAULT_WINDOW
        self.room = self.window - (options.max_tokens or min(_ANSWER_ROOM, self.window // 4))
        self._check_limits()
        self._transport, address = _connect(options, endpoint, services)
        self.settings: dict[str, JsonValue] = {
            **address,
            **options.model_dump(include=_RESULT_OPTIONS, exclude_none=True),
            "window": self.window,
            "wording": digest(
                [_wording("answer", schema="{schema}"), _wording("repair", problem="{problem}")]
            ),
        }

    @property
    def priced(self) -> bool:
        return self._prices.known

    @property
    def free(self) -> bool:
        return self.price(1, 1) == 0

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._prices.dollars(Tokens(input_tokens, output_tokens))

    def overhead(self, answer: type[BaseModel], system: str = "") -> int:
        """The tokens that `ask` sends beside the prompt."""
        return count_tokens(_system(system, answer))

    def ask(
        self,
        prompt: str,
        answer: type[A],
        journal: Journal,
        *,
        system: str = "",
        begun: bool = False,
    ) -> A:
        """An answer that fails `answer`'s validation goes back with the reason, a few times.

        Raises Stopped if the budget is spent, and StepError if there is no good answer.
        With `begun`, the budget is not checked: stopping would waste the step's earlier calls.
        """
        if not begun:
            self.check_budget()
        schema, system = answer.model_json_schema(), _system(system, answer)
        journal.log("system prompt", system)
        journal.log("prompt", prompt)
        turns: list[Turn] = [prompt]
        for repairs_left in range(self._options.repairs, -1, -1):
            reply = self.send(Request(system, turns, schema), journal)
            self.check_ending(reply)
            try:
                return read_answer(reply.text, answer)
            except BadAnswer as error:
                problem = str(error)
            if repairs_left:
                repair = _wording("repair", problem=problem)
                journal.log("prompt", repair)
                turns = [prompt, Reply(reply.text.strip() or "(nothing)"), repair]
        asked = self._options.repairs + 1
        message = f"{self.name} gave no usable answer in {asked} tries: {problem}"
        raise StepError("malformed", self._fault, secrets.redact(message))

    def check_budget(self) -> None:
        if not self.free:
            self._budget.check()

    def send(self, request: Request, journal: Journal) -> Reply:
        """One call, logged and charged. The budget is not checked, so work under way can finish."""
        if self._transport is None:
            raise StepError("dry-run", "harness", f"{self.name} was opened for an estimate only")

        def record(reply: Reply, title: str = "lost answer") -> None:
            usage = self._charge(request, reply)
            journal.spend(usage)
            heading = f"{title} of {self.name} ({_summary(usage)})"
            journal.log(heading, turn_text(reply) or "(nothing)")

        try:
            reply = self._transport.send(request, record)
        except StepError as error:
            journal.log(f"no answer: {error.kind}", error.message)
            raise
        record(reply, "answer")
        is_window_known = self._options.window or self._prices.window
        if reply.tokens and not is_window_known and _was_cut(request, reply.tokens.input):
            message = (
                f"{self.name} read only {reply.tokens.input:,} tokens of a longer prompt; give its "
                "server a larger context (OLLAMA_CONTEXT_LENGTH), and set `window` to the same"
            )
            raise StepError("cut-prompt", "provider", message)
        return reply

    def check_ending(self, reply: Reply) -> None:
        if reply.ended == "truncated":
            message = f"{self.name} ran out of tokens in mid-answer; raise its `max_tokens`"
            raise StepError("truncated", self._fault, message)
        if reply.ended == "refused":
            raise StepError("refused", self._fault, f"{self.name} declined to answer")

    def cost_of(self, request: Request, reply: Reply) -> float | None:
        """What a call counts for against limits. Without token counts, it goes by the text."""
        guess = Tokens(_size(request), count_tokens(turn_text(reply)))
        return self._prices.dollars(reply.tokens or guess)

    def _charge(self, request: Request, reply: Reply) -> Usage:
        dollars = self.cost_of(request, reply)
        self._budget.charge(dollars or 0)
        if reply.tokens is None:  # a guess is not stored as a cost
            return Usage(dollars=0 if self.free else None)
        return Usage(
            input_tokens=reply.tokens.input, output_tokens=reply.tokens.output, dollars=dollars
        )

    def _check_limits(self) -> None:
        if self.room < self.window // 8:
            raise InputError(
                f"the model {self.name}: `max_tokens` leaves too little of its window of "
                f"{self.window} tokens for a prompt; lower it, or set `window`"
            )
        if self._budget.limit is None or self.priced:
            return
        problem = f"the budget can't count {self.name}, which has no known price"
        advice = "set input_price and output_price in its [models] table (0 if it is free)"
        if self.confined:
            raise InputError(f"{problem}; {advice}")
        log.warning("%s; %s", problem, advice)


def _connect(
    options: ModelOptions, endpoint: Endpoint | None, services: Services
) -> tuple[Transport | None, dict[str, JsonValue]]:
    if endpoint is None:
        command = CommandTransport(options, services.folder)
        return command, command.settings
    where: dict[str, JsonValue] = {"model": endpoint.model, "api": endpoint.api}
    where["url"] = endpoint.url
    if services.dry_run:
        return None, where
    from reviewproof.llm.service import ServiceTransport  # seconds; now, not in a review's time

    return ServiceTransport(options, endpoint), where


def _wording(name: str, **values: str) -> str:
    return render_prompt(f"llm/{name}.md", **values).strip()


def _system(system: str, answer: type[BaseModel]) -> str:
    shape = _wording("answer", schema=json.dumps(answer.model_json_schema()))
    return f"{system.strip()}\n\n{shape}".strip()


def _summary(usage: Usage) -> str:
    cost = "cost unknown" if usage.dollars is None else f"${usage.dollars:.6f}"
    if usage.input_tokens is None:
        return cost
    return f"{usage.input_tokens} tokens in, {usage.output_tokens} out, {cost}"


def _size(request: Request) -> int:
    return count_tokens(request.system + "".join(map(turn_text, request.turns)))


def _was_cut(request: Request, read: int) -> bool:
    """Whether a server silently dropped part of the prompt, to go by the tokens that it `read`.

    Ollama cuts a prompt to its context or to half of it, give or take two tokens. Dropped turns
    show only as a count that is far too low.
    """
    sent, is_round = _size(request), any(abs(read - 2**power) <= 2 for power in range(11, 16))
    return (is_round and sent > read) or (read > 2000 and sent > 3 * read)
