"""Models behind an HTTP API, through pydantic-ai. The vendors' clients do the retrying."""

import asyncio
import json
from collections.abc import Iterator
from importlib import import_module
from typing import Any, cast

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from reviewproof.llm.messages import Reply, Request, Tokens, ToolCall, ToolResult
from reviewproof.llm.options import Endpoint, ModelOptions
from reviewproof.util import secrets
from reviewproof.util.errors import Fault, StepError
from reviewproof.util.interruption import check_interrupted

_POLL_SECONDS = 0.1
_NO_KEY = "no-key"  # keeps the client from reading the vendor's variable
# The first that fits names the failure.
_FAILURES: list[tuple[type[Exception], str, Fault]] = [
    (errors.ModelAuthenticationError, "auth", "provider"),
    (errors.ModelQuotaExceededError, "quota", "provider"),
    (errors.ModelRateLimitError, "rate-limit", "provider"),
    (errors.ModelContextWindowExceededError, "too-long", "harness"),
    (errors.ModelNotFoundError, "no-model", "provider"),
    (errors.ModelRequestTimeout, "timeout", "provider"),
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
        import_module(f"pydantic_ai.models.{options.kind}")  # not safe to do first in many threads

    def send(self, request: Request) -> Reply:
        check_interrupted()
        try:
            return _reply(asyncio.run(self._unless_interrupted(request)))
        except errors.ContentFilterError:
            return Reply("", ended="refused")
        except errors.AgentRunError as error:
            raise self._failure(error) from None
        except (TypeError, AttributeError) as error:  # OpenAI's client doesn't validate a body
            raise self._failure(errors.UnexpectedModelBehavior(repr(error))) from error

    async def _unless_interrupted(self, request: Request) -> messages.ModelResponse:
        call = asyncio.create_task(self._call(request))
        while not (await asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
            check_interrupted()
        return call.result()

    async def _call(self, request: Request) -> messages.ModelResponse:
        # A client belongs to one event loop, so each call has its own.
        async with httpx2.AsyncClient(verify=self._tls, timeout=self._options.timeout) as client:
            model = self._model(client)
            return await model_request(
                model,
                list(_history(request)),
                model_settings=self._settings(request),
                model_request_parameters=self._parameters(request, model),
                instrument=False,
            )

    def _model(self, client: httpx2.AsyncClient) -> Model:
        name, url, key = self._endpoint.model, self._endpoint.url, self._endpoint.key or _NO_KEY
        if self._endpoint.api == "messages":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=url, http_client=client)
            return AnthropicModel(name, provider=anthropic)
        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        if self._endpoint.api == "responses":
            return OpenAIResponsesModel(name, provider=OpenAIProvider(url, key, http_client=client))
        other = OpenAICompatibleProvider(
            "compatible", base_url=url, api_key=key, http_client=client
        )
        return OpenAIChatModel(name, provider=other)

    def _settings(self, request: Request) -> ModelSettings:
        options = self._options
        chosen = options.model_dump(include={"max_tokens", "temperature", "thinking"})
        chosen |= {"request_timeout": options.timeout, "max_retries": options.retries}
        chosen["framing_announcement"] = "never"  # so that the logged prompt is the one sent
        if self._endpoint.api == "chat" and isinstance(options.thinking, str):
            # pydantic-ai would drop it silently for a model that it doesn't know.
            chosen["openai_reasoning_effort"] = chosen.pop("thinking")
        if request.tools and self._endpoint.api == "messages":
            chosen["cache"] = True  # a tool loop sends its whole history again at every step
        return cast(ModelSettings, {k: v for k, v in chosen.items() if v is not None})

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

    def _failure(self, error: errors.AgentRunError) -> StepError:
        kind, fault = next((k, f) for cause, k, f in _FAILURES if isinstance(error, cause))
        said = error.message
        if isinstance(error, errors.ModelHTTPError):
            body = (
                error.body if isinstance(error.body, str) else json.dumps(error.body, default=str)
            )
            said = f"HTTP {error.status_code} {body}"
        said = " ".join(secrets.redact(said).split())[:400]
        if kind == "auth":
            variable = self._endpoint.key_env
            said += f"; check {variable}" if variable else "; name its key's variable in `key_env`"
        return StepError(kind, fault, f"{self._endpoint.model} at {self._endpoint.url}: {said}")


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
            said = messages.ModelResponse([messages.TextPart(_encodable(turn.text))])
            yield turn.raw if isinstance(turn.raw, messages.ModelResponse) else said
        elif isinstance(turn, ToolResult):
            parts.append(
                messages.ToolReturnPart(turn.call.name, _encodable(turn.text), turn.call.id)
            )
        else:
            parts.append(messages.UserPromptPart(_encodable(turn)))
    yield messages.ModelRequest(parts, instructions=request.system or None)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _reply(response: messages.ModelResponse) -> Reply:
    used, reason = response.usage, response.finish_reason
    # Gateways add reasons to Chat Completions' own, which pydantic-ai only passes through.
    if "error" in (reason, (response.provider_details or {}).get("finish_reason")):
        raise errors.UnexpectedModelBehavior("the service broke off its answer with an error")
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
        ended="truncated"
        if reason == "length"
        else "refused"
        if reason == "content_filter"
        else "done",
        tokens=Tokens(*counts) if used.input_tokens and not used.unmeasured_requests else None,
        raw=response,
    )
