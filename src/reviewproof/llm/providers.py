"""The services that a model spec can name, and the current example model of each."""

import os
from dataclasses import dataclass
from typing import Literal

Api = Literal["chat", "responses", "messages", "gemini", "converse"]


@dataclass(frozen=True)
class Provider:
    """`url` may name an environment variable in braces. Addresses ending in `host` get its key."""

    example: str
    api: Api
    url: str
    url_env: str
    key_envs: tuple[str, ...]  # the first that is set holds the key
    priced_as: str | None  # its id in genai-prices; None if it runs on the user's machine
    host: str | None = None
    has_login: bool = False  # whether the cloud's own login can stand in for a key


PROVIDERS = {
    "anthropic": Provider(
        "claude-sonnet-5-5",
        "messages",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        "anthropic",
    ),
    "openai": Provider(
        "gpt-6.2-sol",
        "responses",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        ("OPENAI_API_KEY",),
        "openai",
    ),
    "google": Provider(
        "gemini-3.8-flash",
        "gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
    ),
    "openrouter": Provider(
        "anthropic/claude-sonnet-5.5",
        "chat",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_BASE_URL",
        ("OPENROUTER_API_KEY",),
        "openrouter",
        host=".openrouter.ai",
    ),
    "azure": Provider(
        "gpt-6.2-sol",
        "responses",
        "{AZURE_OPENAI_ENDPOINT}",
        "AZURE_OPENAI_ENDPOINT",
        ("AZURE_OPENAI_API_KEY",),
        "azure",
        host=".azure.com",
    ),
    "bedrock": Provider(
        "global.anthropic.claude-sonnet-5-5",
        "converse",
        "https://bedrock-runtime.{AWS_REGION}.amazonaws.com",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        "aws",
        host=".amazonaws.com",
        has_login=True,
    ),
    "vertex": Provider(
        "gemini-3.8-flash",
        "gemini",
        "https://aiplatform.googleapis.com",
        "GOOGLE_VERTEX_BASE_URL",
        ("GOOGLE_CLOUD_API_KEY",),
        "google",
        host=".googleapis.com",
        has_login=True,
    ),
    "ollama": Provider(
        "qwen3-coder", "chat", "http://localhost:11434/v1", "OLLAMA_BASE_URL", (), None
    ),
}


@dataclass(frozen=True)
class FoundKey:
    """A provider whose key is set: the variable that holds it, and a model spec to start with."""

    provider: str
    variable: str
    spec: str


def example_spec(provider: str) -> str:
    """Return a spec of a current model, such as `anthropic:claude-sonnet-5-5`."""
    return f"{provider}:{PROVIDERS[provider].example}"


def keys_in_environment() -> list[FoundKey]:
    """List the providers whose API key is set, the most usual first. Nothing is sent.

    A general cloud login is left out: it doesn't show that the user has a model there.

    Example:
        >>> [found.spec for found in keys_in_environment()]  # doctest: +SKIP
        ['anthropic:claude-sonnet-5-5']
    """
    return [
        FoundKey(name, variable, example_spec(name))
        for name, provider in PROVIDERS.items()
        if (variable := first_set(provider.key_envs))
    ]


def first_set(variables: tuple[str, ...]) -> str | None:
    """Return the name of the first environment variable that holds something."""
    return next((name for name in variables if os.environ.get(name, "").strip()), None)
