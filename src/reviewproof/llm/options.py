"""From a model spec to its options, its address and its key."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from reviewproof.records import Record
from reviewproof.util import secrets
from reviewproof.util.errors import InputError, SetupError
from reviewproof.util.files import validate

# `openai:NAME`, `anthropic:NAME`, `cmd:TEXT`, the name of a [models] table, or such a table.
ModelSpec = str | Mapping[str, object]
Api = Literal["chat", "responses", "messages"]

_FORMS = "openai:NAME, anthropic:NAME, openai:NAME@URL, cmd:TEXT or the name of a [models] table"
_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


class ModelOptions(Record):
    spec: str
    url: str | None = None
    key_env: str | None = None
    api: Literal["chat", "responses"] | None = None
    name: str | None = None
    window: int | None = Field(default=None, ge=1024, le=100_000_000)
    max_tokens: int | None = Field(default=None, ge=1)
    temperature: float | None = Field(default=None, ge=0, le=2)
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    constrain: bool = True
    repairs: int = Field(default=2, ge=0, le=10)
    retries: int = Field(default=6, ge=0, le=50)
    timeout: float = Field(default=600, gt=0, le=86_400)
    input_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    output_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @field_validator("key_env")
    @classmethod
    def _only_a_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():  # not echoed: it may be a pasted key
            raise ValueError("give the name of an environment variable, not the key")
        return name

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("set both input_price and output_price, or neither")
        return self

    @property
    def kind(self) -> str:
        return self.spec.partition(":")[0].strip().lower()

    @property
    def argument(self) -> str:
        return self.spec.partition(":")[2].strip()


@dataclass(frozen=True)
class Endpoint:
    model: str
    api: Api
    url: str
    key_env: str | None
    key: str | None = field(repr=False)


def read_options(spec: ModelSpec, tables: Mapping[str, Mapping[str, object]]) -> ModelOptions:
    """A table whose `spec` names a [models] table adds to that table's options."""
    table = _underscored({"spec": spec} if isinstance(spec, str) else spec)
    source = "the model"
    if isinstance(alias := table.get("spec"), str) and (alias := alias.strip()) in tables:
        del table["spec"]
        table, source = _underscored(tables[alias]) | table, f"[models.{alias}]"
    options = validate(ModelOptions, table, source)
    if options.kind not in (*_VENDOR_URLS, "cmd") or not options.argument:
        known = f" ({', '.join(tables)})" if tables else ""
        shown = options.spec.partition("@")[0]
        raise InputError(f"unknown model {shown!r}; use {_FORMS}{known}")
    return options


def find_endpoint(options: ModelOptions) -> Endpoint:
    """A vendor's key goes to the vendor, or where its own variable points; never to a `url`."""
    kind = options.kind
    model, *inline = re.split(
        r"@(?=\w+://|localhost|[\w.-]+:\d+(?:/|$))", options.argument, maxsplit=1
    )
    written = options.url or "".join(inline)
    url = written or os.environ.get(f"{kind.upper()}_BASE_URL", "").strip() or _VENDOR_URLS[kind]
    url = _checked(url.strip().rstrip("/"), model)
    if kind == "anthropic":
        url = url.removesuffix("/v1")  # the client adds it
    at_vendor = url == _VENDOR_URLS[kind]
    key_env = options.key_env or (f"{kind.upper()}_API_KEY" if at_vendor or not written else None)
    api: Api = options.api or ("responses" if at_vendor else "chat")
    key = _key(key_env, model) if key_env else None
    return Endpoint(model, "messages" if kind == "anthropic" else api, url, key_env, key)


def _underscored(table: Mapping[str, object]) -> dict[str, object]:
    return {key.replace("-", "_"): value for key, value in table.items()}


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
