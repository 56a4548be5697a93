"""Models behind an HTTP API, through pydantic-ai. Every attempt that may be billed is counted."""

import asyncio
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai import messages
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from reviewproof.formats.shapes import storable
from reviewproof.llm.clients import Client
from reviewproof.llm.endpoint import Endpoint
from reviewproof.llm.messages import Ending, Reply, Request, Tokens, ToolCall, ToolResult, turn_text
from reviewproof.llm.options import ModelOptions
from reviewproof.llm.text import count_tokens
from reviewproof.util.errors import Fault, StepError
from reviewproof.util.interruption import check_interrupted
from reviewproof.util.text import error_line

_POLL_SECONDS = 0.1
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30
_RETRIED = ("rate-limit", "server", "timeout", "unreachable")
_ENDINGS: dict[str | None, Ending] = {"length": "truncated", "content_filter": "refused"}
# The first that fits names the failure.
_FAILURES: list[tuple[type[Exception], str, Fault]] = [
    (errors.ModelAuthenticationError, "auth", "provider"),
    (errors.ModelQuotaExceededError, "quota", "provider"),
    (errors.ModelRateLimitError, "rate-limit", "provider"),
    (errors.ModelContextWindowExceededError, "too-long", "harness"),
    (errors.ModelNotFoundError, "no-model", "provider"),
    (errors.ModelRequestTimeout, "timeout", "provider"),
    (TimeoutError, "timeout", "provider"),
    (errors.ModelTimeoutError, "timeout", "provider"),
    (errors.ModelConnectionError, "unreachable", "provider"),
    (errors.ModelUnavailableError, "server", "provider"),
    (errors.ModelServerError, "server", "provider"),
    (errors.ModelRequestRejectedError, "rejected", "provider"),
    (errors.ModelHTTPError, "rejected", "provider"),
    (Exception, "bad-response", "provider"),
]


class ServiceTransport:
    def __init__(self, options: ModelOptions, endpoint: Endpoint) -> None:
        self._options = options
        self._endpoint = endpoint
        self._tls = httpx2.create_ssl_context()
        self._client = Client(options, endpoint)

    def send(self, request: Request, lost: Callable[[Reply], None]) -> Reply:
        check_interrupted()
        # Not asyncio.run, which would wait for a client's thread that is past its time.
        loop = asyncio.new_event_loop()
        call = loop.create_task(self._with_retries(request, lost))
        try:
            while not loop.run_until_complete(asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
                check_interrupted()
            return call.result()
        finally:
            call.cancel()
            loop.run_until_complete(asyncio.wait([call]))
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()

    async def _with_retries(self, request: Request, lost: Callable[[Reply], None]) -> Reply:
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._options.timeout
        for retries in count():
            begun: list[messages.ModelResponse] = []
            try:
                async with asyncio.timeout_at(deadline):
                    return self._reply(await self._call(request, begun))
            except errors.ContentFilterError:
                return Reply("", ended="refused")
            except Exception as error:  # clients don't validate a body, and logins have their own
                failure = self._failure(error)
                if begun or _may_be_billed(error, failure):
                    lost(self._so_far(begun[0]) if begun else Reply(""))
                wait = getattr(error, "retry_after", None) or _backoff(retries)
            is_last = retries == self._options.retries or clock() + wait >= deadline
            if is_last or failure.kind not in _RETRIED:
                break
            await asyncio.sleep(wait)
        raise failure

    async def _call(
        self, request: Request, begun: list[messages.ModelResponse]
    ) -> messages.ModelResponse:
        """`begun` receives what a stream had delivered when it ended."""
        # A client belongs to one event loop, so each call has its own.
        async with httpx2.AsyncClient(verify=self._tls, timeout=self._options.timeout) as http:
            model, history = self._client.model(http, tools=bool(request.tools)), _history(request)
            how: dict[str, Any] = {
                "model_settings": self._client.settings(tools=bool(request.tools)),
                "model_request_parameters": self._parameters(request, model),
                "instrument": False,
            }
            if self._endpoint.api != "messages":
                return await model_request(model, list(history), **how)
            # Anthropic's long answers must be streamed, and only the stream knows a broken one.
            async with model_request_stream(model, list(history), **how) as stream:
                try:
                    async for _ in stream:
                        pass
                finally:
                    begun.append(stream.get())
                return begun[0]

    def _reply(self, response: messages.ModelResponse) -> Reply:
        given = (response.provider_details or {}).get("finish_reason")
        # Bedrock's client streams long answers by itself, and takes a cut stream for a whole one.
        if response.state == "incomplete" or (self._endpoint.api == "converse" and not given):
            said = "the answer's stream ended early"
            raise errors.ModelConnectionError(self._endpoint.model, said, phase="read")
        # Gateways add reasons to Chat Completions' own, which pydantic-ai only passes through.
        if "error" in (response.finish_reason, given):
            raise errors.UnexpectedModelBehavior("the service broke off its answer with an error")
        reply, cost = _read(response), response.usage.cost
        if reply.tokens and cost is not None and self._endpoint.provider == "openrouter":
            return replace(reply, tokens=replace(reply.tokens, billed=float(cost)))
        return reply

    def _so_far(self, response: messages.ModelResponse) -> Reply:
        """A stream gives its input tokens first and its output tokens last."""
        reply, used = _read(response), response.usage
        seen = count_tokens(turn_text(reply) + (response.thinking or ""))
        written = max(used.output_tokens, seen)
        tokens = Tokens(used.input_tokens, written, used.cache_read_tokens, used.cache_write_tokens)
        return replace(reply, tokens=tokens if used.input_tokens else None)

    def _parameters(self, request: Request, model: Model) -> ModelRequestParameters:
        tools = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema)
            for t in request.tools
        ]
        can_constrain = self._options.constrain and model.profile.get("supports_json_schema_output")
        if request.schema is None or not can_constrain or _has_free_keys(request.schema):
            return ModelRequestParameters(function_tools=tools)
        shape = OutputObjectDefinition(request.schema, name="answer")
        return ModelRequestParameters(output_mode="native", output_object=shape)

    def _failure(self, error: Exception) -> StepError:
        kind, fault = next((k, f) for cause, k, f in _FAILURES if isinstance(error, cause))
        said = error.message if isinstance(error, errors.AgentRunError) else repr(error)
        if isinstance(error, TimeoutError):
            said = f"no answer in {self._options.timeout:g} s"
        if isinstance(error, errors.ModelHTTPError):
            body = (
                error.body if isinstance(error.body, str) else json.dumps(error.body, default=str)
            )
            said = f"HTTP {error.status_code} {body}"
        said = error_line(said, 400)
        if kind == "auth" and not self._endpoint.login:
            variable = self._endpoint.key_env
            said += f"; check {variable}" if variable else "; name its key's variable in `key_env`"
        return StepError(kind, fault, f"{self._endpoint.model} at {self._endpoint.url}: {said}")


def _may_be_billed(error: Exception, failure: StepError) -> bool:
    """Whether the service may have worked on the request. One that it turned down is free."""
    if isinstance(error, errors.ModelConnectionError):
        return error.phase not in ("pool", "connect")
    return failure.kind in ("timeout", "bad-response")


def _backoff(retries: int) -> float:
    return min(_FIRST_WAIT * 2.0**retries, _LONGEST_WAIT) * random.uniform(0.75, 1)


def _has_free_keys(schema: Any) -> bool:
    """Constrained decoding can't express a dictionary, and would leave it empty."""
    if isinstance(schema, dict):
        return bool(schema.get("additionalProperties")) or _has_free_keys(list(schema.values()))
    return isinstance(schema, list) and any(map(_has_free_keys, schema))


def _history(request: Request) -> Iterator[messages.ModelMessage]:
    parts: list[messages.ModelRequestPart] = []
    for turn in request.turns:
        if isinstance(turn, Reply):
            yield messages.ModelRequest(parts, instructions=request.system or None)
            parts = []
            said = messages.ModelResponse([messages.TextPart(storable(turn.text))])
            yield turn.raw if isinstance(turn.raw, messages.ModelResponse) else said
        elif isinstance(turn, ToolResult):
            parts.append(messages.ToolReturnPart(turn.call.name, storable(turn.text), turn.call.id))
        else:
            parts.append(messages.UserPromptPart(storable(turn)))
    yield messages.ModelRequest(parts, instructions=request.system or None)


def _read(response: messages.ModelResponse) -> Reply:
    used = response.usage
    counts = used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
    calls = (
        ToolCall(
            c.tool_call_id, c.tool_name, c.args if isinstance(c.args, str) else json.dumps(c.args)
        )
        for c in response.tool_calls
    )
    return Reply(
        text=response.text or "",
        calls=tuple(calls),
        ended=_ENDINGS.get(response.finish_reason, "done"),
        tokens=Tokens(*counts) if used.input_tokens and not used.unmeasured_requests else None,
        raw=response,
    )
