"""pydantic-ai's model for an endpoint. Its providers and profiles know each service's dialect."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any, cast

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.providers import Provider
from pydantic_ai.settings import ModelSettings

from reviewproof.llm.endpoint import NO_KEY, Endpoint, aws_region
from reviewproof.llm.identity import vendor_of
from reviewproof.llm.options import ModelOptions
from reviewproof.llm.providers import PROVIDERS
from reviewproof.util import secrets
from reviewproof.util.errors import MissingKey, SetupError

_MODULES = {"azure": "openai", "vertex": "google"}  # in pydantic_ai.models, and our extras' names
_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class Client:
    """Raises SetupError for a missing extra or cloud login. It calls no model."""

    def __init__(self, options: ModelOptions, endpoint: Endpoint) -> None:
        self._options = options
        self._endpoint = endpoint
        self._key = endpoint.key or NO_KEY
        self._real_name = options.name or endpoint.model
        module = _MODULES.get(endpoint.provider, endpoint.provider)
        try:
            import_module(f"pydantic_ai.models.{module}")  # not safe to do first in many threads
        except ImportError as error:
            message = f"{options.kind}: models need the extra `{module}`"
            raise SetupError(f"{message}: install reviewproof[{module}]") from error
        self._bedrock = self._bedrock_provider() if endpoint.api == "converse" else None
        self._google_login = self._log_in() if endpoint.login and not self._bedrock else {}

    def model(self, http: httpx2.AsyncClient, *, tools: bool) -> Model:
        build: dict[str, Callable[[httpx2.AsyncClient], Model]] = {
            "messages": self._messages,
            "responses": self._responses,
            "gemini": self._gemini,
            "converse": self._converse,
            "chat": self._responses if tools and self._tools_need_responses else self._chat,
        }
        return build[self._endpoint.api](http)

    def settings(self, *, tools: bool) -> ModelSettings:
        options, endpoint = self._options, self._endpoint
        chosen = options.model_dump(include={"max_tokens", "temperature", "thinking"})
        chosen["framing_announcement"] = "never"  # so that the logged prompt is the one sent
        if endpoint.api != "converse":
            chosen["max_retries"] = 0  # a client's own retries would go uncounted
        is_chat = endpoint.api == "chat" and endpoint.provider != "openrouter"
        if is_chat and isinstance(options.thinking, str):
            # pydantic-ai would drop it silently for a model that it doesn't know.
            chosen["openai_reasoning_effort"] = chosen.pop("thinking")
        is_routed = endpoint.provider == "openrouter" and vendor_of(self._real_name) == "anthropic"
        if tools and (is_routed or endpoint.api in ("messages", "converse")):
            chosen["cache"] = True  # a tool loop sends its whole history again at every step
        return cast(ModelSettings, {k: v for k, v in chosen.items() if v is not None})

    def _profile(self, provider: Provider[Any]) -> ModelProfile | None:
        """That of the real model behind a deployment, where `name` gives one."""
        return provider.model_profile(self._options.name) if self._options.name else None

    @cached_property
    def _tools_need_responses(self) -> bool:
        """OpenAI's newer models refuse tools over Chat Completions while they reason."""
        from pydantic_ai.providers.openai import OpenAIProvider

        if self._options.api or self._endpoint.provider != "openai":
            return False
        name, thinking = self._real_name.rpartition("/")[2], self._options.thinking
        profile: dict[str, Any] = {**(OpenAIProvider.model_profile(name) or {})}
        if not profile.get("openai_chat_function_tools_require_reasoning_off"):
            return bool(thinking) and name.startswith("gpt-5.5")
        by_default = thinking is None and profile.get("thinking_enabled_by_default")
        return bool(thinking or by_default or profile.get("thinking_always_enabled"))

    def _messages(self, http: httpx2.AsyncClient) -> Model:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        host = AnthropicProvider(api_key=self._key, base_url=self._endpoint.url, http_client=http)
        return AnthropicModel(self._endpoint.model, provider=host, profile=self._profile(host))

    def _responses(self, http: httpx2.AsyncClient) -> Model:
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        host = self._azure(http) or OpenAIProvider(self._endpoint.url, self._key, http_client=http)
        profile = host.model_profile(self._real_name.rpartition("/")[2])
        return OpenAIResponsesModel(self._endpoint.model, provider=host, profile=profile)

    def _azure(self, http: httpx2.AsyncClient) -> Provider[Any] | None:
        from pydantic_ai.providers.azure import AzureProvider

        if self._endpoint.provider != "azure":
            return None
        return AzureProvider(azure_endpoint=self._endpoint.url, api_key=self._key, http_client=http)

    def _chat(self, http: httpx2.AsyncClient) -> Model:
        from pydantic_ai.models.ollama import OllamaModel
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.ollama import OllamaProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        name, dialect = self._endpoint.model, self._endpoint.provider
        at: dict[str, Any] = {"base_url": self._endpoint.url, "api_key": self._key}
        if dialect == "openrouter" and "/" in name:
            router = OpenRouterProvider(**at, http_client=http)
            named = self._profile(router) if "/" in self._real_name else None
            return OpenRouterModel(name, provider=router, profile=named)
        if dialect == "ollama":
            ollama = OllamaProvider(**at, http_client=http)
            return OllamaModel(name, provider=ollama, profile=self._profile(ollama))
        host = self._azure(http) or OpenAICompatibleProvider("compatible", **at, http_client=http)
        # Gemini and Grok count their thinking only in the total.
        profile: dict[str, Any] = {"openai_chat_completion_tokens_omit_reasoning": True}
        if vendor_of(self._real_name) not in ("openai", None) or "gpt-oss" in self._real_name:
            # Every server of other vendors' models reads `max_tokens`, and some nothing else.
            profile["openai_chat_supports_max_completion_tokens"] = False
        merged = cast(ModelProfile, {**(self._profile(host) or {}), **profile})
        return OpenAIChatModel(name, provider=host, profile=merged)

    def _gemini(self, http: httpx2.AsyncClient) -> Model:
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider
        from pydantic_ai.providers.google_cloud import GoogleCloudProvider

        url, dialect = self._endpoint.url, self._endpoint.provider
        at: dict[str, Any] = self._google_login or {"api_key": self._key}
        own = None if url == PROVIDERS[dialect].url else url  # Vertex has a host for each region
        build = GoogleCloudProvider if dialect == "vertex" else GoogleProvider
        host = build(**at, base_url=own, http_client=http)
        return GoogleModel(self._endpoint.model, provider=host, profile=self._profile(host))

    def _log_in(self) -> dict[str, Any]:
        import google.auth
        from google.auth.exceptions import GoogleAuthError

        try:
            credentials, project = google.auth.default(scopes=[_GOOGLE_SCOPE])
        except GoogleAuthError as error:
            raise self._no_login(f"Google Cloud's default credentials ({error})") from None
        if not project:
            raise self._no_login("a project in GOOGLE_CLOUD_PROJECT")
        location = os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
        return {"credentials": credentials, "project": project, "location": location}

    def _converse(self, _: httpx2.AsyncClient) -> Model:
        from pydantic_ai.models.bedrock import BedrockConverseModel

        host = self._bedrock
        assert host is not None
        return BedrockConverseModel(
            self._endpoint.model, provider=host, profile=self._profile(host)
        )

    def _bedrock_provider(self) -> Provider[Any]:
        import boto3
        from botocore.exceptions import BotoCoreError
        from pydantic_ai.providers.bedrock import BedrockProvider

        url, login = self._endpoint.url, self._endpoint.login
        in_url = re.search(r"\.([a-z]+(?:-[a-z]+)+-\d)\.", url)
        at: dict[str, Any] = {} if login else {"api_key": self._key}
        at["region_name"] = in_url[1] if in_url else aws_region() or "us-east-1"
        try:
            if login and boto3.Session().get_credentials() is None:
                raise self._no_login("AWS credentials")
            host: Provider[Any] = BedrockProvider(
                **at, base_url=url, aws_read_timeout=self._options.timeout
            )
        except BotoCoreError as error:
            raise self._no_login(f"AWS credentials ({error})") from None
        for variable in ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
            secrets.remember(os.environ.get(variable, ""))
        host.client.meta.events.register_first("needs-retry.bedrock-runtime", lambda **_: False)
        return host

    def _no_login(self, login: str) -> SetupError:
        variable = PROVIDERS[self._endpoint.provider].key_envs[0]
        return MissingKey(f"the model {self._endpoint.model} needs {variable}, or {login}")
