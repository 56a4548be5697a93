"""From a model's options to its address, its protocol and its key."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reviewproof.llm.identity import vendor_of
from reviewproof.llm.options import ModelOptions
from reviewproof.llm.providers import PROVIDERS, Api, Provider, first_set
from reviewproof.util import secrets
from reviewproof.util.errors import InputError, MissingKey, SetupError

NO_KEY = "no-key"  # keeps a client from reading the vendor's variable


@dataclass(frozen=True)
class Endpoint:
    """`provider` is whose dialect is spoken. With `login`, the cloud's own login is used."""

    model: str
    api: Api
    url: str
    provider: str
    key_env: str | None
    key: str | None = field(repr=False)
    login: bool = False


def find_endpoint(options: ModelOptions, *, dry_run: bool = False) -> Endpoint:
    """A vendor's key goes to the vendor, or where its own variable points; never to a `url`.

    For a dry run, no key is read, and an account's address may be missing.
    """
    kind, provider = options.kind, PROVIDERS[options.kind]
    model, *inline = re.split(
        r"@(?=\w+://|localhost|[\w.-]+:\d+(?:/|$))", options.argument, maxsplit=1
    )
    written = options.url or "".join(inline)
    url = written or os.environ.get(provider.url_env, "").strip()
    url = _checked((url or _own_url(provider, model, dry_run)).strip().rstrip("/"), model)
    url = _as_the_client_wants(kind, url)
    if kind == "openrouter" and "/" not in model:
        raise InputError(f"OpenRouter's names start with the vendor, as in {provider.example}")
    trusted = not written or _is_at(provider, url)
    key_env = options.key_env or (first_set(provider.key_envs) if trusted else None)
    login = trusted and provider.has_login and not key_env
    if trusted and provider.key_envs and not login:
        key_env = key_env or provider.key_envs[0]
    key = _key(key_env, model) if key_env and not dry_run else None
    return Endpoint(model, _api(options, model, url), url, _dialect(kind, url), key_env, key, login)


def aws_region() -> str | None:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")


def _own_url(provider: Provider, model: str, dry_run: bool) -> str:
    if not (needed := re.search(r"\{(\w+)\}", provider.url)):
        return provider.url
    if needed[1] == "AWS_REGION" and (region := aws_region()):
        return provider.url.format(AWS_REGION=region)
    if dry_run:
        return "https://unknown.invalid"
    raise MissingKey(f"the model {model} needs the environment variable {needed[1]}, or a `url`")


def _as_the_client_wants(kind: str, url: str) -> str:
    if kind == "anthropic":
        return url.removesuffix("/v1")
    if kind == "google":
        return url.removesuffix("/v1beta")
    if kind in ("azure", "ollama") and not url.endswith("/v1"):
        return url.removesuffix("/openai") + ("/openai/v1" if kind == "azure" else "/v1")
    return url


def _is_at(provider: Provider, url: str) -> bool:
    host = f".{urlsplit(url).hostname}"
    return url == provider.url or bool(provider.host and host.endswith(provider.host))


def _api(options: ModelOptions, model: str, url: str) -> Api:
    provider = PROVIDERS[options.kind]
    if provider.api != "responses":
        return provider.api
    if options.kind == "azure":  # its other vendors' models have only Chat Completions
        is_openai = vendor_of(options.name or model) in ("openai", None)
    else:
        is_openai = url == provider.url
    return options.api or ("responses" if is_openai else "chat")


def _dialect(kind: str, url: str) -> str:
    """`openai:NAME@URL` gets a provider's own handling where the address gives it away."""
    if kind == "openai" and _is_at(PROVIDERS["openrouter"], url):
        return "openrouter"
    if kind == "openai" and urlsplit(url).port == urlsplit(PROVIDERS["ollama"].url).port:
        return "ollama"
    return kind


def _checked(url: str, model: str) -> str:
    """The URL is stored with results, so it may hold nothing secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not model:
        raise InputError(
            f"the model {model!r} needs a name and a URL like http://localhost:8080/v1"
        )
    if "@" in parts.netloc or parts.query:
        raise InputError(
            f"the URL of the model {model} holds a login or a query; "
            "put the key in a variable, and name that under `key_env`"
        )
    return url


def _key(variable: str, model: str) -> str:
    key = secrets.require(variable, f"the model {model}")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds a character that no key has; paste the key again")
    return key
